"""Rates, cache rules, and the files that state them."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from math import fsum
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct, field

from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.core.tomlfile import load_toml

# Claude's ratios to the input rate. They also stand in where no model is known.
WRITE_RATIO = 1.25
LONG_WRITE_RATIO = 2.0
READ_RATIO = 0.1

PerMillion = Annotated[float, Meta(ge=0, le=5000)]
Discount = Annotated[float, Meta(ge=0, lt=1)]


class Rates(Struct, frozen=True):
    """US dollars per million tokens, for the whole of a request whose prompt is in this tier."""

    input: float
    cache_read: float
    cache_write: float
    long_write: float
    output: float
    web_search: float = 0  # per thousand
    above_tokens: int = -1

    def cost_usd(
        self, uncached: float, read: float, short_write: float, long_write: float, output: float
    ) -> float:
        """Of sums of tokens. Single calls are priced in sql/calls.sql."""
        counts = uncached, read, short_write, long_write, output
        rates = self.input, self.cache_read, self.cache_write, self.long_write, self.output
        return fsum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6

    def times(self, ratio: float, output_ratio: float | None = None) -> "Rates":
        return Rates(
            self.input * ratio,
            self.cache_read * ratio,
            self.cache_write * ratio,
            self.long_write * ratio,
            self.output * (ratio if output_ratio is None else output_ratio),
            self.web_search,
            self.above_tokens,
        )


class ModelRule(Struct, kw_only=True, forbid_unknown_fields=True):
    models: str = ""


class CacheRules(ModelRule, kw_only=True):
    style: Literal["explicit", "automatic"] | None = None  # explicit: it must be asked for
    minimum_tokens: int | None = None
    long_ttl_seconds: int = LONG_TTL_SECONDS
    long_write_ratio: float = LONG_WRITE_RATIO


class Correction(ModelRule, kw_only=True):
    before: date = date.max
    cache_read: float | None = None
    long_context_tokens: int | None = None


class FastMode(ModelRule, kw_only=True):
    ratio: float


class StatedRates(Struct, forbid_unknown_fields=True):
    input: PerMillion | None = None
    output: PerMillion | None = None
    cache_read: PerMillion | None = None
    cache_write: PerMillion | None = None
    cache_write_1h: PerMillion | None = None
    web_search: PerMillion | None = None
    minimum_tokens: Annotated[int, Meta(ge=0, le=10**8)] | None = None
    discount: Discount | None = None


class OwnTable(Struct, forbid_unknown_fields=True):
    cache: list[CacheRules]
    rates: dict[str, StatedRates]
    corrections: list[Correction]
    fast: list[FastMode]


class Overrides(Struct, forbid_unknown_fields=True):
    """The user's `--prices` file."""

    discount: Discount = 0
    aliases: dict[str, str] = field(default_factory=dict)
    models: dict[str, StatedRates] = field(default_factory=dict)


R = TypeVar("R", bound=ModelRule)


@cache
def own_table() -> OwnTable:
    return load_toml(Path(__file__).with_name("models.toml"), OwnTable)


def rule_for(rules: Sequence[R], canonical: str) -> R | None:
    return next((rule for rule in rules if re.fullmatch(rule.models, canonical)), None)
