"""Silence means that all is well, so alerts must say where they cannot see."""

from collections.abc import Iterator
from datetime import date

from cachelens.core.period import ONE_DAY, Period, each_day
from cachelens.core.units import plural
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.intake import hidden_logs
from cachelens.sections.intake.silence import silences
from cachelens.sections.intake.wording import gaps

_WEEK = 7 * ONE_DAY
_HABIT_WEEKS = 4


def blind_spots(calls: Calls, judged: date, last_whole: date) -> Iterator[str]:
    yield from _staleness(calls, judged, last_whole)
    checked = calls.during(Period(calls.period.zone, last_whole, judged))
    yield from (whose for _, whose in gaps(silences(checked)))
    if unread := hidden_logs(calls):
        yield f"{plural(len(unread), 'log')} could not be read."
    totals = spend.totals(checked)
    if totals.requests and not totals.is_priced:
        yield f"No call from {last_whole} on has a price. Give --model or --prices."


def _staleness(calls: Calls, judged: date, last_whole: date) -> Iterator[str]:
    """A silent day is let pass if that day of the week has been silent lately.

    It looks at everyone's calls: one team may well rest while the logs go on.
    """
    rows = calls.db.tuples("SELECT DISTINCT day FROM results.calls WHERE day NOTNULL")
    logged = {day for (day,) in rows}
    first = min(logged)
    if judged < first:
        yield f"The logs begin on {first}, after {judged}."
        return
    last = max(day for day in logged if day <= judged)

    def is_expected(day: date) -> bool:
        before = (day - weeks * _WEEK for weeks in range(1, _HABIT_WEEKS + 1))
        return all(each in logged for each in before if each >= first)

    silent = each_day(last + ONE_DAY, last_whole)
    if last_whole - last >= _WEEK or any(map(is_expected, silent)):
        yield (
            f"The logs have no call from {last + ONE_DAY} to {judged}. See whether they still "
            f"arrive, or check their last day with --until {last}."
        )
