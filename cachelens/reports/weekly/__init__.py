"""Everything that `cachelens weekly` reports."""

from datetime import date, datetime
from itertools import groupby
from math import fsum

from msgspec import Struct

from cachelens.core.period import ONE_DAY, Period, monday_of, parse_week, week_name
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.comparison import Baseline, Comparison, compare, covered_days, logged_days

_WEEK = 7 * ONE_DAY


class Week(Struct):
    week: str
    since: date
    requests: int
    cost_usd: float | None
    waste_usd: float
    is_partial: bool  # the logs cover only some of its days


class Weekly(Comparison, kw_only=True):
    week: str
    trend: list[Week]


def weekly(calls: Calls, week: str | None) -> Weekly:
    """With no `week`, takes the last ISO week with calls that the logs cover to its Sunday."""
    zone = calls.period.zone
    first, last = logged_days(calls)
    # Logs that are in use cover all of last week, even if nobody worked on its last days.
    this_monday = monday_of(datetime.now(zone).date())
    logged = first, max(last, this_monday - ONE_DAY) if last >= this_monday - _WEEK else last
    trend = _trend(calls, logged)
    if week:
        monday = parse_week(week, zone)
    else:
        ended = (each.since for each in trend if each.since + 6 * ONE_DAY <= logged[1])
        monday = max((day for day in ended if day < this_monday), default=monday_of(last))
    period = Period(zone, monday, monday + 6 * ONE_DAY)
    baseline = Baseline(Period(zone, monday - _WEEK, monday - ONE_DAY), scale=1)
    return Weekly(week=week_name(monday), trend=trend, **compare(calls, period, baseline, logged))


def _trend(calls: Calls, logged: tuple[date, date]) -> list[Week]:
    weeks = []
    for monday, grouped in groupby(spend.days(calls.at_any_time()), lambda day: monday_of(day.day)):
        days = list(grouped)
        costs = [day.cost_usd for day in days if day.cost_usd is not None]
        weeks.append(
            Week(
                week_name(monday),
                monday,
                sum(day.requests for day in days),
                fsum(costs) if costs else None,
                fsum(day.waste_usd for day in days),
                covered_days(calls, monday, monday + 6 * ONE_DAY, logged) < 7,
            )
        )
    return weeks
