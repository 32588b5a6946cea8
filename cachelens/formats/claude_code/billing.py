"""Turns the usage of one response into billed rows."""

from msgspec import structs

from cachelens.core.records import Call, digest
from cachelens.formats.claude_code.lines import Message, Usage
from cachelens.formats.claude_code.signals import SUMMARIZED

_CONVERSATION_PASSES = (None, "message", "fallback_message")


def provider_of(message_id: str) -> str | None:
    if message_id.startswith("msg_01"):
        return "anthropic"
    return {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}.get(message_id[:9])


def bill(call: Call, message: Message, usage: Usage) -> tuple[list[Call], int]:
    """Put the usage on `call`. Returns its further passes, and the key of the last.

    With `iterations`, the top level sums some passes and omits others, so each is a row of its
    own: the miss is judged on the first pass over the conversation, and the next on the last.
    """
    call.speed = usage.speed if usage.speed != "standard" else None
    call.service_tier = usage.service_tier if usage.service_tier != "standard" else None
    call.region = "us" if usage.inference_geo == "us" else None
    call.web_searches = (
        usage.server_tool_use and usage.server_tool_use.web_search_requests
    ) or None
    iterations = usage.iterations or ()
    if len(iterations) < 2:
        _set_counts(call, usage)
        is_refused = message.stop_reason == "refusal" and not usage.output_tokens
        call.refusal = _refusal_category(message) if is_refused else None
        return [], call.key

    first = next((step for step in iterations if step.type in _CONVERSATION_PASSES), iterations[0])
    has_fallback = any(step.type == "fallback_message" for step in iterations)
    passes = []
    last_key = call.key
    for number, step in enumerate(iterations):
        row = call
        if step is not first:
            row = structs.replace(
                call,
                key=digest(call.key, number),
                kind="pass",
                previous_key=None,
                findings=None,
                web_searches=None,
                added_chars=None,
                starts_turn=False,
            )
            passes.append(row)
            if step.type in _CONVERSATION_PASSES:
                row.previous_key, last_key = last_key, row.key
            else:
                row.thread = f"{call.thread}/{step.type}"
        row.model = step.model or message.model
        is_declined = has_fallback and step.type == "message" and not step.output_tokens
        row.refusal = "unknown" if is_declined else None
        _set_counts(row, step)
        if step.type == "compaction" and SUMMARIZED not in (call.findings or ()):
            call.findings = [*(call.findings or ()), SUMMARIZED]
    return passes, last_key


def _set_counts(call: Call, usage: Usage) -> None:
    call.input_tokens = usage.input_tokens or 0
    call.cache_read_tokens = usage.cache_read_input_tokens or 0
    call.cache_write_tokens = written = usage.cache_creation_input_tokens or 0
    call.output_tokens = usage.output_tokens
    if tiers := usage.cache_creation:
        call.long_write_tokens = long = min(written, tiers.ephemeral_1h_input_tokens or 0)
        if written:
            # Server tools add 5-minute writes of their own to a 1-hour request.
            call.ttl_seconds = 3600 if long == written or (long and call.web_searches) else 300


def _refusal_category(message: Message) -> str:
    match message.stop_details:
        case {"category": str(category)}:
            return category
    return "unknown"
