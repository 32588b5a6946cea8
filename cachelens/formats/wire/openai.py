"""The responses of OpenAI's APIs, and of the hosts and gateways that copy them."""

from typing import Any

from msgspec import Raw, Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import (
    MAX_TOKENS,
    Call,
    Finding,
    Needed,
    digest,
)
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.wire import anthropic
from cachelens.formats.wire.openai_usage import LIFETIME_SECONDS, Usage, bill, largest_count

_STANDARD_TIERS = ("default", "auto", "standard")
_VERDICTS = {
    "tools_changed": ("tools_changed", "the tool definitions changed"),
    "input_changed": ("history_edit", "earlier input changed"),
    "context_compacted": ("compaction", "it compacted the context"),
    # A real change of model shows in the log and ranks higher.
    "model_changed": ("params_changed", "the model changed"),
    "prompt_cache_key_changed": ("params_changed", "the cache key changed"),
    "text_format_changed": ("params_changed", "the output format changed"),
    "reasoning_effort_changed": ("params_changed", "the effort changed"),
    "verbosity_changed": ("params_changed", "the verbosity changed"),
    "service_tier_changed": ("params_changed", "the service tier changed"),
}


class _Item(Struct, gc=False):
    type: Any = None
    action: dict[str, Raw] | None = None

    @property
    def is_search(self) -> bool:
        """To open a page that was found is free."""
        action = bytes((self.action or {}).get("type", b'"search"'))
        return self.type == "web_search_call" and action == b'"search"'


class Outcome(Struct, gc=False):
    """What a response says beside its usage."""

    service_tier: str | None = None
    output: list[_Item] | None = None
    tool_usage: Any = None
    prompt_cache_diagnostics: Any = None
    diagnostics: Any = None  # Anthropic's, which gateways pass on
    prompt_cache_options: Any = None
    prompt_cache_retention: Any = None

    @property
    def ttl_seconds(self) -> int | None:
        return stated_ttl_seconds(self.prompt_cache_options, self.prompt_cache_retention)

    @property
    def web_searches(self) -> int:
        match self.tool_usage:
            case {"web_search": {"num_requests": int(billed)}} if 0 <= billed <= MAX_TOKENS:
                return billed
        return sum(item.is_search for item in self.output or ())

    @property
    def findings(self) -> list[Finding]:
        match self.prompt_cache_diagnostics:
            case {"type": "cache_miss", "reason": str(verdict)} if verdict in _VERDICTS:
                cause, clause = _VERDICTS[verdict]
                return [Finding(cause, "reported", f"the provider says that {clause}")]
        return anthropic.verdicts_in(self.diagnostics)


class Response(Outcome, gc=False):
    """Of Chat Completions, Responses or embeddings, or a batch with the sum of its calls."""

    id: Needed[str | None] = None
    object: Any = None
    status: Any = None
    model: Needed[str | None] = None
    usage: Needed[Usage | None] = None
    created: Needed[float | None] = None
    created_at: Needed[float | None] = None
    completed_at: float | None = None
    previous_response_id: str | None = None
    conversation: Any = None


def bill_response(call: Call, response: Response) -> None:
    usage = response.usage
    if usage is None:
        raise BadRecord("the reply has no usage; a stream needs `stream_options.include_usage`")
    call.request_id, call.model = response.id, response.model
    if (response.id or "").startswith("gen-"):
        call.provider = "openrouter"
    output_tokens = largest_count(usage.completion_tokens, usage.output_tokens)
    is_embedding = response.object == "list"
    bill(call, usage, None, 0 if is_embedding else output_tokens)
    call.started_at = epoch_seconds(response.created or response.created_at)
    call.service_tier = charged_tier(response.service_tier or call.service_tier)
    call.web_searches = call.web_searches or response.web_searches or None
    call.findings = response.findings or None
    call.ttl_seconds = call.ttl_seconds or response.ttl_seconds
    previous_id = response.previous_response_id
    match response.prompt_cache_options:
        case {"comparison_response_id": str(compared_id)} if call.findings:
            previous_id = previous_id or compared_id
    call.previous_key = digest(previous_id) if previous_id else None
    match response.conversation:
        case {"id": str(conversation_id)}:
            call.session_id = conversation_id
    if response.object == "batch":
        set_batch_sum(call)
        call.answered_at = epoch_seconds(response.completed_at)


def set_batch_sum(call: Call) -> None:
    call.kind, call.service_tier, call.thread = "summary", "batch", call.request_id


def stated_ttl_seconds(options: Any, retention: Any) -> int | None:
    """From the fields that a request and its response share. `in_memory` promises no time."""
    ttl = options.get("ttl") if isinstance(options, dict) else None
    return LIFETIME_SECONDS.get(str(ttl or retention))


def charged_tier(tier: str | None) -> str | None:
    return None if tier in _STANDARD_TIERS else tier
