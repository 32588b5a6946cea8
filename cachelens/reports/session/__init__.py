"""Everything that `cachelens session` reports."""

from datetime import datetime

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.period import Period
from cachelens.pipeline import Workspace
from cachelens.reports.lookup import whole_id
from cachelens.sections import spend, waste
from cachelens.sections.context import ContextPart, UnreadWrites, context_parts, unread_writes
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake import intake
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
    unread_writes: UnreadWrites
    cut_payoffs: list[CutPayoff]
    calls: list[TimelineCall]
    warnings: list[str]


def session(workspace: Workspace, given_id: str) -> Session:
    db, zone = workspace.db, workspace.period.zone
    session_id = whole_id(db, "session_id", "session", given_id)
    workspace.select(Period(zone), session_id)
    totals = spend.totals(db)
    return Session(
        timezone=zone.key,
        session_id=session_id,
        project=db.value("SELECT min(project) FROM selected"),
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=waste.causes(db),
        misses=waste.misses(db),
        agents=spend.groups(db, "agent_id"),
        context=context_parts(db, totals),
        unread_writes=unread_writes(db),
        cut_payoffs=cut_payoffs(db),
        calls=db.rows(TimelineCall, sql("reports/session/timeline")),
        warnings=caveats(workspace, totals, intake(workspace), is_period=False),
    )
