"""What a client states of a whole run or task, for one model."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from cachelens.core.records import Call


class Counts(NamedTuple):
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    web_searches: int = 0

    @classmethod
    def of(cls, call: Call) -> "Counts":
        return cls(*(getattr(call, name) or 0 for name in cls._fields))

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    def above(self, other: "Counts") -> "Counts":
        return Counts(*(max(0, own - each) for own, each in zip(self, other, strict=True)))


def summed(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


class RunTotal(Struct):
    """As JSON, it is the label `total` of a sighting."""

    run: int  # shared by the run's models
    stated: Counts  # it may include earlier runs of the session
    logged: Counts  # by the run's own events
    unlogged_long_tokens: int = 0  # of writes on the longer tier
    cost_usd: float | None = None
