"""A month's spending against a budget, and where it is heading."""

from calendar import monthrange
from collections.abc import Mapping
from datetime import date
from itertools import accumulate
from math import fsum, sqrt
from statistics import fmean

from msgspec import Struct

from cachelens.core.period import ONE_DAY, is_weekend
from cachelens.reports.alerts.series import Series, widened
from cachelens.reports.commands import Evidence

PACE_DAYS = 14
MIN_PACE_DAYS = 7
_MARGIN_SCORE = 2.5  # it is checked every day, so the usual 2 would be passed by chance


class Budget(Struct, kw_only=True):
    owners: dict[str, str]
    budget_usd: float
    day: date  # the last that is counted
    spent_usd: float
    passed_on: date | None = None
    # Estimates. None with under a week of logs.
    projected_usd: float | None = None
    margin_usd: float | None = None
    projected_to_pass_on: date | None = None
    is_tripped: bool = False
    # Only of those that are shown.
    cause: str | None = None  # of the most waste
    cause_usd: float | None = None
    unpriced_requests: int | None = None
    evidence: Evidence | None = None


def budget_status(
    owners: dict[str, str], budget_usd: float, series: Series, day: date, is_over: bool
) -> Budget:
    """Of the month of `day`, up to that day. `is_over` tells whether the day has ended."""
    month = [day.replace(day=n + 1) for n in range(monthrange(day.year, day.month)[1])]
    spent = {each: _usd(series, each) for each in month if each <= day}
    status = Budget(owners=owners, budget_usd=budget_usd, day=day, spent_usd=fsum(spent.values()))
    status.passed_on = _passing_day(spent, budget_usd)
    status.is_tripped = bool(status.passed_on)
    last_whole = day if is_over else day - ONE_DAY
    recent = (last_whole - n * ONE_DAY for n in range(PACE_DAYS))
    first = min(series, default=date.min)
    pace = {each: _usd(series, each) for each in recent if each >= first}
    if len(pace) >= MIN_PACE_DAYS:
        expected, margin_usd = _expected(pace, [each for each in month if each > last_whole])
        course = {each: max(spent.get(each, 0), expected.get(each, 0)) for each in month}
        status.projected_usd, status.margin_usd = fsum(course.values()), margin_usd
        if not status.passed_on:
            status.projected_to_pass_on = _passing_day(course, budget_usd)
            status.is_tripped = bool(status.projected_to_pass_on) and (
                status.projected_usd - margin_usd > budget_usd
            )
    return status


def _usd(series: Series, day: date) -> float:
    return series[day].cost_usd if day in series else 0


def _passing_day(costs: Mapping[date, float], budget_usd: float) -> date | None:
    sums = zip(costs, accumulate(costs.values()), strict=True)
    return next((day for day, usd in sums if round(usd - budget_usd, 6) > 0), None)


def _expected(pace: Mapping[date, float], coming: list[date]) -> tuple[dict[date, float], float]:
    """Each coming day at the mean of its kind, and by how much their sum may be off.

    One wild day raises the margin by more than the sum, so it is not taken for a new pace.
    """
    expected: dict[date, float] = {}
    variance = 0.0
    for kind in (False, True):
        costs = [usd for day, usd in pace.items() if is_weekend(day) == kind]
        days, mean_usd = [day for day in coming if is_weekend(day) == kind], fmean(costs)
        expected |= dict.fromkeys(days, mean_usd)
        daily = fsum((usd - mean_usd) ** 2 for usd in costs) / (len(costs) - 1)
        variance += daily * (len(days) + len(days) ** 2 / len(costs))  # of the days, and the mean
    return expected, widened(_MARGIN_SCORE, len(pace) - 2) * sqrt(variance)
