"""What a call takes from its thread, and from the response before it."""

from functools import lru_cache

from cachelens.core.records import Call, Vantage
from cachelens.formats.claude_code import signals
from cachelens.formats.claude_code.tree import Node, Response
from cachelens.formats.projects import project_name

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


def link(call: Call, previous: Response, node: Node) -> None:
    call.previous_key, call.continues_thread = previous.last_key, None
    call.ttl_seconds = call.ttl_seconds or previous.call.ttl_seconds
    positions, added = previous.positions, previous.result_chars.copy()
    if added:
        positions += 1
    if node.prompt_chars:
        positions += 1
        added[""] = node.prompt_chars
    call.added_positions, call.added_chars = positions, added or None
    findings = node.findings + previous.later_findings
    thinking = previous.node.thinking
    if thinking != node.thinking and previous.call.client_version == call.client_version:
        findings += (signals.thinking_changed(thinking, node.thinking),)
    if previous.is_continued:
        findings += (signals.REWOUND,)
    if findings:
        call.findings = list(findings)
    previous.is_continued = True
