"""Gemini CLI's events.

Token semantics (0.72): as in its chats. A call's event has no id. The calls that route a prompt,
compress the history and so on have events too, where the chats leave them out.
"""

import re

from cachelens.core.records import Call
from cachelens.formats.findings import RESUMED, SUMMARIZED
from cachelens.formats.gemini_cli import SOURCE, Tokens
from cachelens.formats.otel.events import Event
from cachelens.formats.sightings import Unbilled
from cachelens.formats.telemetry import rows
from cachelens.formats.wire import openai_usage

PREFIX = "gemini_cli."
_COUNTS = (  # in the order of `Tokens`
    *("input_token_count", "output_token_count", "cached_content_token_count"),
    *("thoughts_token_count", "tool_token_count", "total_token_count"),
)
# A subagent numbers its turns after one mark, and the main thread after eight.
_SUBAGENTS_TURN = re.compile(r"([^#]|.*[^#])#\d+")


def has_written(span: Event) -> bool:
    return span.scope == SOURCE


def new_call(event: Event) -> Call:
    call = rows.new_call(event, SOURCE, event.text("session.id"))
    call.provider = "vertex" if event.text("auth_type") == "vertex-ai" else None
    return call


def bill(call: Call, tokens: Tokens) -> None:
    prompt_tokens, call.output_tokens = tokens.sums()
    openai_usage.set_prompt(call, prompt_tokens, tokens.cached or 0, 0)
    call.thinking_tokens = tokens.thoughts or None


def _agent_id(event: Event) -> str | None:
    turn = _SUBAGENTS_TURN.fullmatch(event.text("prompt_id") or "")
    return turn[1] if turn else None


def _response(event: Event) -> Call | Unbilled:
    call, role = new_call(event), event.text("role")
    bill(call, Tokens(*map(event.count, _COUNTS)))
    if not call.prompt_tokens:
        return Unbilled()
    rows.note_unknown_counts(event, _COUNTS)
    call.key, call.agent_id, call.starts_turn = rows.content_key(call), _agent_id(event), False
    rows.set_start(call, event)
    if role == "main" or (role == "subagent" and call.agent_id):
        rows.join_thread(call)
    elif role:
        call.kind = "compaction" if role == "utility_compressor" else "call"
        rows.set_apart(call)
    return call


def _row(event: Event) -> Call:
    marks = event.size("content_length"), event.size("duration_ms")
    return rows.event_row(event, SOURCE, event.text("session.id"), _agent_id(event), *marks)


def _result(event: Event) -> Call:
    return rows.with_result(_row(event), event.text("function_name"), event.size("content_length"))


def _compression(event: Event) -> Call | None:
    """The client keeps its history if the summary is no shorter."""
    is_kept = (event.size("tokens_after") or 0) > (event.size("tokens_before") or 0)
    return None if is_kept else rows.with_finding(_row(event), SUMMARIZED)


HANDLERS: dict[str, rows.Handler] = {
    f"{PREFIX}api_response": _response,
    f"{PREFIX}api_error": lambda event: Unbilled(),
    f"{PREFIX}user_prompt": lambda e: rows.with_prompt(_row(e), e.size("prompt_length")),
    f"{PREFIX}tool_call": _result,
    f"{PREFIX}chat_compression": _compression,
    f"{PREFIX}config": lambda event: rows.with_finding(_row(event), RESUMED),
    f"{PREFIX}llm_call": _row,  # this span has no count of cached tokens
}
