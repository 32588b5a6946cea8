"""Prices the merged calls. The ledger holds no rates, so a corrected price corrects history."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cachelens.core.database import Database, sql
from cachelens.core.lifetimes import SHORT_TTL_SECONDS
from cachelens.core.names import provider_name
from cachelens.pricing.book import PriceBook, Terms
from cachelens.pricing.rates import LONG_WRITE_RATIO, READ_RATIO, WRITE_RATIO
from cachelens.pricing.rules import own_table

_NO_UPPER_BOUND = 1 << 62


TERMS_COLUMNS = ", ".join(["terms_key", *Terms._fields])
KeyedTerms = tuple[int, Terms]


def keyed_terms(rows: Iterable[tuple[Any, ...]]) -> list[KeyedTerms]:
    """From rows of `TERMS_COLUMNS`."""
    return [(key, Terms(*values)) for key, *values in rows]


def prepare_pricing(db: Database) -> None:
    """Once for a database."""
    db.define(
        short_ttl_seconds=SHORT_TTL_SECONDS,
        read_ratio=READ_RATIO,
        write_ratio=WRITE_RATIO,
        long_write_ratio=LONG_WRITE_RATIO,
    )
    db.run(sql("pricing/sql/macros"))


def price_calls(db: Database, book: PriceBook, model_for: Callable[[str], str | None]) -> None:
    """Turns `ledger.calls` into `pricing.calls`. `model_for` takes a log's path."""
    files = db.tuples("SELECT file_id, path FROM ledger.files")
    models = ((file_id, model_for(path)) for file_id, path in files)
    db.fill(
        "pricing/sql/default_models",
        ({"file_id": n, "default_model": name} for n, name in models if name),
    )
    db.create("pricing/sql/with_terms")
    all_terms = keyed_terms(db.tuples(f"SELECT DISTINCT {TERMS_COLUMNS} FROM pricing.with_terms"))
    db.fill("pricing/sql/rates", (row for each in all_terms for row in rate_rows(book, *each)))
    db.create("pricing/sql/calls")
    db.drop("ledger.calls")


def rate_rows(book: PriceBook, terms_key: int, terms: Terms) -> Iterator[dict[str, object]]:
    rules = book.cache_rules(terms.model)
    common: dict[str, object] = {
        "terms_key": terms_key,
        "above_tokens": -1,
        "up_to_tokens": _NO_UPPER_BOUND,
        "model_name": book.shown_model(terms.model) if terms.model else None,
        "route": book.shown_provider(terms.provider),
        "cache_style": book.cache_style(terms),
        "documented_tokens": rules.minimum_tokens,
        "long_ttl_seconds": rules.long_ttl_seconds,
        "hides_writes": provider_name(terms.provider) in own_table().routes_that_hide_writes,
        "has_own_price": book.has_own_price(terms.model),
        "discount": book.discount(terms.model),
    }
    tiers = book.tiers(terms)
    if not tiers:
        yield common
    upper_bounds = [*(tier.above_tokens for tier in tiers[1:]), _NO_UPPER_BOUND]
    for tier, up_to_tokens in zip(tiers, upper_bounds, strict=False):
        yield common | {
            "above_tokens": tier.above_tokens,
            "up_to_tokens": up_to_tokens,
            "input_rate": tier.input / 1e6,
            "read_rate": tier.cache_read / 1e6,
            "write_rate": tier.cache_write / 1e6,
            "long_write_rate": tier.long_write / 1e6,
            "output_rate": tier.output / 1e6,
            "search_rate": tier.web_search / 1e3,
            "audio_input_premium": _premium(tier.audio_input, tier.input),
            "audio_read_premium": _premium(tier.audio_read, tier.cache_read),
            "audio_output_premium": _premium(tier.audio_output, tier.output),
            "image_output_premium": _premium(tier.image_output, tier.output),
        }


def _premium(rate: float | None, text_rate: float) -> float:
    return 0 if rate is None else (rate - text_rate) / 1e6
