"""The fields of a Claude Code transcript line that matter. Text stays undecoded."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from cachelens.core.records import Needed
from cachelens.formats.claude_code.bookkeeping import (
    BOOKKEEPING_TYPES,
    Bookkeeping,
    decode_bookkeeping,
)
from cachelens.formats.claude_code.headless import Result, decode_result
from cachelens.formats.wire.anthropic import Message, Usage
from cachelens.inputs.lenient import decoder

NO_PARENT_FIELD = ""  # stream-json output has no parent links; null marks a root


class SideCall(Struct, gc=False, rename="camel"):
    """Half of a call outside the transcript: what was sent, or what came back."""

    model: Needed[str | None] = None
    sent_from: Any = msgspec.field(default=None, name="from")
    request_id: str | None = None
    usage: Needed[Usage | None] = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    source: Any = None
    sent: SideCall | None = None
    came: SideCall | None = None
    hook_name: str | None = None
    # Where the kinds of attachment keep what the model gets.
    content: Raw = Raw()
    text: Raw = Raw()
    snippet: Raw = Raw()
    prompt: Raw = Raw()
    files: Raw = Raw()
    skills: Raw = Raw()
    added_names: Raw = Raw()
    added_lines: Raw = Raw()
    added_blocks: Raw = Raw()


class Progress(Struct, gc=False, rename="camel"):
    hook_name: str | None = None
    message: "Line | str | None" = None  # a subagent's line, echoed in its parent's file
    agent_id: str | None = None


class Line(Struct, gc=False, rename="camel"):
    """Fields stand in the order in which the client writes them, which msgspec tries first."""

    parent_uuid: str | None = NO_PARENT_FIELD
    is_sidechain: bool | None = None
    agent_id: str | None = None
    attachment: Attachment | None = None
    message: Needed[Message | None] = None
    request_id: str | None = None
    type: Needed[str] = ""
    data: Progress | None = None
    uuid: str | None = None
    timestamp: Needed[str | None] = None
    effort: str | int | None = None
    stream_session_id: str | None = msgspec.field(default=None, name="session_id")
    subtype: str | None = None
    logical_parent_uuid: str | None = None
    stream_agent_id: str | None = msgspec.field(default=None, name="parent_tool_use_id")
    request_ref: str | None = None
    request_session_id: str | None = None
    forked_from: Raw = Raw()
    per_turn_effort: str | int | None = None
    prompt_cache_requested: str | None = None
    thinking_metadata: dict[str, Any] | None = None
    is_api_error_message: bool | None = None
    quota_limits: Any = None
    is_compact_summary: bool | None = None
    compact_metadata: dict[str, Any] | None = None
    content: Raw = Raw()
    is_meta: bool | None = None
    source_tool_use_id: str | None = msgspec.field(default=None, name="sourceToolUseID")
    tool_use_result: Raw = Raw()
    cwd: str | None = None
    session_id: str | None = None
    version: str | None = None
    git_branch: str | None = None
    stream_version: str | None = msgspec.field(default=None, name="claude_code_version")


_decode = msgspec.json.Decoder(Line).decode
_decode_leniently = decoder(Line, strict=False)
# A line with no id is ours if it has one of these types. Any other is shown to the other formats.
_OWN_TYPES = frozenset(("assistant", "user", "system", "file-history-snapshot", "summary"))


def decode_line(record: bytes) -> Line | Bookkeeping | Result | None:
    try:  # the usual line is spared a call
        line = _decode(record)
    except msgspec.ValidationError:
        line = _decode_leniently(record)
    if line.type in BOOKKEEPING_TYPES:
        return decode_bookkeeping(record)
    if line.type == "result" and line.stream_session_id:
        return decode_result(record)
    return line if line.uuid or line.session_id or line.type in _OWN_TYPES else None
