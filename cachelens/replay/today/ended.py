"""Causes of misses that have stopped, and so need no advice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, pairwise

from msgspec import Struct

from cachelens.conversation.diagnosis.causes import Trait, causes_with
from cachelens.replay.endpoints import MENDED_CAUSES
from cachelens.replay.uses import Use, Waste
from cachelens.replay.workloads import Owned

_LEAST_QUIET_DAYS = 2  # with calls
_LEAST_MISSES = 5  # that it caused, and that it would have caused since at the same rate
_QUIET_RATIO = 2  # of the calls since, to those of its longest earlier lull
# Pauses come and go with the work, and a last resort names no fault.
_NEVER_ENDED = {"idle_ttl", *causes_with(Trait.LAST_RESORT)}


class Stopped(Struct):
    cause: str
    workloads: Owned
    since: date
    until: date
    waste_usd: float


def stopped_causes(owned: Owned, uses: Sequence[Use], wastes: Sequence[Waste]) -> Iterator[Stopped]:
    requests = Counter[date]()
    for use in uses:
        if use.day:
            requests[use.day] += use.requests
    endpoint = owned[0].endpoint
    for cause, grouped in groupby(sorted(wastes, key=lambda e: e.cause), lambda each: each.cause):
        own = list(grouped)
        days = sorted({each.day for each in own if each.day})
        if cause in _NEVER_ENDED or not days:
            continue
        # An endpoint's latest calls show a mend at once.
        is_mended = endpoint and cause in MENDED_CAUSES and not endpoint.flaws
        if is_mended or _is_quiet(days, sum(each.misses for each in own), requests):
            yield Stopped(cause, owned, days[0], days[-1], sum(each.usd for each in own))


def _is_quiet(days: Sequence[date], misses: int, requests: Counter[date]) -> bool:
    """Whether a cause has been absent for so long that it has ended. `days` are those with a miss.

    A fault may come in bursts. So the calls since the last miss must span several days, far
    outnumber those of any earlier lull, and be enough for several misses at the old rate.
    """
    in_order = sorted(requests)
    places = {day: place for place, day in enumerate(in_order)}

    def requests_in(start: int, end: int | None) -> int:
        return sum(requests[day] for day in in_order[start:end])

    first, last = places[days[0]], places[days[-1]]
    lull = max((requests_in(places[a] + 1, places[b]) for a, b in pairwise(days)), default=0)
    quiet = requests_in(last + 1, None)
    expected_misses = quiet * misses / max(1, requests_in(first, last + 1))
    return (
        len(in_order) - last > _LEAST_QUIET_DAYS
        and quiet > _QUIET_RATIO * lull
        and min(misses, expected_misses) >= _LEAST_MISSES
    )
