"""Everything that `cachelens session` reports."""

from datetime import datetime

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.reports.lookup import find_session
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.context import (
    CarriedResult,
    ContextPart,
    UnreadWrites,
    UnusedServer,
    context,
    unread_writes,
)
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake import intake as intake
from cachelens.sections.intake.caveats import caveats


class TimelineCall(Struct, gc=False):
    number: int
    request_id: str
    started_at: datetime | None
    agent_id: str | None
    kind: str
    model: str | None
    gap_seconds: float | None
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int | None
    cost_usd: float | None
    input_equivalents: float
    cause: str | None
    evidence: str | None
    rebilled_tokens: int | None
    rebilled_usd: float | None
    rebilled_equivalents: float | None


class Session(Struct, kw_only=True):
    timezone: str
    session_id: str
    project: str | None
    totals: spend.Totals
    bill: list[spend.BillLine]
    causes: list[waste.CauseTotal]
    misses: list[waste.Miss]
    agents: list[spend.Group]  # the main thread has no name
    context: list[ContextPart]
    unused_mcp_servers: list[UnusedServer]
    costliest_results: list[CarriedResult]
    unread_writes: UnreadWrites
    cut_payoffs: list[CutPayoff]
    calls: list[TimelineCall]
    warnings: list[str]


def session(calls: Calls, given_id: str) -> Session:
    zone = calls.period.zone
    session_id = find_session(calls, given_id)
    calls = calls.at_any_time().of_sessions(session_id)
    totals = spend.totals(calls)
    carried = context(calls)
    return Session(
        timezone=zone.key,
        session_id=session_id,
        project=calls.value("SELECT min(project) FROM $selected"),
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=waste.causes(calls),
        misses=waste.misses(calls),
        agents=spend.groups(calls, "agent_id"),
        context=carried.parts,
        unused_mcp_servers=carried.unused_servers,
        costliest_results=carried.costliest_results,
        unread_writes=unread_writes(calls),
        cut_payoffs=cut_payoffs(calls),
        calls=calls.rows(TimelineCall, sql("reports/session/timeline")),
        warnings=caveats(calls),
    )
