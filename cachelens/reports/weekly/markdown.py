"""The weekly report for chat or mail. Lists, because many chat programs show no tables."""

import re

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import percent, signed_usd, usd
from cachelens.render.markdown import plain
from cachelens.reports.weekly import Weekly, wording
from cachelens.sections.actions import Action
from cachelens.sections.actions.wording import (
    amount,
    done,
    evidence_command,
    merged_snippets,
    plan_note,
    planned,
    whom,
    worth,
)
from cachelens.sections.comparison.driver_wording import driver_measure, driver_title
from cachelens.sections.comparison.wording import (
    GROUP_HEADINGS,
    coverage_notes,
    shown_drivers,
)
from cachelens.sections.intake.wording import beside_total, sorted_warnings
from cachelens.sections.sessions import SessionTotal
from cachelens.sections.sessions.wording import pull_requests, session_name
from cachelens.sections.waste.wording import wasted

_SHOWN = 5
_WORDS = re.compile(r"(?:[A-Za-z][A-Za-z0-9 ,'-]*(?:[.:] |\.$|$))*")


def _prose(text: str) -> str:
    """For what may hold log text, but is mostly plain words."""
    return text if _WORDS.fullmatch(text) else plain(text)


def _action(action: Action) -> str:
    places = (f"In {plain(each.file)}: {plain(each.text)}." for each in action.snippets)
    parts = (
        f"{_prose(action.title)}: {worth(action)}.",
        action.tradeoff,
        whom(action, quote=plain),
        *places,
        _prose(action.note),
        (evidence := evidence_command(action)) and f"See {evidence}",
    )
    return " ".join(filter(None, parts))


def _session(session: SessionTotal) -> str:
    details = map(
        plain, filter(None, (session.user, session.project, pull_requests(session.pull_requests)))
    )
    return f"{' · '.join((_prose(session_name(session)), *details))}: {usd(session.cost_usd)}"


def markdown(report: Weekly) -> str:
    period = report.period
    shortfalls, other_warnings = sorted_warnings(report.warnings, report.silences)
    too_low = [*beside_total(report.silences, plain), *map(plain, shortfalls)]
    lines = [
        f"# LLM cost, {report.week}",
        "",
        f"**{wording.weekly_headline(report)}**",
        "",
        *(line for each in too_low for line in (each, "")),
        *(f"{n}. {_action(each)}" for n, each in enumerate(planned(report), 1)),
        *(f"\nTogether, in {plain(e.file)}: {plain(e.text)}" for e in merged_snippets(report)),
        *(("", plan_note(report), "") if planned(report) else ()),
        *(line for each in done(report) for line in (_prose(each), "")),
        f"Wasted on cache misses: {wasted(report.totals)} "
        f"({percent(report.totals.waste_share)}). "
        f"Cache hit rate: {percent(period.hit_rate)}.",
        *coverage_notes(report),
    ]
    sections = {
        "Why it changed": [
            f"{driver_title(each)}: {signed_usd(each.usd)}. {driver_measure(each, plain)}".strip()
            for each in shown_drivers(report)
            if report.baseline.requests
        ],
        "What the plan saves for each person": [
            f"{plain(each.name)}: {usd(each.saving_usd)}, of a cost of {usd(each.cost_usd)} "
            f"(waste: {amount(each.waste_usd)})"
            for each in report.people[:_SHOWN]
            if report.plan.saving_usd
        ],
        "Costliest sessions": [*map(_session, report.sessions)],
        "Waste by cause": [
            f"{CAUSES[each.cause].title}: {usd(each.rebilled_usd)}"
            for each in report.causes
            if not each.is_expected
        ][:_SHOWN],
        **{
            heading: [
                f"{plain(group.name) if group.name else 'Not logged'}: {usd(group.cost_usd)}"
                + f" ({signed_usd(group.change_usd)})" * bool(report.baseline.requests)
                for group in report.groups[name][:_SHOWN]
            ]
            for name, heading in GROUP_HEADINGS.items()
        },
        "Notes": [*map(plain, other_warnings)],
    }
    for heading, items in sections.items():
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items)]
    return "\n".join([*lines, ""])
