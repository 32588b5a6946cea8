"""The responses of OpenAI's APIs, and of the hosts and gateways that copy them.

Token semantics (December 2026): the prompt's count includes cache reads and writes, and the
output's includes reasoning. From 1.66 to 1.77.1, LiteLLM's count left out Anthropic's writes.
"""

from msgspec import UNSET, Struct, UnsetType

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, TokenCount
from cachelens.formats.wire import anthropic


class WriteTiers(Struct, gc=False):
    ephemeral_1h_input_tokens: TokenCount | None = None
    ttl_12h_tokens: TokenCount | None = None


class PromptDetails(Struct, gc=False):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    audio_tokens: TokenCount | None = None
    cached_tokens_details: "PromptDetails | None" = None
    cache_write_tokens_details: WriteTiers | None = None
    # LiteLLM's names.
    cache_creation_tokens: TokenCount | None = None
    cache_creation_token_details: WriteTiers | None = None


class OutputDetails(Struct, gc=False):
    audio_tokens: TokenCount | None = None
    image_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None


class Usage(Struct, gc=False):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: PromptDetails | UnsetType | None = UNSET
    completion_tokens_details: OutputDetails | None = None
    service_tier: str | None = None
    # The Responses API's names.
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    input_tokens_details: PromptDetails | None = None
    output_tokens_details: OutputDetails | None = None
    prompt_cache_hit_tokens: TokenCount | None = None  # DeepSeek's name for the read
    # Anthropic's, which gateways pass on.
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    server_tool_use: anthropic.ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None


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
