"""Estimates how many percentage points of a limit's window its logged calls used.

No provider says how tokens count against a limit, so the rise between readings is split among the
calls by their cost. If cached tokens count for less than their price, misses took more.

The account may also be in use elsewhere. So a rise across a long pause goes to the logged calls
only as far as their cost explains it, at the rate seen during steady work in that window. Readings
come in whole points.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import fsum
from typing import NamedTuple

from cachelens.sections.limits.windows import Window

_PAUSE_SECONDS = 900  # in a longer one, the account may have been used elsewhere
_OPENING_SECONDS = 3600  # a window may be dated back to the full hour
_ROUNDING_POINTS = 1


class _Step(NamedTuple):
    """From one reading to the next."""

    points: float
    weight: float  # of its calls
    is_steady: bool


def points_per_weight(window: Window, weights: Sequence[float]) -> list[float]:
    """For each of the window's uses. Those after its last reading are in no reading, and get 0."""
    times = [use.started_at for use in window.uses]
    counted = bisect_right(times, max(each.seen_at for each in window.readings))
    steps = list(_steps(window, times, weights))
    steady = [step for step in steps if step.is_steady]
    if steady_weight := fsum(step.weight for step in steady):
        rate = (fsum(step.points for step in steady) + _ROUNDING_POINTS) / steady_weight
        points = fsum(
            step.points if step.is_steady else min(step.points, rate * step.weight)
            for step in steps
        )
    else:
        is_opened_here = times[0] - window.opens_at <= _OPENING_SECONDS
        points = fsum(step.points for step in steps[not is_opened_here :] if step.weight)
    whole = fsum(weights[:counted])
    return [points / whole if whole and n < counted else 0 for n in range(len(times))]


def _steps(window: Window, times: list[float], weights: Sequence[float]) -> Iterator[_Step]:
    level, since, first = 0.0, window.opens_at, 0
    for reading in sorted(window.readings, key=lambda each: each.seen_at):
        last = bisect_right(times, reading.seen_at)
        moments = since, *times[first:last], reading.seen_at
        is_steady = all(later - earlier <= _PAUSE_SECONDS for earlier, later in pairwise(moments))
        # An idle session goes on reporting what it last heard.
        used = max(level, reading.used_percent or 0)
        yield _Step(used - level, fsum(weights[first:last]), is_steady)
        level, since, first = used, reading.seen_at, last
