"""What lies behind a page's figures: its groups, sessions and misses. See docs/report.md."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from msgspec import Struct, field

from cachelens.core.database import listed, sql
from cachelens.inputs.remotes import Remotes
from cachelens.reports.commands import Source, page_arguments
from cachelens.reports.explanation import Explanation, explanations
from cachelens.reports.explanation.excerpts import Difference, differences, excerpts
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.actions import plan_by_session
from cachelens.sections.comparison import DIMENSIONS
from cachelens.sections.context import ContextPart, parts_by_session
from cachelens.sections.sessions.titles import Naming, namings
from cachelens.sections.timeline import Timeline, timelines

# What a click can lead from, and its column.
KINDS: dict[str, str] = {"day": "day", "cause": "cause", **DIMENSIONS}
# These bound the time that a page takes. packing.py bounds its size.
MAX_GROUPS = 1000  # of a kind
MAX_SESSIONS = 5000
MAX_MISSES = 10_000
MAX_DETAILED_SESSIONS = 2000
MAX_DETAILED_CALLS = 50_000
MAX_BARS = 1000
MAX_EXCERPTS = 500
MAX_REREAD_TOKENS = 100_000_000


class Sums(Struct, gc=False):
    names: tuple[str | None, ...]
    requests: int
    sums: int  # of the requests, those that stand for many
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
    savings_usd: list[float]  # by each action of the plan


class Session(Struct):
    session_id: str
    project: str | None
    started_at: float | None
    last_call_at: float | None
    requests: int
    rank: int  # by cost
    has_other_days: bool  # than the report's
    details: Details | None = None


class Miss(Struct):
    key: int
    names: tuple[str | None, ...]  # of its slice
    rebilled_equivalents: float | None
    evidence: Explanation | None = None


class Explorer(Struct, kw_only=True):
    timezone: str
    totals: spend.Totals
    arguments: str  # that make a command read the same logs
    groups: dict[str, list[Sums]]  # by kind, over all sessions
    fixes: dict[str, str]  # by cause
    sessions: list[Session]
    slices: list[Sums]  # of those sessions; the names are a session's id, and one of each kind
    misses: list[Miss]
    plan_titles: list[str] | None = None  # None if the report has no plan
    with_text: set[int] = field(default_factory=set)  # the misses of which `explain` shows text

    @property
    def has_excerpts(self) -> bool:
        return any(each.evidence and each.evidence.excerpt for each in self.misses)


def explore(
    calls: Calls, source: Source, examples: Sequence[str], has_plan: bool, quotes: bool
) -> Explorer:
    """`examples` are the ids of misses that the summary names, which are kept at any cost."""
    calls = replace(calls, remotes=Remotes([], []))  # to fetch each log again would take minutes
    query = sql("reports/explorer/sessions")
    sessions = calls.rows(Session, query, examples=listed(examples), limit=MAX_SESSIONS)
    ids, columns = listed(each.session_id for each in sessions), ["session_id", *KINDS.values()]
    query = _of_columns("misses", columns)
    found = Explorer(
        timezone=calls.period.zone.key,
        totals=spend.totals(calls),
        arguments=page_arguments(calls, source),
        groups={kind: _sums(calls, [each], None, MAX_GROUPS) for kind, each in KINDS.items()},
        fixes={each.cause: each.fix for each in waste.causes(calls)},
        sessions=sessions,
        slices=_sums(calls, columns, ids, limit=None),
        misses=calls.rows(Miss, query, sessions=ids, examples=listed(examples), limit=MAX_MISSES),
    )
    if sessions:
        _add_details(calls, found, has_plan)
        _add_evidence(calls, found, quotes)
    return found


def _of_columns(name: str, columns: Sequence[str]) -> str:
    return sql(f"reports/explorer/{name}").format(columns=", ".join(f'"{c}"' for c in columns))


def _sums(calls: Calls, columns: list[str], sessions: str | None, limit: int | None) -> list[Sums]:
    return calls.rows(Sums, _of_columns("sums", columns), sessions=sessions, limit=limit)


def _add_details(calls: Calls, found: Explorer, has_plan: bool) -> None:
    ranked = sorted(found.sessions, key=lambda each: each.rank)[:MAX_DETAILED_SESSIONS]
    calls_before = accumulate((each.requests for each in ranked), initial=0)
    chosen = [s for s, n in zip(ranked, calls_before, strict=False) if n < MAX_DETAILED_CALLS]
    ids = [each.session_id for each in chosen]
    drawn = timelines(calls, ids, found.totals.is_priced, MAX_BARS)
    named, parts = namings(calls, ids), parts_by_session(calls, ids)
    savings: dict[str, list[float]] = {}
    if has_plan:
        found.plan_titles, savings = plan_by_session(calls, ids)
    for session, own in zip(chosen, ids, strict=True):
        session.details = Details(named[own], drawn[own], parts.get(own, []), savings.get(own, []))


def _add_evidence(calls: Calls, found: Explorer, quotes: bool) -> None:
    evidence = explanations(calls, (each.key for each in found.misses))
    for miss in found.misses:
        miss.evidence = evidence[miss.key]
    changed = differences(calls, (each.key for each in found.misses if evidence[each.key].previous))
    found.with_text = {each.key for each in changed}
    if changed and quotes:
        for key, text in excerpts(calls, [*_quick(calls, changed)][:MAX_EXCERPTS]).items():
            evidence[key].excerpt = text


def _quick(calls: Calls, changed: list[Difference]) -> Iterator[Difference]:
    """Those whose logs, taken in order, are small enough to read again."""
    unread_tokens = dict(calls.db.tuples(sql("reports/explorer/request_sizes")))
    left_tokens = MAX_REREAD_TOKENS
    for each in changed:
        if (tokens := sum(unread_tokens[path] for path in each.paths)) <= left_tokens:
            left_tokens -= tokens
            unread_tokens |= dict.fromkeys(each.paths, 0)
            yield each
