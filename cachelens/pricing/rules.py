"""Our own rules: how models cache, surcharges, and what the price list lacks.

They are written in models.toml, and `make generated` puts them in the shipped price table.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache
from typing import Literal, NamedTuple, Protocol, TypeVar

from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.pricing.price_list import shipped_list
from cachelens.pricing.rates import LONG_WRITE_RATIO


class CacheRules(NamedTuple):
    models: str = ""
    # An explicit cache must be asked for. One of best effort is automatic, and promises no hit.
    style: Literal["explicit", "automatic", "best_effort"] | None = None
    minimum_tokens: int | None = None
    long_ttl_seconds: int = LONG_TTL_SECONDS
    long_write_ratio: float = LONG_WRITE_RATIO


class Correction(NamedTuple):
    models: str
    before: date = date.max
    cache_read: float | None = None
    long_context_tokens: int | None = None
    audio: tuple[float, float] | None = None  # in and out


class Ratio(NamedTuple):
    models: str
    ratio: float
    names: Sequence[str] = ()  # of the service tiers to which it applies


class Replacement(NamedTuple):
    models: str
    model: str


class Frozen(NamedTuple):
    """With this provider, later changes of the list price do not apply."""

    models: str
    provider: str
    at: date


class PeakHours(NamedTuple):
    models: str
    ratio: float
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


class OwnTable:
    def __init__(self) -> None:
        table = shipped_list().rules
        self.managed_routes: list[str] = table["managed_routes"]
        self.routes_that_hide_writes: list[str] = table["routes_that_hide_writes"]
        self.rates: dict[str, dict[str, float]] = table["rates"]
        self.cache = [CacheRules(**each) for each in table["cache"]]
        self.corrections = [Correction(**each) for each in table["corrections"]]
        self.frozen = [Frozen(**each) for each in table["frozen"]]
        self.peak_hours = [PeakHours(**each) for each in table["peak_hours"]]
        self.fast, self.service_tiers, self.regional, self.gov, self.tokenizers = (
            [Ratio(**each) for each in table[name]]
            for name in ("fast", "service_tiers", "regional", "gov", "tokenizers")
        )
        self.newest, self.cheaper = (
            [Replacement(**each) for each in table[name]] for name in ("newest", "cheaper")
        )


own_table = cache(OwnTable)


class _Rule(Protocol):
    @property
    def models(self) -> str: ...


R = TypeVar("R", bound=_Rule)


def rule_for(rules: Sequence[R], canonical: str) -> R | None:
    return next((rule for rule in rules if re.fullmatch(rule.models, canonical)), None)
