"""What a period is set against."""

from collections.abc import Sequence
from datetime import date
from math import fsum
from statistics import median

from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.reports.postmortem.incidents import MIN_ACTIVE_DAYS
from cachelens.sections.comparison import Baseline
from cachelens.sections.spend import Day

_WEEK_DAYS = 7
_LOOK_BACK = 28 * ONE_DAY


def baseline_for(since: date, until: date, given: Period, days: Sequence[Day]) -> Baseline:
    """A few days are set against usual ones: those just before may have been unusual too."""
    period = Period(given.zone, since, until)
    if period.days < _WEEK_DAYS and not (given.since or given.until):
        active = sorted(_costs(days, date.min, since - ONE_DAY))
        # Two or three days are too few to tell what is usual, so it then looks further back.
        first = min([since - _LOOK_BACK, *active[-MIN_ACTIVE_DAYS:]])
        if costs := _costs(days, first, since - ONE_DAY):
            earlier = Period(given.zone, first, since - ONE_DAY)
            return _usual(earlier, costs, active_days=len(_costs(days, since, until)) or 1)
    baseline = _equally_long(since, until, given)
    return Baseline(baseline, period.days / baseline.days)


def _costs(days: Sequence[Day], since: date, until: date) -> dict[date, float]:
    return {
        each.day: each.cost_usd for each in days if each.cost_usd and since <= each.day <= until
    }


def _usual(earlier: Period, costs: dict[date, float], active_days: int) -> Baseline:
    """The middle half of the days, scaled to the median one."""
    ranked, trimmed = sorted(costs, key=lambda day: costs[day]), (len(costs) + 1) // 4
    middle = ranked[trimmed : len(ranked) - trimmed]
    scale = active_days * median(costs.values()) / fsum(costs[day] for day in middle)
    return Baseline(earlier, scale, tuple(sorted(middle)))


def _equally_long(since: date, until: date, given: Period) -> Period:
    """Whatever is not given is that of the equally long period before."""
    length = until - since
    if given.since and given.since > until:
        last = given.until or given.since + length
    else:
        last = given.until or since - ONE_DAY
    first = given.since or last - length
    if first <= until and max(first, last) >= since:
        raise UsageError(f"the baseline overlaps the period, which is {since} to {until}")
    return Period(given.zone, first, last)
