"""Who had an unusual day: all calls together, or a team or project among them."""

from collections.abc import Mapping, Sequence
from datetime import date

from cachelens.reports.alerts.series import Series
from cachelens.reports.alerts.unusual import Finding, find_unusual, limit_score
from cachelens.reports.postmortem.culprits import EXPLAINED_SHARE


def findings(
    whole: Series, parts: Mapping[str, Series], days: Sequence[date], min_usd: float
) -> list[tuple[str | None, Finding]]:
    """The costliest first, each for the last of `days` that is unusual. The whole has no name."""
    score = limit_score(1 + len(parts))

    def latest(series: Series) -> Finding | None:
        found = (find_unusual(series, day, score, min_usd) for day in reversed(days))
        return next(filter(None, found), None)

    named: list[tuple[str | None, Finding]] = [
        (name, found) for name, series in parts.items() if (found := latest(series))
    ]
    overall = latest(whole)
    if overall and sum(found.usd for _, found in named) < EXPLAINED_SHARE * overall.usd:
        named.append((None, overall))
    return sorted(named, key=lambda each: -each[1].usd)
