"""Finds who usually reports, and has gone silent. Without them, a total is too low."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from math import fsum, prod
from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from cachelens.clients import client_name, local_agents
from cachelens.core.database import sql
from cachelens.core.period import ONE_DAY, Period, each_day, is_weekend
from cachelens.results.calls import Calls, once
from cachelens.sections.intake import intake

_HABIT = 28 * ONE_DAY  # a habit shows in this time, and one who is silent for longer has left
_LEAST_HABIT_DAYS = 5  # with a call: less than a working week is only a try
_MOST_CHANCE = 0.01  # that their habit alone leaves so many days empty
_LEAST_MISSED_DAYS = 0.5  # that they would have worked, after their last export
_HALF_DAY_SECONDS = 12 * 3600  # an export that is made in the morning lacks that day's work
_POOLING_FORMATS = {"agent-telemetry", "otel-spans", "litellm-spans", "cachelens-export", "joined"}

Kind = Literal["person", "export", "source"]


class Silence(Struct):
    kind: Kind
    name: str
    # An export is "stale", or shows that its maker is "away". With none, the cause is not known.
    state: Literal["stale", "away", "silent"]
    last_day: date  # with a call
    exported_on: date | None
    usual_usd: float  # an estimate of what the silent days of the period would have cost


class _Day(Struct, gc=False):
    source: str
    person: str | None
    export: str | None
    complete_until: float | None
    day: date
    cost_usd: float
    anyones_last_day: date


@once
def silences(calls: Calls) -> list[Silence]:
    """The largest first."""
    formats = intake(calls).formats.keys()
    # This machine's own folders are never behind, and one log cannot lag behind itself.
    if calls.agent_folders is not None or not (len(formats) > 1 or formats & _POOLING_FORMATS):
        return []
    rows = calls.rows(_Day, sql("sections/intake/reported_days"), local_agents=[*local_agents()])
    reporters = _reporters([each for each in rows if each.source not in calls.own_logs])
    found = {
        key: silence
        for key, own in reporters.items()
        if (silence := _silence(*key, own, calls.period))
    }
    named = (
        silence
        for key, silence in found.items()
        # Where a whole source is silent, so are all its users.
        if key[0] != "person" or not all(("source", e.source) in found for e in reporters[key])
    )
    return sorted(named, key=lambda each: (-each.usual_usd, each.name))


def _reporters(rows: Sequence[_Day]) -> dict[tuple[Kind, str], list[_Day]]:
    found: dict[tuple[Kind, str], list[_Day]] = defaultdict(list)
    for each in rows:
        if each.person:
            found["person", each.person].append(each)
        elif each.export:
            found["export", each.export].append(each)
        if not each.export:
            found["source", each.source].append(each)
    # An export that names no one may be one of a series, each of which goes on from the last.
    exports = {key: [each.day for each in own] for key, own in found.items() if key[0] == "export"}
    starts = Counter(min(days) for days in exports.values())
    for key, days in exports.items():
        later_starts = sum(starts[day] for day in each_day(max(days), max(days) + 7 * ONE_DAY))
        own_starts = int(min(days) == max(days))
        if later_starts > own_starts:
            del found[key]
    return found


def _silence(kind: Kind, name: str, own: Sequence[_Day], period: Period) -> Silence | None:
    last_day, anyones_last_day = max(each.day for each in own), own[0].anyones_last_day
    end = min(period.until or anyones_last_day, datetime.now(period.zone).date() - ONE_DAY)
    if not (period.since or end) - _HABIT <= last_day < end:
        return None
    habit, exported_on = _Habit(own, last_day), None
    silent = list(each_day(last_day + ONE_DAY, min(end, anyones_last_day)))
    state: Literal["stale", "away", "silent"] = "silent"
    # An export says nothing of calls that have come by another way since.
    if until := max((e.complete_until or 0 for e in own if e.day == last_day), default=0):
        until = max(until, *(each.complete_until or 0 for each in own))
        exported_on = datetime.fromtimestamp(until - 1, period.zone).date()
        first_lacking = datetime.fromtimestamp(until + _HALF_DAY_SECONDS, period.zone).date()
        lacking = list(each_day(max(first_lacking, last_day + ONE_DAY), end))
        is_stale = fsum(map(habit.chance, lacking)) >= _LEAST_MISSED_DAYS
        state, silent = ("stale", lacking) if is_stale else ("away", silent)
    if state != "stale" and not habit.is_broken_by(silent):
        return None
    usual_usd = fsum(habit.usual_usd(day) for day in silent if day >= (period.since or day))
    shown = {"person": name, "export": PurePath(name).name, "source": client_name(name)}[kind]
    return Silence(kind, shown, state, last_day, exported_on, usual_usd)


class _Habit:
    """How someone worked in the weeks up to their last call, on workdays and at weekends."""

    def __init__(self, own: Sequence[_Day], last_day: date) -> None:
        since = max(min(each.day for each in own), last_day - _HABIT + ONE_DAY)
        recent = [each for each in own if each.day >= since]
        self._days = Counter(map(is_weekend, each_day(since, last_day)))
        self._active_days = Counter(map(is_weekend, {each.day for each in recent}))
        self._usd = {
            kind: fsum(each.cost_usd for each in recent if is_weekend(each.day) == kind)
            for kind in (False, True)
        }

    def chance(self, day: date) -> float:
        """Of a call on such a day. It is never certain, and less so after few days."""
        return self._active_days[is_weekend(day)] / (self._days[is_weekend(day)] + 1)

    def is_broken_by(self, silent: Sequence[date]) -> bool:
        is_habit = self._active_days.total() >= _LEAST_HABIT_DAYS
        return is_habit and prod(1 - self.chance(day) for day in silent) <= _MOST_CHANCE

    def usual_usd(self, day: date) -> float:
        return self._usd[is_weekend(day)] / max(1, self._days[is_weekend(day)])
