"""A response of Anthropic's Messages API, and what it bills.

Token semantics (December 2026): `input_tokens` excludes cache reads and writes.
"""

from typing import Any, Protocol

from msgspec import Raw, Struct, structs

from cachelens.core.lifetimes import asked_ttl_seconds
from cachelens.core.records import Call, Finding, Harmless, Needed, TokenCount, digest
from cachelens.formats.findings import CLEARED, SUMMARIZED
from cachelens.formats.wire.charges import Charges, set_charge

_CLOUDS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}
_CONVERSATION_PASSES = (None, "message", "fallback_message")
_VERDICTS = {
    "tools_changed": ("tools_changed", "the tool definitions"),
    "system_changed": ("system_changed", "the system prompt"),
    "messages_changed": ("history_edit", "an earlier message"),
    # A real change of model shows in the log and ranks higher. What is left is speed.
    "model_changed": ("params_changed", "the model or its speed"),
}


class WriteTiers(Struct, gc=False, forbid_unknown_fields=True):
    ephemeral_5m_input_tokens: TokenCount | None = None
    ephemeral_1h_input_tokens: TokenCount | None = None


class ServerTools(Struct, gc=False, forbid_unknown_fields=True):
    web_search_requests: TokenCount | None = None
    web_fetch_requests: Harmless = None
    tool_search_requests: Harmless = None


class OutputDetails(Struct, gc=False, forbid_unknown_fields=True):
    thinking_tokens: TokenCount | None = None


# Fields stand in the order in which the API writes them, which msgspec tries first.


class Usage(Charges, gc=False, forbid_unknown_fields=True):
    input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = 0
    cache_read_input_tokens: TokenCount | None = 0
    output_tokens: TokenCount | None = None
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    service_tier: str | None = None
    cache_creation: Needed[WriteTiers | None] = None
    inference_geo: str | None = None
    iterations: "Needed[list[Needed[Usage]] | None]" = None
    speed: str | None = None
    type: Needed[str | None] = None  # of an iteration
    model: Needed[str | None] = None  # of an iteration
    cache_deleted_input_tokens: TokenCount | None = None
    fallback_credit: Harmless = None
    # Other hosts of this API restate the counts under OpenAI's names.
    total_tokens: Harmless = None
    prompt_tokens: Harmless = None
    completion_tokens: Harmless = None
    cached_tokens: Harmless = None


class ContentBlock(Struct, gc=False):
    tool_use_id: str | None = None
    type: str = ""
    id: str | None = None
    name: str | None = None
    content: Raw = Raw()
    text: Raw = Raw()
    input: Raw = Raw()
    thinking: Raw = Raw()
    signature: Raw = Raw()


class Message(Struct, gc=False):
    model: Needed[str | None] = None
    id: Needed[str | None] = None
    content: str | list[ContentBlock] | None = None
    stop_reason: str | None = None
    stop_details: Any = None
    usage: Needed[Usage | None] = None
    diagnostics: Any = None
    context_management: Any = None


class Terms(Protocol):
    """The part of a usage that gateways pass on under the same names."""

    speed: str | None
    service_tier: str | None
    inference_geo: str | None
    server_tool_use: ServerTools | None


def provider_of(message_id: str) -> str | None:
    if message_id[:6] == "msg_01":
        return "anthropic"
    return "openrouter" if message_id[:4] == "gen-" else _CLOUDS.get(message_id[:9])


def bill(call: Call, message: Message, usage: Usage) -> tuple[list[Call], int]:
    """Put the usage on `call`. Returns its further passes, and the key of the last.

    With `iterations`, the top level sums some passes and omits others, so each is a row of its
    own: the miss is judged on the first pass over the conversation, and the next on the last.
    """
    set_terms(call, usage)
    iterations = usage.iterations or ()
    if len(iterations) < 2:
        _set_counts(call, usage)
        if usage.cost is not None:
            set_charge(call, usage)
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
                large_results=None,
                compaction_seconds=None,
                auto_compacted_tokens=None,
                launched_agents=None,
                starts_turn=False,
            )
            passes.append(row)
            if step.type in _CONVERSATION_PASSES:
                row.previous_key, last_key = last_key, row.key
            else:
                row.thread = f"{call.thread or call.request_id}/{step.type}"
        row.model = step.model or message.model
        is_declined = has_fallback and step.type == "message" and not step.output_tokens
        row.refusal = "unknown" if is_declined else None
        _set_counts(row, step)
        if step.type == "compaction" and SUMMARIZED not in (call.findings or ()):
            call.findings = [*(call.findings or ()), SUMMARIZED]
    return passes, last_key


def set_terms(call: Call, usage: Terms) -> None:
    """What changes the price, besides the counts."""
    call.speed = usage.speed if usage.speed != "standard" else None
    call.service_tier = usage.service_tier if usage.service_tier != "standard" else None
    call.region = "us" if usage.inference_geo == "us" else None
    call.web_searches = (
        usage.server_tool_use and usage.server_tool_use.web_search_requests
    ) or None


def _set_counts(call: Call, usage: Usage) -> None:
    call.set_input(usage.input_tokens)
    call.cache_read_tokens = usage.cache_read_input_tokens
    call.cache_write_tokens = usage.cache_creation_input_tokens
    call.output_tokens = usage.output_tokens
    details = usage.output_tokens_details
    call.thinking_tokens = details.thinking_tokens if details else None
    if tiers := usage.cache_creation:
        set_long_write(call, tiers.ephemeral_1h_input_tokens or 0)


def set_long_write(call: Call, tokens: int) -> None:
    """How much of the call's write is for an hour, and so which lifetime it asked for."""
    written = call.cache_write_tokens or 0
    call.long_write_tokens = long = min(written, tokens)
    if written:
        call.ttl_seconds = asked_ttl_seconds(written, long, bool(call.web_searches))


def _refusal_category(message: Message) -> str:
    match message.stop_details:
        case {"category": str(category)}:
            return category
    return "unknown"


def verdicts_in(diagnostics: Any) -> list[Finding]:
    match diagnostics:
        case {"cache_miss_reason": {"type": str(verdict)}} if verdict in _VERDICTS:
            cause, part = _VERDICTS[verdict]
            return [Finding(cause, "reported", f"the provider says that {part} changed")]
    return []


def findings_of(message: Message) -> list[Finding]:
    findings = verdicts_in(message.diagnostics) if message.diagnostics else []
    match message.context_management:
        case {"applied_edits": [_, *_]}:
            findings.append(CLEARED)
    if message.usage and message.usage.cache_deleted_input_tokens:
        findings.append(CLEARED)
    return findings
