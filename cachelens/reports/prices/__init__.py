"""Everything that `cachelens prices` reports."""

from datetime import date
from typing import Literal

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.pricing.book import PriceBook, Terms
from cachelens.results.calls import Calls
from cachelens.sections.intake.caveats import caveats


class _Use(Struct):
    name: str | None
    route: str | None
    requests: int
    charged_requests: int
    last_day: date | None
    terms: tuple[str | None, str | None, float | None]


class Tier(Struct):
    """Dollars per million tokens, for a prompt above some size."""

    above_tokens: int
    input: float
    cache_read: float
    cache_write: float | None  # None where a write costs what input does
    long_write: float | None  # for an hour at Anthropic, and 12 hours at OpenAI
    output: float


class ModelRates(Struct):
    """The standard rates on the day of its last call."""

    model: str | None
    provider: str | None
    requests: int
    charged_requests: int  # whose cost is the biller's word, and not these rates
    last_day: date | None
    origin: Literal["list", "own"] | None  # None is unpriced
    tiers: list[Tier]


class Prices(Struct):
    price_list_source: str
    price_list_date: str
    models: list[ModelRates]
    warnings: list[str]


def prices(calls: Calls) -> Prices:
    book = calls.book
    source = "the price list" if calls.settings.redact else book.price_list.source
    models = [_rates(book, each) for each in calls.rows(_Use, sql("reports/prices/uses"))]
    return Prices(source, book.price_list.date, models, caveats(calls))


def _rates(book: PriceBook, use: _Use) -> ModelRates:
    terms = Terms(*use.terms)
    rules = book.cache_rules(terms.model)
    has_long_tier = rules.style == "explicit" or rules.long_ttl_seconds != LONG_TTL_SECONDS
    tiers = [
        Tier(
            max(0, each.above_tokens),
            each.input,
            each.cache_read,
            each.cache_write if each.cache_write != each.input else None,
            each.long_write if has_long_tier else None,
            each.output,
        )
        for each in book.tiers(terms)
    ]
    origin: Literal["list", "own"] = "own" if book.has_own_price(terms.model) else "list"
    counts = use.requests, use.charged_requests
    return ModelRates(use.name, use.route, *counts, use.last_day, origin if tiers else None, tiers)
