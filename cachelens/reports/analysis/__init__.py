"""Everything that `cachelens analyze` reports."""

from msgspec import Struct, field

from cachelens.pipeline import Workspace
from cachelens.sections import spend
from cachelens.sections import thresholds as patterns
from cachelens.sections.actions import Action, actions
from cachelens.sections.context import ContextPart, UnreadWrites, context_parts, unread_writes
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake import Intake, intake
from cachelens.sections.intake.caveats import caveats
from cachelens.sections.unlogged import Unlogged, unlogged


class Analysis(Struct, kw_only=True):
    timezone: str
    totals: spend.Totals
    bill: list[spend.BillLine]
    causes: list[spend.CauseTotal]
    actions: list[Action]
    roots: list[spend.Root]
    misses: list[spend.Miss]
    days: list[spend.Day]
    models: list[spend.Group]
    projects: list[spend.Group]
    teams: list[spend.Group]
    users: list[spend.Group]
    sessions: list[spend.SessionTotal]
    thresholds: list[patterns.Threshold]
    crossings: list[patterns.Crossing]
    never_cached: list[patterns.NeverCached]
    cuts: list[patterns.CutTotal]
    cut_payoffs: list[CutPayoff]
    gaps: patterns.Gaps
    leaks: list[patterns.Leak]
    estimates: patterns.Estimates | None
    context: list[ContextPart]
    unread_writes: UnreadWrites
    unlogged: Unlogged
    ingest: Intake
    warnings: list[str]
    tripped_gates: list[str] = field(default_factory=list)


def analyze(workspace: Workspace) -> Analysis:
    db, period = workspace.db, workspace.period
    workspace.select(period)
    totals, causes, ingest = spend.totals(db), spend.causes(db), intake(workspace)
    return Analysis(
        timezone=period.zone.key,
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=causes,
        actions=actions(workspace, causes),
        roots=spend.roots(db),
        misses=spend.misses(db),
        days=spend.days(db),
        models=spend.groups(db, "model_name"),
        projects=spend.groups(db, "project"),
        teams=spend.groups(db, "team"),
        users=spend.groups(db, "user"),
        sessions=spend.costliest_sessions(db),
        thresholds=patterns.thresholds(db),
        crossings=patterns.crossings(db),
        never_cached=patterns.never_cached(db),
        cuts=patterns.cuts(db),
        cut_payoffs=cut_payoffs(db),
        gaps=patterns.gaps(db),
        leaks=patterns.leaks(db, workspace.floor.tokens),
        estimates=patterns.estimates(db),
        context=context_parts(db, totals),
        unread_writes=unread_writes(db),
        unlogged=unlogged(workspace),
        ingest=ingest,
        warnings=caveats(workspace, totals, ingest, bool(period.since or period.until)),
    )
