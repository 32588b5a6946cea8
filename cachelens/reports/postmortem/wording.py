"""Sentences about an unexpected cost."""

from collections.abc import Iterator
from typing import NamedTuple

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import LEAST_SHOWN_USD, count, duration, percent, plural, usd
from cachelens.render.labels import local_time, owner_noun
from cachelens.reports.postmortem import Circumstance, Postmortem
from cachelens.reports.postmortem.incidents import Search
from cachelens.sections.actions.wording import with_plan
from cachelens.sections.comparison import Comparison, GroupChange
from cachelens.sections.comparison.usual_day import MIN_ACTIVE_DAYS
from cachelens.sections.comparison.wording import headline, main_reason, span
from cachelens.sections.sessions.wording import session_name

_CIRCUMSTANCES = {
    "client_version": "Client version",
    "model": "Model",
    "provider": "Provider",
    "deployment": "Deployment",
    "policy": "Policy",
    "speed": "Speed",
}


class Words(NamedTuple):
    """A piece of a sentence. With a kind, it names something that has a view in the page."""

    text: str
    kind: str = ""
    name: str = ""


def incident_headline(report: Postmortem) -> str:
    return "".join(each.text for each in headline_pieces(report))


def headline_pieces(report: Postmortem) -> list[Words]:
    baseline = span(report.baseline)
    if report.baseline.usual_days:
        baseline = f"{report.active_days} usual days" if report.active_days > 1 else "a usual day"
    spent, who = headline(report, span(report.period), baseline), list(_who(report))
    ended = {each.cause for each in report.ended}
    is_over = any(each.driver in ended for each in report.drivers[:1])
    is_sessions = report.culprits and report.culprits.dimension == "session"
    rest = with_plan(report, "" if is_sessions else main_reason(report), "It has ended." * is_over)
    return [Words(spent.removesuffix(".") if who else spent), *who, Words(rest and f" {rest}")]


def _who(report: Postmortem) -> Iterator[Words]:
    found, change_usd = report.culprits, report.change_usd
    if not found or not change_usd:
        return
    is_one, has_risen = len(found.members) == 1, change_usd > 0
    sessions = [each.session for each in found.members if each.session]
    whose = "the baseline's " * bool(sessions and not has_risen)
    yield Words(f", and {whose}{owner_noun(found.dimension)}{'s' * (not is_one)} ")
    for number, each in enumerate(found.members, 1):
        text = session_name(each.session, quotes_title=True) if each.session else each.name
        yield Words(text, found.dimension, each.name)
        yield Words({0: " ", 1: " and "}.get(len(found.members) - number, ", "))
    amount = "all" if found.change_usd / change_usd >= 0.995 else usd(abs(found.change_usd))
    yield Words(f"explain{'s' * is_one} {amount} of the {'rise' if has_risen else 'fall'}")
    if sessions:
        largest = max(each.largest_prompt_tokens or 0 for each in sessions)
        yield Words(
            f": {plural(sum(each.requests for each in sessions), 'call')} whose context reached "
            f"{count(largest)} tokens, for {usd(sum(each.cost_usd or 0 for each in sessions))}"
        )
    yield Words(".")


def search_note(search: Search) -> str:
    if search.active_days < MIN_ACTIVE_DAYS:
        return (
            f"The logs have {plural(search.active_days, 'day')} with a cost, and it takes "
            f"{MIN_ACTIVE_DAYS} to tell what is unusual. Give --since and --until."
        )
    if search.since:
        return (
            "No dates were given, so this is the most unusual stretch in the logs. A day over "
            f"{usd(search.limit_usd)} stands out from a usual one of {usd(search.median_day_usd)}."
        )
    return (
        "No day stands out from those before it. A usual day now costs "
        f"{usd(search.median_day_usd)}, and one over {usd(search.limit_usd)} would."
    )


def circumstance(change: Circumstance, timezone: str) -> str:
    if change.circumstance == "cause":
        name = f"Cache misses ({CAUSES[change.value].title.lower()})"
    elif change.circumstance == "ttl_seconds":
        name = f"A cache lifetime of {duration(int(change.value))}"
    else:
        name = f"{_CIRCUMSTANCES[change.circumstance]} {change.value}"
    before = percent(change.baseline_share) if change.baseline_share else "none"
    where = f" in {plural(change.sessions, 'session')}" * bool(change.sessions)
    return (
        f"{name}, from {local_time(change.first_at, timezone)}: {percent(change.share)} of the "
        f"cost{where}, against {before} before."
    )


def onset(report: Postmortem) -> str:
    return f"The rise began at {local_time(report.began_at, report.timezone)} ({report.timezone})."


def movers(report: Comparison, dimension: str) -> list[GroupChange]:
    """Those that moved as the whole did. None where most of that lies with unnamed calls."""
    sign = -1 if (report.change_usd or 0) < 0 else 1
    groups = sorted(report.groups[dimension], key=lambda group: -sign * (group.change_usd or 0))
    moved = [group for group in groups if sign * (group.change_usd or 0) >= LEAST_SHOWN_USD]
    return moved[:4] if moved and moved[0].name else []
