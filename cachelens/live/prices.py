"""Today's rates of a Claude model, from the price book that the reports use."""

from typing import NamedTuple

from cachelens.core.places import configured_prices
from cachelens.pricing.book import PriceBook, Terms
from cachelens.pricing.rates import Rates


class Price(NamedTuple):
    tiers: list[Rates]
    is_users_own: bool = False


def price_of(
    model: str, prices_file: str | None, is_fast: bool = False, region: str | None = None
) -> Price | None:
    """None also for a cache that is not like Claude's: when that goes cold is not known."""
    book = PriceBook(prices_file or configured_prices())
    if book.cache_rules(model).style != "explicit":
        return None
    tiers = book.tiers(Terms(model, speed="fast" if is_fast else None, region=region))
    return Price(tiers, bool(book.overrides)) if tiers else None
