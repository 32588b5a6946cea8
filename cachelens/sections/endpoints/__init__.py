"""One finding for each group of independent calls that share a prompt."""

from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from cachelens.core.lifetimes import SHORT_TTL_SECONDS
from cachelens.replay.endpoints import Endpoint, Flaw, endpoints
from cachelens.results.calls import Calls
from cachelens.sections.actions import Action


class EndpointFinding(Struct):
    endpoint: str  # its id
    name: str  # the id again, if the logs have none
    api: str
    model: str | None
    team: str | None
    project: str | None
    requests: int
    misses: int
    first_day: date | None
    last_day: date | None
    hit_rate: float | None
    cost_usd: float | None
    waste_usd: float | None
    prompt_tokens: int  # this and the next are of its median call
    shared_tokens: int
    is_measured: bool  # else that size is estimated from characters
    median_gap_seconds: float | None
    flaws: list[Flaw]
    breakpoint: str | None  # where one belongs; None on a cache that takes none
    ttl_seconds: int | None  # that suits it; 0 is no caching, and None what it has
    change: str | None  # None where nothing would save a notable amount
    code: str  # that makes the change
    saving_usd: float
    is_in_plan: bool
    example_request_id: str
    file: str
    line: int


def endpoint_findings(calls: Calls, actions: Sequence[Action]) -> list[EndpointFinding]:
    """`actions` come largest first."""
    best = {each.endpoint: each for each in reversed(actions)}
    found = [_finding(each, best.get(each.id)) for each in endpoints(calls)]
    return sorted(found, key=lambda each: -each.saving_usd)


def _finding(endpoint: Endpoint, action: Action | None) -> EndpointFinding:
    same = {
        name: getattr(endpoint, name)
        for name in EndpointFinding.__struct_fields__
        if hasattr(endpoint, name)
    }
    same["flaws"] = list(endpoint.flaws)
    is_unpriced = endpoint.flaws and endpoint.cost_usd is None
    change = " ".join(endpoint.steps(SHORT_TTL_SECONDS)) if is_unpriced else None
    same["code"] = action.code if action else endpoint.code(SHORT_TTL_SECONDS) if change else ""
    return EndpointFinding(
        **same,
        endpoint=endpoint.id,
        ttl_seconds=action.ttl_seconds if action else None,
        change=action.change if action else change,
        saving_usd=action.saving_usd if action else 0,
        is_in_plan=bool(action and action.is_in_plan),
    )
