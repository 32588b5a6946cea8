"""Where in an application an action applies, and the code that makes the change."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from cachelens.core.database import listed, sql
from cachelens.core.units import plural, series
from cachelens.render.labels import short_id
from cachelens.replay.candidates import Candidate
from cachelens.replay.endpoints import Endpoint
from cachelens.replay.request_code import api_of, explicit_mark, request_code
from cachelens.results.calls import Calls
from cachelens.sections.actions import phrases

_NAMED_SESSIONS = 3


class Site(Struct):
    """These are fields of an `Action`."""

    endpoint: str | None = None
    finding: str = ""
    code: str = ""
    session_ids: list[str] = field(default_factory=list)
    example_request_id: str | None = None


class _Row(Struct):
    workload: int
    cause: str | None
    session_id: str | None
    request_id: str
    evidence: str | None
    route: str | None
    model: str | None
    sessions: int


def sites(calls: Calls, candidates: Sequence[Candidate]) -> dict[Candidate, Site]:
    """Returns one for each that is not about a coding agent."""
    own = [each for each in candidates if not each.workloads[0].is_agent]
    apart = [each for each in own if not each.workloads[0].endpoint]
    whole = [each.workloads[0].id for each in apart if not each.shown_cause]
    causes = {each.shown_cause for each in apart if each.shown_cause}
    given = {"whole": listed(whole), "has_whole": bool(whole), "causes": listed(causes)}
    query = sql("replay/sql/examples")
    rows: dict[tuple[int, str | None], list[_Row]] = defaultdict(list)
    for row in calls.rows(_Row, query, limit=_NAMED_SESSIONS, **given) if apart else ():
        rows[row.workload, row.cause].append(row)
    return {
        each: _of_endpoint(each, endpoint)
        if (endpoint := each.workloads[0].endpoint)
        else _of_conversations(each, rows[each.workloads[0].id, each.shown_cause])
        for each in own
    }


def _of_endpoint(candidate: Candidate, endpoint: Endpoint) -> Site:
    policy = candidate.policy
    has_code = policy.mends_shared_prompt or policy.caching
    return Site(
        endpoint.id,
        phrases.finding(candidate, endpoint),
        endpoint.code(policy.ttl_seconds, policy.retention_seconds) if has_code else "",
    )


def _of_conversations(candidate: Candidate, rows: Sequence[_Row]) -> Site:
    policy, cause, first = candidate.policy, candidate.shown_cause, candidate.workloads[0]
    site = Site(session_ids=[each.session_id for each in rows if each.session_id])
    if site.session_ids:
        which = ", such as" if rows[0].sessions > len(site.session_ids) else ":"
        names = series([*map(short_id, site.session_ids)], "and")
        site.finding = f"It shows in {plural(rows[0].sessions, 'conversation')}{which} {names}."
    if cause and rows:
        site.example_request_id = rows[0].request_id
        site.finding = f"{site.finding} For example: {rows[0].evidence}.".strip()
    if policy.caching and first.asks_for_cache and site.session_ids and not policy.is_window:
        api = api_of(first.source, rows[0].request_id, rows[0].route, rows[0].model)
        site.code = request_code(api, "last", explicit_mark(api, policy.ttl_seconds))
    return site
