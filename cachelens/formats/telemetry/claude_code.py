"""Claude Code's events and spans.

Token semantics (2.1.110 to 2.1.358): Anthropic's. A request's event is written when it has ended.
Older versions give no verdict and no `agent_id`, and the oldest no `query_source` either.
"""

import re

from cachelens.core.lifetimes import TTL_SECONDS
from cachelens.core.records import SHORT_ID_CHARS, Call, Finding, digest, dollars
from cachelens.formats.claude_code.calls import SOURCE
from cachelens.formats.findings import RESUMED, SUMMARIZED
from cachelens.formats.otel.events import Event
from cachelens.formats.sightings import Unbilled
from cachelens.formats.telemetry import rows
from cachelens.formats.wire.anthropic import provider_of, set_long_write

PREFIX = "claude_code."
_COUNTS = (
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"),
    *("cache_creation_5m_tokens", "cache_creation_1h_tokens"),
)
_MAIN_THREAD = re.compile(r"repl_main_thread|sdk$")
_SUBAGENT = re.compile(r"agent[:.]")
_CLOUDS = ("bedrock", "vertex")
# By the client's name for it: our cause, and what the client says happened.
_VERDICTS = {
    "model_changed": ("params_changed", "the model changed"),  # a change that shows ranks higher
    "ttl_expired_5m": ("idle_ttl", "the 5-minute cache expired"),
    "ttl_expired_1h": ("idle_ttl", "the 1-hour cache expired"),
    "tools_changed": ("tools_changed", "the tool definitions changed"),
    "defer_loading_changed": ("tools_changed", "tool search was turned on or off"),
    "system_prompt_changed": ("system_changed", "the system prompt changed"),
    "effort_changed": ("params_changed", "the effort changed"),
    "fast_mode_changed": ("params_changed", "fast mode was turned on or off"),
    "thinking_mode_changed": ("params_changed", "the thinking mode changed"),
    "thinking_display_changed": ("params_changed", "the display of thinking changed"),
    "betas_changed": ("params_changed", "the betas changed"),
    "auto_mode_changed": ("params_changed", "auto mode was turned on or off"),
    "overage_changed": ("params_changed", "the use of extra usage changed"),
    "extra_body_changed": ("params_changed", "extra fields of the request changed"),
    "cache_scope_or_ttl_changed": ("params_changed", "the cache's scope or lifetime changed"),
    "messages_rewritten": ("history_edit", "an earlier message changed"),
    "likely_server_side": ("provider_side", "nothing in the request changed"),
}
_OUTCOMES = {
    "expected": Finding("compaction", "reported", "Claude Code says that it shortened the history"),
    "cold": RESUMED,  # it is a process's first call, so a restart lies between it and any before
}


def has_written(event: Event) -> bool:
    service = event.text("service.name") or ""
    return event.scope.startswith("com.anthropic.claude_code") or service.startswith("claude-code")


def new_call(event: Event) -> Call:
    call = rows.new_call(event, SOURCE, event.text("session.id"))
    call.client_version = event.text("app.version", "service.version")
    call.speed = "fast" if event.text("speed") == "fast" else None
    if (provider := event.text("anthropic.provider")) in _CLOUDS:
        call.provider = provider
    return call


def request_key(request_id: str | None) -> int | None:
    """A relay may give every request the same short id."""
    return digest(request_id) if request_id and len(request_id) >= SHORT_ID_CHARS else None


def place(call: Call, purpose: str | None) -> None:
    """Gives the call its thread. With none, the diagnosis looks for one by the calls' sizes."""
    if purpose == "compact":
        call.kind = "compaction"
        call.continues_thread = rows.thread_name(call.session_id, call.agent_id)
        rows.set_apart(call)
    elif purpose and _SUBAGENT.match(purpose) and not call.agent_id:
        call.agent_id = "unnamed"
    elif purpose and (_MAIN_THREAD.match(purpose) or _SUBAGENT.match(purpose)):
        rows.join_thread(call)
    elif purpose:
        rows.set_apart(call)
    elif call.agent_id:
        rows.join_thread(call)


def _request(event: Event) -> Call | Unbilled:
    call = new_call(event)
    call.set_input(event.count("input_tokens"))
    call.cache_read_tokens = event.count("cache_read_tokens")
    call.cache_write_tokens = event.count("cache_creation_tokens")
    call.output_tokens = event.count("output_tokens")
    if not (call.prompt_tokens or call.output_tokens):
        return Unbilled()
    rows.note_unknown_counts(event, _COUNTS)
    call.ttl_seconds = TTL_SECONDS.get(event.text("cache_ttl") or "")
    if (long_tokens := event.count("cache_creation_1h_tokens")) is not None:
        set_long_write(call, long_tokens)
    call.request_id, call.agent_id = event.text("request_id"), event.text("agent_id")
    call.key = request_key(call.request_id) or rows.content_key(call)
    rows.set_start(call, event)
    call.logged_cost_usd = dollars(event.attributes.get("cost_usd"))
    outcome = event.text("cache_outcome")
    call.findings = _verdicts(outcome, event.text("cache_miss_cause")) or None
    call.starts_turn = False  # until the event of a prompt says otherwise
    # The client judges only the calls of a main thread, whatever it names them.
    is_judged = outcome and not call.agent_id
    place(call, "sdk" if is_judged else event.text("query_source", "query_source_safe"))
    return call


def _verdicts(outcome: str | None, causes: str | None) -> list[Finding]:
    found = [_OUTCOMES[outcome]] if outcome in _OUTCOMES else []
    for name in causes.split(",") if causes else ():
        if verdict := _VERDICTS.get(name.strip()):
            sentence = f"Claude Code says that {verdict[1]}"
            found.append(Finding(verdict[0], "reported", sentence, sentence))
    return found


def _request_span(span: Event) -> Call | Unbilled:
    """It restates the event, but has no split of the write, and no prompt or result goes before."""
    call = _request(span)
    if isinstance(call, Call):
        call.vantage, call.starts_turn = "echo", None
        if message_id := span.text("gen_ai.response.id"):
            call.request_id, call.provider = message_id, call.provider or provider_of(message_id)
    return call


def _row(event: Event) -> Call:
    session_id, agent_id = event.text("session.id"), event.text("agent_id")
    return rows.event_row(event, SOURCE, session_id, agent_id, event.size("event.sequence"))


def _prompt(event: Event) -> Call | None:
    if event.text("command_source") == "builtin":  # the client answers it by itself
        return None
    return rows.with_prompt(_row(event), event.size("prompt_length"))


def _result(event: Event) -> Call:
    chars = event.size("tool_result_size_bytes")
    return rows.with_result(_row(event), event.text("tool_name"), chars)


def _compaction(event: Event) -> Call | None:
    if str(event.attributes.get("success")).lower() == "false":
        return None
    row, milliseconds = rows.with_finding(_row(event), SUMMARIZED), event.size("duration_ms")
    row.compaction_seconds = milliseconds and milliseconds / 1e3
    sizes = {"auto": event.size("pre_tokens") or None, "manual": 0}
    row.auto_compacted_tokens = sizes.get(event.text("trigger") or "")
    return row


HANDLERS: dict[str, rows.Handler] = {
    f"{PREFIX}api_request": _request,
    f"{PREFIX}llm_request": _request_span,
    f"{PREFIX}api_error": lambda event: Unbilled(),
    f"{PREFIX}user_prompt": _prompt,
    f"{PREFIX}tool_result": _result,
    f"{PREFIX}compaction": _compaction,
}
