"""What lies behind a page's figures: its groups, sessions and misses. See docs/report.md."""

from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct, field

from cachelens.core.database import listed, sql
from cachelens.core.period import Period
from cachelens.reports.explanation import Explanation, explanations
from cachelens.reports.explanation.excerpts import differences, excerpts
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.actions import Action, Advice, SessionSavings, savings_by_session
from cachelens.sections.comparison import DIMENSIONS
from cachelens.sections.context import ContextPart, parts_by_session
from cachelens.sections.endpoints import EndpointFinding, endpoint_findings
from cachelens.sections.quotations import quick_to_read
from cachelens.sections.sessions.titles import Naming, namings
from cachelens.sections.timeline import Timeline, timelines

# What a click can lead from, and its column.
KINDS: dict[str, str] = {"day": "day", "cause": "cause", "endpoint": "endpoint", **DIMENSIONS}
_SESSION = "if(is_independent, NULL, session_id)"
# These bound the time that a page takes. packing.py bounds its size.
MAX_GROUPS = 1000  # of a kind
MAX_SESSIONS = 5000
MAX_MISSES = 10_000
MAX_DETAILED_SESSIONS = 2000
MAX_DETAILED_CALLS = 50_000
MAX_BARS = 1000
MAX_EXCERPTS = 500
MAX_INDEPENDENT_SLICES = 5000


class Sums(Struct, gc=False):
    names: tuple[str | None, ...]
    requests: int
    sums: int  # of the requests, those that stand for many
    independent_requests: int
    judged_requests: int
    misses: int
    cost_usd: float | None
    waste_usd: float | None
    rebilled_usd: float | None
    input_equivalents: float
    waste_equivalents: float
    rebilled_equivalents: float


class Details(Struct):
    naming: Naming
    timeline: Timeline
    context: list[ContextPart]
    savings_usd: list[float]  # by each action. It is empty where they are not known


class Session(Struct):
    session_id: str
    project: str | None
    started_at: float | None
    last_call_at: float | None
    requests: int
    rank: int  # by its cost in the period
    is_in_period: bool
    has_other_days: bool  # than those that the views cover
    details: Details | None = None


class Miss(Struct):
    key: int
    names: tuple[str | None, ...]  # of its slice
    rebilled_equivalents: float | None
    evidence: Explanation | None = None


class Explorer(Struct, kw_only=True):
    timezone: str
    totals: spend.Totals
    period: Period  # of the report. The days around it in its chart have views too
    groups: dict[str, list[Sums]]  # by kind, over all sessions
    fixes: dict[str, str]  # by cause
    sessions: list[Session]
    # Of those sessions, and of independent calls. The names are a session's id, and each kind.
    slices: list[Sums]
    misses: list[Miss]
    endpoints: list[EndpointFinding]
    actions: list[Action]
    savings: list[SessionSavings] = field(default_factory=list)  # of each action
    with_text: set[int] = field(default_factory=set)  # the misses of which `explain` shows text

    @property
    def has_excerpts(self) -> bool:
        return any(each.evidence and each.evidence.excerpt for each in self.misses)


def explore(
    calls: Calls,
    examples: Sequence[str],
    advice: Advice | None,
    quotes: bool,
    charted: Period | None = None,
) -> Explorer:
    """`examples` are the ids of misses that the summary names, which are kept at any cost.

    `charted` is the days of the summary's chart, where those reach beyond the period.
    """
    calls = calls.without_remotes()
    wide, actions = calls.during(charted or calls.period), advice.actions if advice else []
    endpoints = endpoint_findings(calls, actions)[:MAX_GROUPS]
    named = [*examples, *(e.example_request_id for e in endpoints)]
    named += filter(None, (each.example_request_id for each in actions))
    given = {
        "examples": listed(named),
        "since": calls.period.since,
        "until": calls.period.until,
    }
    sessions = wide.rows(Session, sql("reports/explorer/sessions"), limit=MAX_SESSIONS, **given)
    ids, columns = listed(each.session_id for each in sessions), [_SESSION, *KINDS.values()]
    totals = spend.totals(calls)
    slices = _sums(wide, columns, "session_id IN (FROM listed_names($ids))", None, ids=ids)
    if spend.totals(wide).independent_requests:
        slices += _sums(wide, columns, "is_independent", MAX_INDEPENDENT_SLICES)
    query = sql("reports/explorer/misses").format(columns=_joined(columns))
    found = Explorer(
        timezone=calls.period.zone.key,
        totals=totals,
        period=calls.period,
        groups={
            kind: _sums(wide if kind == "day" else calls, [column], "true", MAX_GROUPS)
            for kind, column in KINDS.items()
            if endpoints or kind != "endpoint"
        },
        fixes={each.cause: each.fix for each in waste.causes(calls)},
        sessions=sessions,
        slices=slices,
        misses=wide.rows(Miss, query, sessions=ids, limit=MAX_MISSES, **given),
        endpoints=endpoints,
        actions=actions,
    )
    _add_details(calls, wide, found)
    if found.misses:
        _add_evidence(calls, found, quotes)
    return found


def _joined(columns: Sequence[str]) -> str:
    return ", ".join(each if each == _SESSION else f'"{each}"' for each in columns)


def _sums(
    calls: Calls, columns: list[str], condition: str, limit: int | None, **parameters: object
) -> list[Sums]:
    query = sql("reports/explorer/sums").format(columns=_joined(columns), condition=condition)
    return calls.rows(Sums, query, limit=limit, **parameters)


def _add_details(calls: Calls, wide: Calls, found: Explorer) -> None:
    ranked = sorted(found.sessions, key=lambda each: each.rank)[:MAX_DETAILED_SESSIONS]
    calls_before = accumulate((each.requests for each in ranked), initial=0)
    chosen = [s for s, n in zip(ranked, calls_before, strict=False) if n < MAX_DETAILED_CALLS]
    ids, with_savings = [each.session_id for each in chosen], set[str]()
    if found.actions:
        inside = [each.session_id for each in chosen if each.is_in_period]
        found.savings, with_savings = savings_by_session(calls, inside)
    if not chosen:
        return
    drawn = timelines(wide, ids, found.totals.is_priced, MAX_BARS)
    named, parts = namings(calls, ids), parts_by_session(wide, ids)
    for session, own in zip(chosen, ids, strict=True):
        saved = [each.usd_by_session.get(own, 0) for each in found.savings if own in with_savings]
        session.details = Details(named[own], drawn[own], parts.get(own, []), saved)


def _add_evidence(calls: Calls, found: Explorer, quotes: bool) -> None:
    evidence = explanations(calls, (each.key for each in found.misses))
    for miss in found.misses:
        miss.evidence = evidence[miss.key]
    changed = differences(calls, (each.key for each in found.misses if evidence[each.key].previous))
    found.with_text = {each.key for each in changed}
    if changed and quotes:
        quick = [*quick_to_read(calls, ((each, each.paths) for each in changed))][:MAX_EXCERPTS]
        ids = [own for each in quick for own in evidence[each.key].request_ids]
        for key, text in excerpts(calls, quick, ids).items():
            evidence[key].excerpt = text
