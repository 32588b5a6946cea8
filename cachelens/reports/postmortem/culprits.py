"""The smallest set of sessions, keys, projects, users or teams that explains a change in cost."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import copysign

from msgspec import Struct

from cachelens.core.units import share
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.comparison import Baseline, Comparison
from cachelens.sections.sessions import SessionTotal, costliest_sessions

MAX_CULPRITS = 3
EXPLAINED_SHARE = 0.75  # of the change
_MIN_CHANGE_SHARE = 0.1  # of the baseline: any one session would explain less
_DIMENSIONS = ("api_key", "project", "user", "team")  # of equally small sets, the first is named


class Culprit(Struct):
    name: str
    change_usd: float
    session: SessionTotal | None = None


class Culprits(Struct):
    dimension: str
    members: list[Culprit]
    change_usd: float


def culprits(report: Comparison, calls: Calls, baseline: Baseline) -> Culprits | None:
    """None if the change is small, or spread widely."""
    if not report.change_usd or abs(report.change_share or 0) < _MIN_CHANGE_SHARE:
        return None
    ranked = {"session": list(_sessions(report, calls, baseline))}
    for dimension in _DIMENSIONS:
        groups = report.groups[dimension]
        named = [Culprit(each.name, each.change_usd or 0) for each in groups if each.name]
        # To name all that there are explains nothing.
        ranked[dimension] = _by_effect(named, report.change_usd)[: len(groups) - 1]
    found = (_enough(*each, report.change_usd) for each in ranked.items())
    return min(filter(None, found), key=lambda each: len(each.members), default=None)


def _sessions(report: Comparison, calls: Calls, baseline: Baseline) -> Iterator[Culprit]:
    """Each counts with what it cost above the other side's mean session."""
    before = baseline.of(calls)
    if (report.change_usd or 0) > 0:
        sessions, others, sign = report.sessions, before, 1.0
    elif baseline.scale == 1 and not baseline.usual_days:
        sessions, others, sign = costliest_sessions(before), calls, -1.0
    else:
        return  # a scaled baseline has no sessions of its own
    query = "SELECT usd_sum(cost_usd) FROM $selected WHERE NOT is_independent"
    mean_usd = share(others.value(query), spend.totals(others).sessions) or 0
    for each in sessions:
        yield Culprit(each.session_id, sign * ((each.cost_usd or 0) - mean_usd), each)


def _by_effect(members: Sequence[Culprit], change_usd: float) -> list[Culprit]:
    return sorted(members, key=lambda each: -each.change_usd * copysign(1, change_usd))


def _enough(dimension: str, ranked: Sequence[Culprit], change_usd: float) -> Culprits | None:
    sums = accumulate(each.change_usd for each in ranked[:MAX_CULPRITS])
    for size, usd in enumerate(sums, 1):
        if usd / change_usd >= EXPLAINED_SHARE:
            return Culprits(dimension, list(ranked[:size]), usd)
    return None
