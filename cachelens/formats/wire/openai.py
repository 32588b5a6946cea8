"""The usage of OpenAI's APIs, and of the hosts and gateways that copy them.

Token semantics (December 2026): the prompt's count includes cache reads and writes, and the
output's includes reasoning.
"""

from msgspec import UNSET, Struct, UnsetType

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, TokenCount


class PromptDetails(Struct, gc=False):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    audio_tokens: TokenCount | None = None
    cached_tokens_details: "PromptDetails | None" = None


class OutputDetails(Struct, gc=False):
    audio_tokens: TokenCount | None = None
    image_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None


class Usage(Struct, gc=False):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: PromptDetails | UnsetType | None = UNSET
    completion_tokens_details: OutputDetails | None = None
    input_tokens_details: PromptDetails | None = None  # the Responses API's name
    prompt_cache_hit_tokens: TokenCount | None = None  # DeepSeek's name for the read
    service_tier: str | None = None

    def cache_counts(self) -> tuple[int | None, int | None]:
        """The tokens read and written."""
        details = self.prompt_tokens_details or self.input_tokens_details or PromptDetails()
        read = largest_count(details.cached_tokens, self.prompt_cache_hit_tokens)
        return read, details.cache_write_tokens

    def set_details(self, call: Call) -> None:
        """The parts of the counts, once the call has its prompt."""
        details = self.prompt_tokens_details or self.input_tokens_details
        if details and details.audio_tokens:
            cached = details.cached_tokens_details
            call.audio_read_tokens = cached.audio_tokens if cached else None
            call.audio_input_tokens = max(0, details.audio_tokens - (call.audio_read_tokens or 0))
        if output := self.completion_tokens_details:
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
