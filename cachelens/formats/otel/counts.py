"""A span's counts, under the names of each convention and its older versions."""

import msgspec
from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_TOKENS, TokenCount
from cachelens.formats.otel.spans import Span

_USAGE, _OPENINFERENCE = "gen_ai.usage.", "llm.token_count."
_NAMES = {
    "input": (f"{_USAGE}input_tokens", f"{_USAGE}prompt_tokens", f"{_OPENINFERENCE}prompt"),
    "output": (
        f"{_USAGE}output_tokens",
        f"{_USAGE}completion_tokens",
        f"{_OPENINFERENCE}completion",
    ),
    "total": (f"{_USAGE}total_tokens", "llm.usage.total_tokens", f"{_OPENINFERENCE}total"),
    "read": (
        f"{_USAGE}cache_read.input_tokens",
        f"{_USAGE}cache_read_input_tokens",
        f"{_USAGE}details.cache_read_tokens",
        f"{_USAGE}details.cache_read_input_tokens",
        f"{_USAGE}details.cached_tokens",
        f"{_OPENINFERENCE}prompt_details.cache_read",
    ),
    "write": (
        f"{_USAGE}cache_write.input_tokens",
        f"{_USAGE}cache_creation.input_tokens",
        f"{_USAGE}cache_write_input_tokens",
        f"{_USAGE}cache_creation_input_tokens",
        f"{_USAGE}details.cache_write_tokens",
        f"{_USAGE}details.cache_creation_input_tokens",
        f"{_OPENINFERENCE}prompt_details.cache_write",
    ),
    "long_write": (
        "anthropic.usage.cache_creation.ephemeral_1h_input_tokens",
        f"{_USAGE}details.ephemeral_1h_input_tokens",
    ),
    "thinking": (
        f"{_USAGE}reasoning.output_tokens",
        f"{_USAGE}reasoning_tokens",
        f"{_USAGE}details.reasoning_tokens",
        f"{_OPENINFERENCE}completion_details.reasoning",
    ),
    "compaction_input": ("anthropic.usage.compaction.input_tokens",),
    "compaction_output": ("anthropic.usage.compaction.output_tokens",),
}


class Counts(Struct, gc=False):
    input: int | None  # with the cached tokens, by the conventions; not all writers obey
    output: int | None
    total: int | None
    read: int | None
    write: int | None
    long_write: int | None
    thinking: int | None
    # Anthropic's own pass over the history, which the others leave out.
    compaction_input: int | None
    compaction_output: int | None

    @property
    def cached(self) -> int:
        return (self.read or 0) + (self.write or 0)

    @property
    def leaves_out_cached(self) -> bool:
        """Whether the figures show that `input` does."""
        sum_of_all = (self.input or 0) + self.cached + (self.output or 0)
        return self.cached > 0 and ((self.input or 0) < self.cached or self.total == sum_of_all)


def counts_of(span: Span) -> Counts:
    return Counts(**{field: _count(span, names) for field, names in _NAMES.items()})


def _count(span: Span, names: tuple[str, ...]) -> int | None:
    found = None
    for name in names:
        if name in span.attributes and not found:
            try:
                found = msgspec.convert(span.attributes[name], TokenCount | None, strict=False)
            except msgspec.ValidationError:
                raise BadRecord(f"`{name}` is not a count from 0 to {MAX_TOKENS:,}") from None
    return found
