"""What the lines of a transcript add to the prompt, by size. No text is kept."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from cachelens.core.additions import (
    ATTACHMENTS,
    INSTRUCTIONS,
    MCP_SERVER,
    PERSON,
    SKILLS,
    mcp_server_of,
)
from cachelens.formats.claude_code.lines import Attachment, Line

AGENT_TOOLS = ("Task", "Agent")
_SOURCES = {
    "instructions": INSTRUCTIONS,
    "nested_memory": INSTRUCTIONS,
    "skill_listing": SKILLS,
    "invoked_skills": SKILLS,
}
_FOR_THE_PERSON = "hook_system_message"
_EMPTY_CHARS = len('""')
# In public transcripts a token of thinking takes about twice the characters of a visible one.
_VISIBLE_WEIGHT = 2


class _AgentResult(Struct, rename="camel"):
    agent_id: str


def attached(attachment: Attachment) -> Iterator[tuple[str, int]]:
    """The characters that it adds, by source."""
    match attachment.type:
        case "deferred_tools_delta":  # only their names are sent
            for name in _texts(attachment.added_names):
                yield mcp_server_of(name) or ATTACHMENTS, len(name) + 1
        case "mcp_instructions_delta":
            names, blocks = _texts(attachment.added_names), _texts(attachment.added_blocks)
            for name, block in zip(names, blocks, strict=False):
                # As the server is spelt in the names of its tools.
                yield MCP_SERVER + re.sub(r"[^\w-]", "_", name[:80]), len(block)
        case kind if kind != _FOR_THE_PERSON:
            each = attachment
            texts = each.content, each.text, each.snippet, each.prompt, each.files, each.skills
            if (chars := sum(map(len, texts)) + len(each.added_lines)) > _EMPTY_CHARS:
                yield _SOURCES.get(kind, ATTACHMENTS), chars


def _texts(listed: Raw) -> Iterable[str]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(listed, type=list[str])
    return ()


def sender(message: Line) -> str:
    """The client sends some text of its own as a user's message."""
    if message.source_tool_use_id:
        return SKILLS
    return ATTACHMENTS if message.is_meta else PERSON


def launched_agent(result: Line) -> str | None:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(result.tool_use_result, type=_AgentResult).agent_id
    return None


def thinking_share(thinking_chars: int, visible_chars: int) -> float:
    return thinking_chars / (thinking_chars + _VISIBLE_WEIGHT * visible_chars)
