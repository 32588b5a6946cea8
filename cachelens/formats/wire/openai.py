"""The responses of OpenAI's APIs, and of the hosts and gateways that copy them.

Token semantics (December 2026): the prompt's count includes cache reads and writes, and the
output's includes reasoning. From 1.66 to 1.77.1, LiteLLM's count left out Anthropic's writes.
"""

from typing import Any

from msgspec import UNSET, Raw, Struct, UnsetType

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_TOKENS, Call, Finding, Needed, TokenCount, digest, dollars
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.wire import anthropic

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


class WriteTiers(Struct, gc=False):
    ephemeral_1h_input_tokens: TokenCount | None = None
    ttl_12h_tokens: TokenCount | None = None


class PromptDetails(Struct, gc=False):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    audio_tokens: TokenCount | None = None
    cached_tokens_details: "PromptDetails | None" = None
    cache_write_tokens_details: Needed[WriteTiers | None] = None
    # LiteLLM's names.
    cache_creation_tokens: TokenCount | None = None
    cache_creation_token_details: Needed[WriteTiers | None] = None


class OutputDetails(Struct, gc=False):
    audio_tokens: TokenCount | None = None
    image_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None


class Usage(Struct, gc=False):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: Needed[PromptDetails | UnsetType | None] = UNSET
    completion_tokens_details: OutputDetails | None = None
    service_tier: str | None = None
    # The Responses API's names.
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    input_tokens_details: Needed[PromptDetails | None] = None
    output_tokens_details: OutputDetails | None = None
    prompt_cache_hit_tokens: TokenCount | None = None  # DeepSeek's name for the read
    # Anthropic's, which gateways pass on.
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    server_tool_use: anthropic.ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    cost: Any = None  # OpenRouter's, in dollars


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
    """Of Chat Completions, Responses or embeddings."""

    id: Needed[str | None] = None
    model: Needed[str | None] = None
    usage: Needed[Usage | None] = None
    created: Needed[float | None] = None
    created_at: Needed[float | None] = None
    previous_response_id: str | None = None
    prompt_cache_options: Any = None
    conversation: Any = None


def bill_response(call: Call, response: Response) -> None:
    usage = response.usage
    if usage is None:
        raise BadRecord("the reply has no usage; a stream needs `stream_options.include_usage`")
    bill(call, usage, usage.prompt_tokens or usage.input_tokens or 0)
    call.output_tokens = largest_count(usage.completion_tokens, usage.output_tokens)
    call.request_id, call.model = response.id, response.model
    call.started_at = epoch_seconds(response.created or response.created_at)
    call.service_tier = charged_tier(response.service_tier or call.service_tier)
    call.web_searches = call.web_searches or response.web_searches or None
    call.findings = response.findings or None
    if (response.id or "").startswith("gen-"):
        call.provider = "openrouter"
        call.logged_cost_usd = dollars(usage.cost)
    previous_id = response.previous_response_id
    match response.prompt_cache_options:
        case {"comparison_response_id": str(compared_id)} if call.findings:
            previous_id = previous_id or compared_id
    call.previous_key = digest(previous_id) if previous_id else None
    match response.conversation:
        case {"id": str(conversation_id)}:
            call.session_id = conversation_id


def charged_tier(tier: str | None) -> str | None:
    return None if tier in _STANDARD_TIERS else tier


def bill(call: Call, usage: Usage, prompt_tokens: int) -> None:
    """Puts the usage on `call`, but for the output. A gateway logs both sums beside it."""
    anthropic.set_terms(call, usage)
    details = usage.prompt_tokens_details or usage.input_tokens_details or PromptDetails()
    read = largest_count(
        details.cached_tokens, usage.prompt_cache_hit_tokens, usage.cache_read_input_tokens
    )
    written = largest_count(
        details.cache_write_tokens, usage.cache_creation_input_tokens, details.cache_creation_tokens
    )
    cached = (read or 0) + (written or 0)
    if prompt_tokens < (read or 0):
        prompt_tokens += cached  # Anthropic's own count, passed through
    elif prompt_tokens < cached:
        prompt_tokens += written or 0  # LiteLLM's older convention
    set_prompt(call, prompt_tokens, read, written)
    if tiers := details.cache_creation_token_details or details.cache_write_tokens_details:
        long_write = tiers.ephemeral_1h_input_tokens or tiers.ttl_12h_tokens or 0
        call.long_write_tokens = min(long_write, written or 0)
    if details.audio_tokens:
        of_read = details.cached_tokens_details
        call.audio_read_tokens = of_read.audio_tokens if of_read else None
        call.audio_input_tokens = max(0, details.audio_tokens - (call.audio_read_tokens or 0))
    if output := usage.completion_tokens_details or usage.output_tokens_details:
        call.audio_output_tokens = output.audio_tokens or None
        call.image_output_tokens = output.image_tokens or None
        call.thinking_tokens = output.reasoning_tokens or None


def largest_count(*counts: int | None) -> int | None:
    """Of names that mean the same, a log may fill only some and leave the others at zero."""
    return max(filter(None, counts), default=0 if 0 in counts else None)


def set_prompt(
    call: Call,
    prompt_tokens: int,
    read_tokens: int | None,
    write_tokens: int | None,
    complaint: str = "the cached tokens are more than the whole prompt",
) -> None:
    """Splits a whole prompt. `complaint` lets a log name its own fields."""
    uncached = prompt_tokens - (read_tokens or 0) - (write_tokens or 0)
    if uncached < 0:
        raise BadRecord(complaint)
    call.input_tokens = uncached
    call.cache_read_tokens, call.cache_write_tokens = read_tokens, write_tokens
