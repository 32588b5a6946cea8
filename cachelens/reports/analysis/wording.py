"""The first and the last sentence of `cachelens analyze`."""

from math import inf

from cachelens.core.units import percent, usd
from cachelens.render.completion import command
from cachelens.render.labels import capitalized
from cachelens.replay.candidates import NOTABLE_SHARE
from cachelens.reports.analysis import Analysis
from cachelens.sections.actions.wording import (
    can_be_applied,
    changes,
    evidence_command,
    plan_claim,
    planned,
    with_plan,
)
from cachelens.sections.intake.wording import SIMULATED
from cachelens.sections.spend.wording import calls_and_sums
from cachelens.sections.waste.wording import conclusion


def opens_with_plan(report: Analysis) -> bool:
    return (report.plan.saving_share or 0) >= NOTABLE_SHARE


def needs_fix(report: Analysis) -> bool:
    """Whether the main cause's general fix is all that the report can advise."""
    return not (report.actions or report.ended or report.in_force)


def headline(report: Analysis) -> str:
    """The plan, or the waste where the plan saves next to nothing."""
    if not opens_with_plan(report):
        return with_plan(report, conclusion(report.totals, report.causes)[0])
    return f"{plan_claim(report)} of the {usd(report.totals.cost_usd)} that {_priced(report)} cost."


def bill_and_plan(report: Analysis) -> str:
    """The headline for the terminal, where the bill stands between it and the plan."""
    plan, bill = report.plan, f"{_priced(report)} cost {usd(report.totals.cost_usd)}."
    if opens_with_plan(report):
        saving = f"{usd(plan.saving_usd)} ({percent(plan.saving_share)})"
        return f"{bill} {capitalized(changes(report))} would have saved about {saving}."
    # Each change is credited alone, so the savings of several cannot be added.
    saved_usd = [each.saved_usd for each in report.in_force if each.saved_usd]
    if len(saved_usd) == 1 and saved_usd[0] > NOTABLE_SHARE * (report.totals.cost_usd or inf):
        return f"{bill} A change that was made has saved about {usd(saved_usd[0])}."
    return conclusion(report.totals, report.causes)[0]


def _priced(report: Analysis) -> str:
    unpriced = report.totals.unpriced_requests
    calls = calls_and_sums(report.totals, left_out=unpriced)
    return f"{calls} with a known price" if unpriced else calls


def next_step(report: Analysis) -> str:
    """Names the one command that leads furthest towards a saving."""
    actions = planned(report)
    if SIMULATED in report.warnings:
        return "Next, to read your own agents' logs: `cachelens analyze`"
    if can_be_applied(report):
        return "Next, to see the changes and choose to make them: `cachelens apply PATH`"
    if actions and (evidence := evidence_command(actions[0])):
        has_code = bool(actions[0].endpoint and actions[0].code)
        return f"Next, for the {'code and ' * has_code}evidence: {evidence}"
    if actions:
        return "Next, make the change. A week later, to see what it saved: `cachelens weekly PATH`"
    if miss := _telling_miss(report):
        return f"Next, for the evidence of a miss: {command('explain', miss)}"
    if report.totals.first_day:
        return "Next, to follow the bill week by week: `cachelens weekly PATH`"
    return "Next, to try other cache policies: `cachelens whatif PATH`"


def _telling_miss(report: Analysis) -> str | None:
    """Returns the id of the costliest miss that is waste, unless its reader has acted already."""
    if any(each.saved_usd is not None for each in report.in_force):
        return None
    lasting = {each.cause for each in report.causes if not each.is_expected}
    lasting -= {each.cause for each in report.ended}
    return next((each.request_id for each in report.misses if each.cause in lasting), None)
