"""The first sentences of `cachelens analyze`."""

from cachelens.core.units import usd
from cachelens.replay.candidates import NOTABLE_SHARE
from cachelens.reports.analysis import Analysis
from cachelens.sections.actions.wording import plan_claim, with_plan
from cachelens.sections.spend.wording import calls_and_sums
from cachelens.sections.waste.wording import conclusion


def opens_with_plan(report: Analysis) -> bool:
    return (report.plan.saving_share or 0) >= NOTABLE_SHARE


def needs_fix(report: Analysis) -> bool:
    """Whether the main cause's general fix is all that the report can advise."""
    return not (report.actions or report.ended or report.in_force)


def headline(report: Analysis) -> str:
    """The plan, or the waste where the plan saves next to nothing."""
    totals = report.totals
    if not opens_with_plan(report):
        return with_plan(report, conclusion(totals, report.causes)[0])
    calls = calls_and_sums(totals, left_out=totals.unpriced_requests)
    priced = f"{calls} with a known price" if totals.unpriced_requests else calls
    return f"{plan_claim(report)} of the {usd(totals.cost_usd)} that {priced} cost."
