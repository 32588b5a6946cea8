"""The first sentences of `cachelens analyze`."""

from cachelens.core.units import plural, usd
from cachelens.reports.analysis import Analysis
from cachelens.sections.actions.wording import plan_claim
from cachelens.sections.waste.wording import conclusion


def headline(report: Analysis) -> str:
    """The plan, or with none the waste."""
    totals = report.totals
    if not report.actions:
        return conclusion(totals, report.causes)[0]
    calls = plural(totals.requests - totals.unpriced_requests, "call")
    priced = f"{calls} with a known price" if totals.unpriced_requests else calls
    return f"{plan_claim(report)} of the {usd(totals.cost_usd)} that {priced} cost."
