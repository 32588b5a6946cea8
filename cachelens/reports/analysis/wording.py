"""The first sentences of `cachelens analyze`."""

from cachelens.core.units import usd
from cachelens.reports.analysis import Analysis
from cachelens.sections.actions.wording import plan_claim
from cachelens.sections.spend.wording import calls_and_sums
from cachelens.sections.waste.wording import conclusion


def headline(report: Analysis) -> str:
    """The plan, or with none the waste."""
    totals = report.totals
    if not report.actions:
        return conclusion(totals, report.causes)[0]
    calls = calls_and_sums(totals, left_out=totals.unpriced_requests)
    priced = f"{calls} with a known price" if totals.unpriced_requests else calls
    return f"{plan_claim(report)} of the {usd(totals.cost_usd)} that {priced} cost."
