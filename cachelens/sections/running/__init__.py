"""The totals that `watch` keeps."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class Running(Struct):
    """Of the calls logged since the watch began."""

    requests: int = 0
    cache_read_tokens: int | None = 0
    cache_write_tokens: int | None = 0
    hit_rate: float | None = None
    cost_usd: float | None = 0
    waste_usd: float | None = 0


def begin(calls: Calls) -> None:
    calls.db.create("sections/running/earlier_calls")


def totals(calls: Calls) -> Running:
    return calls.row(Running, sql("sections/running/running"))


def wasteful_misses(calls: Calls) -> set[tuple[str, str]]:
    """Their request and session ids."""
    return set(calls.tuples(sql("sections/running/wasteful")))
