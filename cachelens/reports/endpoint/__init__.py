"""Everything that `cachelens explain` reports of an endpoint."""

from msgspec import Struct

from cachelens.core.errors import CachelensError
from cachelens.reports.explanation import explain
from cachelens.reports.explanation.excerpts import Excerpt
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.actions import advice
from cachelens.sections.endpoints import EndpointFinding, endpoint_findings
from cachelens.sections.intake.caveats import caveats


class EndpointReport(Struct, kw_only=True):
    timezone: str
    endpoint: EndpointFinding
    totals: spend.Totals
    causes: list[waste.CauseTotal]
    misses: list[waste.Miss]
    excerpt: Excerpt | None  # of its example
    warnings: list[str]


def endpoint_report(calls: Calls, endpoint: str) -> EndpointReport:
    findings = endpoint_findings(calls, advice(calls, None).actions)
    if not (found := next((each for each in findings if each.endpoint == endpoint), None)):
        raise CachelensError(f"endpoint {endpoint} has no call in this period")
    own = calls.of_endpoint(endpoint)
    return EndpointReport(
        timezone=calls.period.zone.key,
        endpoint=found,
        totals=spend.totals(own),
        causes=waste.causes(own),
        misses=waste.misses(own),
        excerpt=explain(own, found.example_request_id).excerpt,
        warnings=caveats(calls),
    )
