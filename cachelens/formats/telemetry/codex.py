"""Codex's events.

Token semantics (0.177): OpenAI's. `tool_token_count` is the total. A call's event has no id, and
says only when it ended. A subagent is a conversation of its own. A compaction has only a span.
"""

import re

from cachelens.core.additions import CHARS_PER_TOKEN
from cachelens.core.records import Call
from cachelens.formats.codex import SOURCE
from cachelens.formats.findings import SUMMARIZED
from cachelens.formats.otel.events import Event
from cachelens.formats.sightings import Unbilled
from cachelens.formats.telemetry import rows
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.totals import adding_up

PREFIX = "codex."
_COUNTS = (
    *("input_token_count", "cached_token_count", "cache_write_token_count"),
    *("output_token_count", "reasoning_token_count", "tool_token_count"),
)
_TOO_MUCH_CACHED = "`cached_token_count` is larger than `input_token_count`"
# An event holds only the first 2 KB of a result, but a command's result begins with its size.
_STATED_SIZE = re.compile(r"^Original token count: (\d{1,9})$", re.MULTILINE)
_HEADER_CHARS = 300
_MOST_SENT_TOKENS = 10_000  # of one result, by default
_WRAPPING_TOOL = "exec"  # it runs a script of other tools, whose results have events of their own


def has_written(span: Event) -> bool:
    return "code.module.name" in span.attributes and span.scope.startswith(SOURCE)


def new_call(event: Event) -> Call:
    call = rows.new_call(event, SOURCE, event.text("conversation.id"))
    call.client_version = event.text("app.version")
    return call


def _response(event: Event) -> Call | Unbilled | None:
    if "input_token_count" not in event.attributes:  # every event of the stream has this name
        return None
    prompt, read, written, output, reasoning, total = map(event.count, _COUNTS)
    # A warm-up of the connection asks for no reply. Codex leaves it out of its own totals too.
    if not prompt or output == 0:
        return Unbilled()
    rows.note_unknown_counts(event, _COUNTS)
    call = new_call(event)
    openai_usage.set_prompt(call, prompt, read or 0, written or 0, _TOO_MUCH_CACHED)
    call.output_tokens, call.thinking_tokens = (
        adding_up(total, prompt, output)[1],
        reasoning or None,
    )
    call.service_tier, call.starts_turn = event.text("service_tier"), False
    if effort := event.text("model_reasoning_effort"):
        call.settings = {"effort": effort}
    call.key = rows.content_key(call)
    rows.join_thread(call)
    return call


def _row(event: Event) -> Call:
    return rows.event_row(event, SOURCE, event.text("conversation.id"), None, event.text("call_id"))


def _result(event: Event) -> Call:
    tool, output = event.text("tool_name"), event.attributes.get("output")
    chars = len(output) if isinstance(output, str) and tool != _WRAPPING_TOOL else 0
    if chars and (stated := _STATED_SIZE.search(str(output), 0, _HEADER_CHARS)):
        chars = max(chars, CHARS_PER_TOKEN * min(int(stated[1]), _MOST_SENT_TOKENS))
    return rows.with_result(_row(event), tool, chars)


def _spawn(event: Event) -> Call | None:
    if event.text("kind") != "spawn":
        return None
    row = rows.event_row(event, SOURCE, event.text("receiver_thread_id"))
    row.agent_id = row.session_id
    return row


HANDLERS: dict[str, rows.Handler] = {
    f"{PREFIX}sse_event": _response,
    f"{PREFIX}user_prompt": lambda e: rows.with_prompt(_row(e), e.size("prompt_length")),
    f"{PREFIX}tool_result": _result,
    f"{PREFIX}agent_communication": _spawn,
    f"{PREFIX}compaction": lambda span: rows.with_finding(_row(span), SUMMARIZED),
    # This span has a call's counts, but neither its model nor its conversation.
    f"{PREFIX}handle_responses": _row,
}
