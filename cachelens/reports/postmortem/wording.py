"""Sentences about an unexpected cost."""

from cachelens.core.units import duration, percent, plural, usd
from cachelens.diagnosis.causes import CAUSES
from cachelens.render.labels import local_time
from cachelens.reports.postmortem import Circumstance, Postmortem
from cachelens.reports.postmortem.incidents import MIN_ACTIVE_DAYS, Search
from cachelens.sections.actions.wording import with_plan
from cachelens.sections.comparison import Comparison, GroupChange
from cachelens.sections.comparison.wording import headline, span

_CIRCUMSTANCES = {
    "client_version": "Client version",
    "model": "Model",
    "provider": "Provider",
    "deployment": "Deployment",
    "policy": "Policy",
    "speed": "Speed",
}


def incident_headline(report: Comparison) -> str:
    return with_plan(headline(report, span(report.period), span(report.baseline)), report)


def search_note(search: Search) -> str:
    if search.active_days < MIN_ACTIVE_DAYS:
        return (
            f"The logs have {plural(search.active_days, 'day')} with a cost, and it takes "
            f"{MIN_ACTIVE_DAYS} to tell what is unusual. Give --since and --until."
        )
    rule = f"a day with calls usually costs {usd(search.median_day_usd)}"
    if search.since:
        return (
            f"No dates were given, so this is the most unusual stretch in the logs: {rule}, and "
            f"one over {usd(search.limit_usd)} stands out."
        )
    return f"No day stands out: {rule}, and none cost over {usd(search.limit_usd)}."


def circumstance(change: Circumstance, timezone: str) -> str:
    if change.circumstance == "cause":
        name = f"Cache misses ({CAUSES[change.value].title.lower()})"
    elif change.circumstance == "ttl_seconds":
        name = f"A cache lifetime of {duration(int(change.value))}"
    else:
        name = f"{_CIRCUMSTANCES[change.circumstance]} {change.value}"
    before = percent(change.baseline_share) if change.baseline_share else "none"
    return (
        f"{name}, from {local_time(change.first_at, timezone)}: {percent(change.share)} of the "
        f"cost, against {before} before."
    )


def onset(report: Postmortem) -> str:
    return f"The rise began at {local_time(report.began_at, report.timezone)} ({report.timezone})."


def risers(report: Comparison, dimension: str) -> list[GroupChange]:
    """Nothing where the rise lies with calls that do not name the dimension."""
    groups = sorted(report.groups[dimension], key=lambda group: -(group.change_usd or 0))
    rising = [group for group in groups if (group.change_usd or 0) >= 0.00005]
    return rising[:4] if rising and rising[0].name else []
