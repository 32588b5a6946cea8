"""Rewrites cachelens/pricing/list.jsonl from the installed genai-prices, and models.toml.

Usage: python -m tools.make_price_list
"""

import json
import tomllib
from datetime import UTC, date, datetime
from importlib.metadata import version

from genai_prices.data_snapshot import get_snapshot

from cachelens.pricing.flattening import rows_of, table_text
from cachelens.pricing.price_list import RULES, SHIPPED, PriceList


def listing() -> str:
    """Its date is the day on which this version's data was first taken."""
    source, day = f"genai-prices {version('genai-prices')}", datetime.now(UTC).date()
    if SHIPPED.exists() and (shipped := PriceList(SHIPPED)).source == source:
        day = date.fromisoformat(shipped.date)
    rules = tomllib.loads(SHIPPED.with_name("models.toml").read_text())
    own = json.dumps([RULES, rules], default=lambda each: {"day": each.isoformat()})
    return f"{table_text(rows_of(get_snapshot(), day), day, source)}{own}\n"


if __name__ == "__main__":
    SHIPPED.write_text(listing())
