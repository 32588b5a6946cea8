"""Shortfalls that are each too small to be a miss, and add up."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class Leak(Struct):
    session_id: str
    requests: int
    flat_read_tokens: int
    shortfall_tokens: int
    cost_usd: float | None


def leaks(calls: Calls, min_tokens: int) -> list[Leak]:
    return calls.rows(Leak, sql("sections/leaks/leaks"), min_tokens=min_tokens)
