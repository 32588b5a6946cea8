"""Finds the most unusual stretch of days. The method is in docs/costs.md."""

from collections.abc import Collection, Sequence
from datetime import date
from statistics import median

from msgspec import Struct

from cachelens.core.period import ONE_DAY
from cachelens.sections.spend import Day

MIN_ACTIVE_DAYS = 5
_MAD_TO_DEVIATION = 1.4826  # for normally distributed costs
_MIN_DEVIATION_SHARE = 0.15  # of the median: steady logs must not make a ripple an incident
PEAK_SCORE = 3.5  # the usual limit for a modified z-score (Iglewicz and Hoaglin, 1993)
_EDGE_SCORE = 2.0
LEAST_UNUSUAL_RATIO = 1 + PEAK_SCORE * _MIN_DEVIATION_SHARE


class Search(Struct):
    active_days: int
    median_day_usd: float
    limit_usd: float  # a day above this is unusual
    since: date | None = None
    until: date | None = None


def median_deviation(values: Collection[float]) -> float:
    """A standard deviation that a few wild values do not move."""
    centre = median(values)
    return _MAD_TO_DEVIATION * median(abs(each - centre) for each in values)


def find_incident(days: Sequence[Day]) -> Search:
    """Days with no calls are left out of what is normal, or any working day would stand out."""
    costs = {day.day: day.cost_usd for day in days if day.cost_usd}
    usual = median(costs.values()) if costs else 0
    deviation = max(median_deviation(costs.values()) if costs else 0, _MIN_DEVIATION_SHARE * usual)
    search = Search(len(costs), usual, usual + PEAK_SCORE * deviation)
    stretches: list[list[date]] = []
    for day, cost in costs.items():
        if cost > usual + _EDGE_SCORE * deviation:
            if stretches and stretches[-1][-1] == day - ONE_DAY:
                stretches[-1].append(day)
            else:
                stretches.append([day])
    unusual = [each for each in stretches if max(costs[day] for day in each) > search.limit_usd]
    if unusual and len(costs) >= MIN_ACTIVE_DAYS:
        worst = max(unusual, key=lambda each: sum(costs[day] - usual for day in each))
        search.since, search.until = worst[0], worst[-1]
    return search
