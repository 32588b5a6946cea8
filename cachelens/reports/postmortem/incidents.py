"""Finds the most unusual stretch of days.

A stretch is a run of days that all lie over `_EDGE_SCORE` deviations above a usual day, with one
over `PEAK_SCORE`. The deviation comes from the working days' median absolute deviation, so that an
earlier incident does not hide a later one. The stretch with the largest excess is reported.
"""

from collections.abc import Collection, Iterator
from datetime import date
from math import fsum

from msgspec import Struct

from cachelens.core.period import ONE_DAY
from cachelens.sections.comparison.usual_day import (
    MIN_ACTIVE_DAYS,
    MIN_DEVIATION_SHARE,
    PEAK_SCORE,
    Costs,
    UsualDay,
    median_deviation,
    usual_among,
    usual_before,
)

_EDGE_SCORE = 2.0


class Search(Struct):
    """Without a stretch, its figures are those of the day after the logs."""

    active_days: int
    median_day_usd: float = 0
    limit_usd: float = 0  # a day above this is unusual
    since: date | None = None
    until: date | None = None


def find_incident(costs: Costs) -> tuple[Search, UsualDay | None]:
    """Returns the usual day too, so that the report sets the stretch against the same one."""
    if len(costs) < MIN_ACTIVE_DAYS:
        return Search(len(costs)), None

    def excess_usd(found: tuple[list[date], UsualDay]) -> float:
        return fsum(costs[day] - found[1].cost_usd for day in found[0])

    days, usual = max(_stretches(costs), key=excess_usd, default=([], None))
    usual = usual or usual_before(max(costs) + ONE_DAY, costs)
    assert usual
    edges = (days[0], days[-1]) if days else ()
    return Search(len(costs), usual.cost_usd, _limit_usd(usual, PEAK_SCORE), *edges), usual


def _stretches(costs: Costs) -> Iterator[tuple[list[date], UsualDay]]:
    early_days, passed = sorted(costs)[:MIN_ACTIVE_DAYS], date.min

    def usual_for(days: Collection[date]) -> UsualDay | None:
        if min(days) in early_days:  # too few lie before it, so the later ones count too
            return usual_among({day: usd for day, usd in costs.items() if day not in days})
        return usual_before(min(days), costs)

    for first in sorted(costs):
        if first > passed and (usual := usual_for([first])):
            days: list[date] = []
            edge_usd = _limit_usd(usual, _EDGE_SCORE)
            while costs.get(day := first + len(days) * ONE_DAY, 0) > edge_usd:
                days.append(day)
            usual = usual_for(days) if days else None
            if usual and max(costs[day] for day in days) > _limit_usd(usual, PEAK_SCORE):
                passed = days[-1]
                yield days, usual


def _limit_usd(usual: UsualDay, score: float) -> float:
    deviation = median_deviation(usual.costs.values())
    return usual.cost_usd + score * max(deviation, MIN_DEVIATION_SHARE * usual.cost_usd)
