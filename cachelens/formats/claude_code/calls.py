"""What a call takes from its thread, and from the response before it."""

from functools import lru_cache

from msgspec.structs import replace

from cachelens.core.additions import Additions, mcp_server_of
from cachelens.core.records import Call, Vantage
from cachelens.formats.claude_code import contents, signals
from cachelens.formats.claude_code.tree import Node, Response
from cachelens.formats.projects import project_name
from cachelens.formats.wire.anthropic import ContentBlock

SOURCE = "claude-code"


@lru_cache(maxsize=256)
def call_of_thread(
    vantage: Vantage,
    session_id: str | None,
    agent_id: str | None,
    folder: str | None,
    branch: str | None,
    version: str | None,
) -> Call:
    """What a thread's calls share. To copy it is far quicker than to name every field."""
    is_compaction = agent_id is not None and agent_id.startswith("acompact")
    return Call(
        key=0,
        source=SOURCE,
        vantage=vantage,
        kind="compaction" if is_compaction else "call",
        session_id=session_id,
        agent_id=agent_id,
        thread=f"{session_id}/{agent_id}" if agent_id else str(session_id),
        continues_thread=session_id if is_compaction else None,
        input_tokens=0,
        project=project_name(folder),
        branch=branch or None,
        client_version=version,
    )


def open_thread(call: Call, node: Node, tool_chars: dict[str, int]) -> None:
    """A first call: all that the log shows of its prompt counts as added."""
    added = Additions(dict(node.added_chars or {}))
    for tool, chars in tool_chars.items():
        added.add(mcp_server_of(tool) or tool, chars)
    added.put_on(call)


def add_blocks(response: Response, blocks: list[ContentBlock]) -> None:
    for block in blocks:
        if block.type == "thinking":  # where its text is withheld, the signature still holds it
            response.thinking_chars += max(len(block.thinking), len(block.signature))
        else:
            response.visible_chars += len(block.text) + len(block.input)
        if block.type == "tool_use":
            response.tool_names[block.id or ""] = block.name or "unknown tool"
            if response.last_block_type == "tool_use":
                continue  # the provider counts a run of tool calls as one position
        response.positions += 1
        response.last_block_type = block.type


def with_thinking(response: Response) -> Call:
    """Its call. Only newer clients log how much of the output was thinking."""
    call = response.call
    if call.thinking_tokens is not None or not response.thinking_chars:
        return call
    share = contents.thinking_share(response.thinking_chars, response.visible_chars)
    return replace(call, thinking_tokens=round(share * (call.output_tokens or 0)))


def link(call: Call, previous: Response, node: Node) -> None:
    call.previous_key, call.continues_thread = previous.last_key, None
    call.ttl_seconds = call.ttl_seconds or previous.call.ttl_seconds
    results = previous.results
    call.added_positions = previous.positions + bool(results.chars) + node.is_prompted
    call.added_chars = results.chars | (node.added_chars or {}) or None
    call.large_results = results.large_results.copy() or None
    findings = node.findings + previous.later_findings
    thinking = previous.node.thinking
    if thinking != node.thinking and previous.call.client_version == call.client_version:
        findings += (signals.thinking_changed(thinking, node.thinking),)
    if previous.is_continued:
        findings += (signals.REWOUND,)
    if findings:
        call.findings = list(findings)
    previous.is_continued = True
