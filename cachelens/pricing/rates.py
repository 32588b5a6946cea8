"""Rates, cache rules, and the files that state them."""

import re
from collections.abc import Sequence
from datetime import date, datetime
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
    # None is the rate of text.
    audio_input: float | None = None
    audio_read: float | None = None
    audio_output: float | None = None
    image_output: float | None = None

    def cost_usd(
        self, uncached: float, read: float, short_write: float, long_write: float, output: float
    ) -> float:
        """Of sums of tokens. Single calls are priced in sql/calls.sql."""
        counts = uncached, read, short_write, long_write, output
        rates = self.input, self.cache_read, self.cache_write, self.long_write, self.output
        return fsum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6

    def times(self, ratio: float, output_ratio: float | None = None) -> "Rates":
        media = self.audio_input, self.audio_read, self.audio_output, self.image_output
        return Rates(
            self.input * ratio,
            self.cache_read * ratio,
            self.cache_write * ratio,
            self.long_write * ratio,
            self.output * (ratio if output_ratio is None else output_ratio),
            self.web_search,
            self.above_tokens,
            *(rate and rate * ratio for rate in media),
        )


class ModelRule(Struct, kw_only=True, forbid_unknown_fields=True):
    models: str = ""


class CacheRules(ModelRule, kw_only=True):
    # An explicit cache must be asked for. One of best effort is automatic, and promises no hit.
    style: Literal["explicit", "automatic", "best_effort"] | None = None
    minimum_tokens: int | None = None
    long_ttl_seconds: int = LONG_TTL_SECONDS
    long_write_ratio: float = LONG_WRITE_RATIO


class Correction(ModelRule, kw_only=True):
    before: date = date.max
    cache_read: float | None = None
    long_context_tokens: int | None = None
    audio: tuple[float, float] | None = None  # in and out


class Ratio(ModelRule, kw_only=True):
    ratio: float


class Cheaper(ModelRule, kw_only=True):
    model: str


class ServiceTier(Ratio, kw_only=True):
    names: list[str]


class Frozen(ModelRule, kw_only=True):
    """With this provider, later changes of the list price do not apply."""

    provider: str
    at: date


class PeakHours(Ratio, kw_only=True):
    since: date
    utc_hours: list[int]
    weekdays_only_since: date
    holidays: list[date]

    def holds(self, when: datetime) -> bool:
        day = when.date()
        is_free_day = day in self.holidays or (
            day >= self.weekdays_only_since and day.weekday() > 4
        )
        return day >= self.since and when.hour in self.utc_hours and not is_free_day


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
    managed_routes: list[str]
    routes_that_hide_writes: list[str]
    cache: list[CacheRules]
    rates: dict[str, StatedRates]
    corrections: list[Correction]
    frozen: list[Frozen]
    peak_hours: list[PeakHours]
    fast: list[Ratio]
    service_tiers: list[ServiceTier]
    regional: list[Ratio]
    gov: list[Ratio]
    tokenizers: list[Ratio]
    cheaper: list[Cheaper]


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
