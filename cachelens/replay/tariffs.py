"""The tariffs of the selected calls: as they were logged, and with another model."""

from cachelens.conversation.replay.steps import Tariff
from cachelens.core.database import sql
from cachelens.core.errors import UsageError
from cachelens.core.lifetimes import LONG_RETENTION_SECONDS
from cachelens.pricing.book import PriceBook, Terms
from cachelens.results.calls import Calls


def logged_tariffs(calls: Calls) -> tuple[dict[int, Terms], dict[int, Tariff]]:
    """Returns the terms and the tariff that each tariff id stands for."""
    terms, tariffs = {}, {}
    for tariff_id, name, *caching, own in calls.tuples(sql("replay/sql/tariffs")):
        terms[tariff_id] = Terms(*own)
        tariffs[tariff_id] = Tariff(name, tuple(calls.book.tiers(terms[tariff_id])), *caching)
    return terms, tariffs


def check_priced(book: PriceBook, model: str) -> None:
    if not book.tiers(Terms(model)):
        raise UsageError(f"no price is known for `{model}`; check the name, or give --prices")


def switched_tariff(book: PriceBook, logged: Terms, model: str) -> Tariff:
    """The tariff of `model` per logged token, of each of which it may make more than one."""
    terms = logged._replace(model=model, provider=None, speed=None)
    ratio, rules = book.token_ratio(logged.model, model), book.cache_rules(model)
    tiers = (
        tier.times(ratio)._replace(
            above_tokens=-1 if tier.above_tokens < 0 else int(tier.above_tokens / ratio)
        )
        for tier in book.tiers(terms)
    )
    minimum_tokens = int((rules.minimum_tokens or 0) / ratio)
    has_options = rules.long_ttl_seconds == LONG_RETENTION_SECONDS
    is_explicit = rules.style == "explicit"
    return Tariff(model, tuple(tiers), bool(rules.style), is_explicit, minimum_tokens, has_options)
