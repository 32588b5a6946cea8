"""Where caching began, and the threads that never got there."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class Threshold(Struct):
    model: str | None
    largest_uncached: int | None
    smallest_cached: int | None
    documented: int | None


class Crossing(Struct):
    session_id: str
    request_id: str
    model: str | None
    turn: int | None
    uncached_tokens: int
    cached_tokens: int


class NeverCached(Struct):
    session_id: str
    model: str | None
    requests: int
    largest_prompt_tokens: int
    minimum_tokens: int | None
    cost_usd: float | None


def thresholds(calls: Calls) -> list[Threshold]:
    return calls.rows(Threshold, sql("sections/thresholds/thresholds"))


def crossings(calls: Calls) -> list[Crossing]:
    return calls.rows(Crossing, sql("sections/thresholds/crossings"))


def never_cached(calls: Calls) -> list[NeverCached]:
    return calls.rows(NeverCached, sql("sections/thresholds/never_cached"))
