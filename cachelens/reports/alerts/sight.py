"""Silence means that all is well, so alerts must fail where they cannot see."""

from datetime import date

from cachelens.core.errors import CachelensError
from cachelens.core.period import ONE_DAY
from cachelens.results.calls import Calls

_WEEK = 7 * ONE_DAY
_HABIT_WEEKS = 4


def check_freshness(calls: Calls, judged: date, last_whole: date) -> None:
    """A silent day is let pass if that day of the week has been silent lately.

    It looks at everyone's calls: one team may well rest while the logs go on.
    """
    rows = calls.db.tuples("SELECT DISTINCT day FROM results.calls WHERE day NOTNULL")
    logged = {day for (day,) in rows}
    first = min(logged)
    if judged < first:
        raise CachelensError(f"nothing was checked: the logs begin on {first}, after {judged}")
    last = max(day for day in logged if day <= judged)

    def is_expected(day: date) -> bool:
        before = (day - weeks * _WEEK for weeks in range(1, _HABIT_WEEKS + 1))
        return all(each in logged for each in before if each >= first)

    silent = (last + n * ONE_DAY for n in range(1, (last_whole - last).days + 1))
    if last_whole - last >= _WEEK or any(map(is_expected, silent)):
        raise CachelensError(
            f"nothing was checked: the logs have no call from {last + ONE_DAY} to {judged}. See "
            f"whether they still arrive, or check their last day with --until {last}"
        )
