"""The bill by the size of each call's prompt."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls

_EDGES_TOKENS = [10_000, 50_000, 100_000, 200_000, 400_000, 1_000_000]


class Band(Struct):
    up_to_tokens: int | None  # None for larger prompts, and for sums of many calls
    requests: int
    cost_usd: float | None
    above_tokens: int | None
    usd_per_call: float | None  # of those with a price


def context_bands(calls: Calls) -> list[Band]:
    """Those that hold a call. They add up to the bill."""
    return calls.rows(Band, sql("sections/bands/bands"), edges=_EDGES_TOKENS)
