"""Why a stretch of days was unusual, in the figures that `postmortem` gives for it."""

from datetime import date
from math import fsum

from msgspec import Struct

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.period import Period
from cachelens.reports.alerts.unusual import Finding
from cachelens.reports.postmortem.baselines import baseline_for, daily_costs
from cachelens.reports.postmortem.culprits import EXPLAINED_SHARE
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.comparison.drivers import Driver, drivers
from cachelens.sections.comparison.factors import sums
from cachelens.sections.comparison.usual_day import Costs

_MIN_CAUSE_SHARE = 0.33  # of what a lower hit rate cost


class Reason(Struct):
    cost_usd: float  # of the whole stretch
    baseline_usd: float
    usual_days: int | None  # that the baseline stands for; None for the equally long stretch before
    driver: Driver | None  # None if the hit rate fell, and no cause of misses explains it
    culprit: dict[str, str]  # the one team or key with most of the rise, if there is one


def reason(during: Calls, found: Finding) -> Reason:
    """`during` are the calls of the unusual days."""
    since, until = found.excess.since, found.day.day
    days = daily_costs(spend.days(during.at_any_time()))
    baseline = baseline_for(since, until, Period(during.period.zone), days)
    before = baseline.of(during)
    costs = _costs(days, since, until, None)
    old = _costs(days, baseline.period.since, baseline.period.until, baseline.usual_days)
    cost_usd, baseline_usd = fsum(costs), fsum(old) * baseline.scale
    moved = [each for each in drivers(sums(before), sums(during), baseline.scale) if each.usd > 0]
    if not found.cost:
        least_usd = _MIN_CAUSE_SHARE * found.usd
        moved = [each for each in moved if each.driver in CAUSES and each.usd >= least_usd]
    return Reason(
        cost_usd,
        baseline_usd,
        len(costs) if baseline.usual_days else None,
        max(moved, key=lambda each: each.usd, default=None),
        _culprit(during, before, baseline.scale, cost_usd - baseline_usd) if found.cost else {},
    )


def _costs(
    days: Costs, since: date | None, until: date | None, only: tuple[date, ...] | None
) -> list[float]:
    assert since and until
    return [usd for day, usd in days.items() if since <= day <= until and (not only or day in only)]


def _culprit(during: Calls, before: Calls, scale: float, rise_usd: float) -> dict[str, str]:
    columns: tuple[spend.Dimension, ...] = ("team", "api_key")
    for column in columns:
        if column in during.owners or rise_usd <= 0:
            continue
        old = {each.name: (each.cost_usd or 0) * scale for each in spend.groups(before, column)}
        new = {each.name: each.cost_usd or 0 for each in spend.groups(during, column)}
        name = max(new, key=lambda each: new[each] - old.get(each, 0))
        is_one_of_several = len(old | new) > 1
        if (
            name
            and is_one_of_several
            and new[name] - old.get(name, 0) >= EXPLAINED_SHARE * rise_usd
        ):
            return {column: name}
    return {}
