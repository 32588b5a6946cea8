"""Sentences about an endpoint."""

from cachelens.core.units import count, duration, plural
from cachelens.sections.actions.phrases import what_varies
from cachelens.sections.endpoints import EndpointFinding

NOTE = (
    "An endpoint is a group of one-off calls, such as a classifier's, that share a long prompt. "
    "Only that part can be read from the cache. Savings are estimates, replayed on these calls."
)


def traffic(found: EndpointFinding) -> str:
    size = f"{'' if found.is_measured else 'about '}{count(found.shared_tokens)} tokens"
    gap = found.median_gap_seconds
    pace = "" if gap is None else f", usually {duration(gap)} apart,"
    return f"{plural(found.requests, 'call')}{pace} share {size}."


def flaws(found: EndpointFinding) -> str:
    return what_varies(found.flaws) or "Its latest calls have no fault in the shared prompt."
