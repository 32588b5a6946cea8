"""The usage object of OpenAI's APIs, with the names that other hosts and gateways add to it.

Token semantics (December 2026): the prompt's count includes cache reads and writes, and the
output's includes reasoning, though xAI's and Gemini's do not. From 1.66 to 1.77.1, LiteLLM's
count left out Anthropic's writes.
"""

from msgspec import UNSET, Struct, UnsetType

from cachelens.core.errors import BadRecord
from cachelens.core.lifetimes import RETENTION_SECONDS
from cachelens.core.records import (
    Call,
    Harmless,
    Needed,
    TokenCount,
    TotalTokens,
)
from cachelens.formats.wire import anthropic
from cachelens.formats.wire.charges import Charges, set_charge
from cachelens.formats.wire.totals import adding_up

LIFETIME_SECONDS = RETENTION_SECONDS | {"24h": 24 * 3600}


class WriteTiers(Struct, gc=False, forbid_unknown_fields=True):
    ttl_30m_tokens: TokenCount | None = None
    ttl_12h_tokens: TokenCount | None = None
    # LiteLLM's names.
    ephemeral_5m_input_tokens: Harmless = None
    ephemeral_30m_input_tokens: TokenCount | None = None
    ephemeral_1h_input_tokens: TokenCount | None = None
    ephemeral_12h_input_tokens: TokenCount | None = None


class _Modalities(Struct, gc=False, forbid_unknown_fields=True):
    audio_tokens: TokenCount | None = None
    text_tokens: Harmless = None
    video_tokens: Harmless = None


class PromptDetails(_Modalities, gc=False):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    cached_tokens_details: "PromptDetails | None" = None
    cache_write_tokens_details: Needed[WriteTiers | None] = None
    image_tokens: Harmless = None
    cache_read_input_tokens: TokenCount | None = None  # Perplexity's name
    cache_creation_input_tokens: TokenCount | None = None  # Alibaba's
    # LiteLLM's names. It logs the fee for the searches.
    cache_creation_tokens: TokenCount | None = None
    cache_creation_token_details: Needed[WriteTiers | None] = None
    tool_use_tokens: TokenCount | None = None
    web_search_requests: Harmless = None
    initial_prompt_tokens: Harmless = None


class OutputDetails(_Modalities, gc=False):
    image_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None
    accepted_prediction_tokens: Harmless = None
    rejected_prediction_tokens: Harmless = None


class Usage(Charges, gc=False, forbid_unknown_fields=True):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    total_tokens: TotalTokens | None = None
    prompt_tokens_details: Needed[PromptDetails | UnsetType | None] = UNSET
    completion_tokens_details: OutputDetails | None = None
    service_tier: str | None = None
    # The Responses API's names.
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    input_tokens_details: Needed[PromptDetails | None] = None
    output_tokens_details: OutputDetails | None = None
    # Those of its audio APIs, and of Writer.
    input_token_details: PromptDetails | None = None
    output_token_details: OutputDetails | None = None
    prompt_token_details: PromptDetails | None = None
    completion_token_details: OutputDetails | None = None
    # Other hosts' names.
    prompt_cache_hit_tokens: TokenCount | None = None  # DeepSeek
    prompt_cache_miss_tokens: Harmless = None
    cached_tokens: TokenCount | None = None  # Kimi
    num_cached_tokens: TokenCount | None = None  # Mistral
    prompt_audio_seconds: Harmless = None
    cached_prompt_text_tokens: TokenCount | None = None  # xAI
    reasoning_tokens: TokenCount | None = None
    context_details: Harmless = None
    queue_time: Harmless = None  # Groq
    prompt_time: Harmless = None
    completion_time: Harmless = None
    total_time: Harmless = None
    # Anthropic's, which gateways pass on.
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    cache_creation: WriteTiers | None = None
    server_tool_use: anthropic.ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: Harmless = None  # LiteLLM's counts are their sums

    @property
    def of_prompt(self) -> PromptDetails:
        usual = self.prompt_tokens_details or self.input_tokens_details
        return usual or self.input_token_details or self.prompt_token_details or _NO_DETAILS

    @property
    def of_output(self) -> OutputDetails | None:
        usual = self.completion_tokens_details or self.output_tokens_details
        return usual or self.output_token_details or self.completion_token_details

    @property
    def read_tokens(self) -> int | None:
        details = self.of_prompt
        rare = self.cached_tokens or self.num_cached_tokens or self.cached_prompt_text_tokens
        return largest_count(
            *(details.cached_tokens, self.prompt_cache_hit_tokens, self.cache_read_input_tokens),
            rare or details.cache_read_input_tokens or None,
        )

    @property
    def write_tokens(self) -> int | None:
        details = self.of_prompt
        return largest_count(
            *(details.cache_write_tokens, details.cache_creation_tokens),
            *(self.cache_creation_input_tokens, details.cache_creation_input_tokens or None),
        )


_NO_DETAILS = PromptDetails()


def bill(call: Call, usage: Usage, prompt_tokens: int | None, output_tokens: int | None) -> None:
    """Puts the usage on `call`. A gateway logs the two sums beside it."""
    anthropic.set_terms(call, usage)
    set_charge(call, usage)
    details, of_output = usage.of_prompt, usage.of_output
    read, written = usage.read_tokens, usage.write_tokens
    cached = (read or 0) + (written or 0)
    reasoning = (of_output and of_output.reasoning_tokens) or usage.reasoning_tokens
    prompt_tokens, call.output_tokens = adding_up(
        usage.total_tokens,
        prompt_tokens or largest_count(prompt_tokens, usage.prompt_tokens, usage.input_tokens),
        output_tokens,
        reasoning,
        of_prompt=(cached, written, details.audio_tokens, details.tool_use_tokens),
    )
    hidden_tokens = (call.output_tokens or 0) - output_tokens if output_tokens is not None else 0
    call.thinking_tokens = max(reasoning or 0, hidden_tokens) or None
    if prompt_tokens is not None and prompt_tokens < (read or 0):
        prompt_tokens += cached  # Anthropic's own count, passed through
    elif prompt_tokens is not None and prompt_tokens < cached and read != written:
        prompt_tokens += written or 0  # LiteLLM's older convention
    set_prompt(call, prompt_tokens, read, written)
    tiers = details.cache_creation_token_details or details.cache_write_tokens_details
    if tiers := tiers or usage.cache_creation:
        _set_tiers(call, tiers)
    if details.audio_tokens:
        of_read = details.cached_tokens_details
        call.audio_read_tokens = of_read.audio_tokens if of_read else None
        call.audio_input_tokens = max(0, details.audio_tokens - (call.audio_read_tokens or 0))
    if of_output:
        call.audio_output_tokens = of_output.audio_tokens or None
        call.image_output_tokens = of_output.image_tokens or None


def _set_tiers(call: Call, tiers: WriteTiers) -> None:
    half_day_tokens = tiers.ttl_12h_tokens or tiers.ephemeral_12h_input_tokens
    long_tokens = tiers.ephemeral_1h_input_tokens or half_day_tokens or 0
    call.long_write_tokens = min(long_tokens, call.cache_write_tokens or 0)
    if tiers.ttl_30m_tokens or tiers.ephemeral_30m_input_tokens:
        call.ttl_seconds = LIFETIME_SECONDS["30m"]


def largest_count(*counts: int | None) -> int | None:
    """Of names that mean the same, a log may fill only some and leave the others at zero."""
    return max(filter(None, counts), default=0 if 0 in counts else None)


def set_prompt(
    call: Call,
    prompt_tokens: int | None,
    read_tokens: int | None,
    write_tokens: int | None,
    complaint: str = "the cached tokens are more than the whole prompt",
) -> None:
    """Splits a whole prompt. `complaint` lets a log name its own fields."""
    if read_tokens and read_tokens == write_tokens:
        # OpenRouter makes a cache for Gemini and then reads it, and reports the same tokens twice.
        is_same = "gemini" in (call.model or "") or 0 < (prompt_tokens or 0) < 2 * read_tokens
        read_tokens = 0 if is_same else read_tokens
    cached = (read_tokens or 0) + (write_tokens or 0)
    if prompt_tokens is not None and prompt_tokens < cached:
        raise BadRecord(complaint)
    call.set_input(None if prompt_tokens is None else prompt_tokens - cached)
    call.cache_read_tokens, call.cache_write_tokens = read_tokens, write_tokens
