"""What a period is set against."""

from collections.abc import Sequence
from datetime import date
from math import fsum

from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.sections.comparison import Baseline
from cachelens.sections.comparison.usual_day import Costs, UsualDay, usual_before
from cachelens.sections.spend import Day

_WEEK_DAYS = 7


def daily_costs(days: Sequence[Day]) -> Costs:
    return {each.day: each.cost_usd for each in days if each.cost_usd}


def baseline_for(
    since: date, until: date, given: Period, costs: Costs, usual: UsualDay | None = None
) -> Baseline:
    """A few days are set against usual ones: those just before may have been unusual too."""
    period, usual = Period(given.zone, since, until), usual or usual_before(since, costs)
    if usual and period.days < _WEEK_DAYS and not given.is_bounded:
        # The middle half of the days give the makeup, scaled to the median one.
        ranked = sorted(usual.costs, key=usual.costs.__getitem__)
        trimmed = (len(ranked) + 1) // 4
        middle = sorted(ranked[trimmed : len(ranked) - trimmed])
        active_days = sum(since <= day <= until for day in costs) or 1
        scale = active_days * usual.cost_usd / fsum(costs[day] for day in middle)
        return Baseline(Period(given.zone, usual.since, usual.until), scale, tuple(middle))
    baseline = _equally_long(since, until, given)
    return Baseline(baseline, period.days / baseline.days)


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
