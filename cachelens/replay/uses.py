"""Daily sums of each workload's calls and misses, from which a plan learns what is so."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from itertools import accumulate
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_RETENTION_SECONDS
from cachelens.core.period import Period
from cachelens.results.calls import Calls, once

_USUAL_SHARE = 0.9  # of the writes, that makes a lifetime the one in use
_TELLING_SHARE = 0.1  # of all calls,
_TELLING_REQUESTS = 10, 200  # but at least and at most this many


class Use(Struct, gc=False):
    """The calls of one workload on one day, with one model, client version and lifetime."""

    workload: int
    source: str
    team: str | None
    person: str | None
    is_subagent: bool
    endpoint: str | None
    day: date | None
    provider: str | None
    model: str | None  # as logged
    model_name: str | None
    client_version: str | None
    lifetime_seconds: int | None  # that they wrote with; None if they wrote nothing, or had no say
    first_at: float
    last_at: float
    requests: int
    automatic_requests: int
    cost_usd: float | None
    replayable_usd: float | None  # of the single calls with known rates
    read_tokens: int
    write_tokens: int
    has_keepalive: bool
    has_large_results: bool
    largest_prompt_tokens: int
    largest_at: float
    largest_expired_tokens: int  # of a prompt whose 1-hour cache ran out
    cut_tokens: int  # the sum of the prompts from which old messages were dropped
    cuts: int
    most_turns: int
    has_sessions: bool


class Waste(Struct, gc=False):
    workload: int
    day: date | None
    cause: str
    misses: int
    likely_misses: int
    usd: float


class _Daily(Protocol):
    @property
    def workload(self) -> int: ...
    @property
    def day(self) -> date | None: ...


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


Row = TypeVar("Row", bound=_Daily)


class ByWorkload(Generic[Row]):
    """A gateway may have thousands of teams, so rows are looked up and not searched."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows: dict[int, list[Row]] = {}
        for row in rows:
            self.rows.setdefault(row.workload, []).append(row)

    def of(self, *workloads: _HasId) -> list[Row]:
        return [row for each in workloads for row in self.rows.get(each.id, ())]

    def during(self, period: Period) -> Self:
        if not period.is_bounded:
            return self
        since, until = period.since or date.min, period.until or date.max
        rows = (row for own in self.rows.values() for row in own)
        return type(self)(row for row in rows if row.day and since <= row.day <= until)


def uses(calls: Calls) -> ByWorkload[Use]:
    return _all_uses(calls.at_any_time()).during(calls.period)


def wastes(calls: Calls) -> ByWorkload[Waste]:
    return _all_wastes(calls.at_any_time()).during(calls.period)


@once
def _all_uses(calls: Calls) -> ByWorkload[Use]:
    return ByWorkload(
        calls.rows(
            Use,
            sql("replay/sql/uses"),
            long_ttl_seconds=LONG_TTL_SECONDS,
            short_retention_seconds=SHORT_RETENTION_SECONDS,
        )
    )


@once
def _all_wastes(calls: Calls) -> ByWorkload[Waste]:
    return ByWorkload(calls.rows(Waste, sql("replay/sql/wastes")))


def latest(found: Sequence[Use]) -> list[Use]:
    """Returns those of the last seven days, and of earlier ones until they hold enough calls."""
    requests = Counter[date]()
    for each in found:
        requests[each.day or date.min] += each.requests
    days, enough = sorted(requests, reverse=True), _enough_requests(found)
    before = accumulate((requests[day] for day in days), initial=0)
    kept = {d for d, n in zip(days, before, strict=False) if n < enough or (days[0] - d).days < 7}
    return [each for each in found if (each.day or date.min) in kept]


def _enough_requests(found: Sequence[Use]) -> float:
    """Fewer show no more than a stray session would."""
    least, most = _TELLING_REQUESTS
    return max(least, min(most, _TELLING_SHARE * sum(each.requests for each in found)))


class Lifetime(NamedTuple):
    seconds: int | None = None  # None if it is mixed, or nothing was written
    # Where the logs show a change to it.
    since: date | None = None
    earlier_seconds: int | None = None


def lifetime_in_use(found: Sequence[Use], choices: Collection[int]) -> Lifetime:
    """`found` are of one workload, in order."""
    writing = [each for each in found if each.lifetime_seconds in choices]
    if not writing:
        return Lifetime()
    newest = max(writing, key=lambda each: each.last_at).lifetime_seconds
    # Counted from the end, this sum peaks where the writes stop being nine tenths of that lifetime.
    weights = (
        each.write_tokens * ((each.lifetime_seconds == newest) - _USUAL_SHARE)
        for each in reversed(writing)
    )
    _, length = max((weight, n) for n, weight in enumerate(accumulate(weights), 1))
    earlier, run = writing[:-length], writing[-length:]
    earlier_seconds = _usual_seconds(latest(earlier))
    is_switch = (
        earlier_seconds not in (None, newest)
        and sum(e.requests for e in found if e.first_at >= run[0].first_at)
        >= _enough_requests(found)
        and all(each.last_at < run[0].first_at for each in earlier)
    )
    if is_switch:
        return Lifetime(newest, run[0].day, earlier_seconds)
    return Lifetime(_usual_seconds(latest(writing)) or _usual_seconds(writing))


def _usual_seconds(writing: Sequence[Use]) -> int | None:
    tokens = Counter[int | None]()
    for each in writing:
        tokens[each.lifetime_seconds] += each.write_tokens
    return next((key for key, own in tokens.items() if own >= _USUAL_SHARE * tokens.total()), None)
