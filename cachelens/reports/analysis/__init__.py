"""Everything that `cachelens analyze` reports."""

from msgspec import Struct, field

from cachelens.pipeline import Workspace
from cachelens.sections import cuts, estimates, gaps, leaks, sessions, spend, thresholds, waste
from cachelens.sections.actions import Action, actions
from cachelens.sections.context import ContextPart, UnreadWrites, context_parts, unread_writes
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake import Intake, intake
from cachelens.sections.intake.caveats import caveats
from cachelens.sections.thresholds import Crossing, NeverCached, Threshold
from cachelens.sections.unlogged import Unlogged, unlogged


class Analysis(Struct, kw_only=True):
    timezone: str
    totals: spend.Totals
    bill: list[spend.BillLine]
    causes: list[waste.CauseTotal]
    actions: list[Action]
    roots: list[waste.Root]
    misses: list[waste.Miss]
    days: list[spend.Day]
    models: list[spend.Group]
    projects: list[spend.Group]
    teams: list[spend.Group]
    users: list[spend.Group]
    sessions: list[sessions.SessionTotal]
    thresholds: list[Threshold]
    crossings: list[Crossing]
    never_cached: list[NeverCached]
    cuts: list[cuts.CutTotal]
    cut_payoffs: list[CutPayoff]
    gaps: gaps.Gaps
    leaks: list[leaks.Leak]
    estimates: estimates.Estimates | None
    context: list[ContextPart]
    unread_writes: UnreadWrites
    unlogged: Unlogged
    ingest: Intake
    warnings: list[str]
    tripped_gates: list[str] = field(default_factory=list)


def analyze(workspace: Workspace) -> Analysis:
    db, period = workspace.db, workspace.period
    workspace.select(period)
    totals, causes, ingest = spend.totals(db), waste.causes(db), intake(workspace)
    return Analysis(
        timezone=period.zone.key,
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=causes,
        actions=actions(workspace, causes),
        roots=waste.roots(db),
        misses=waste.misses(db),
        days=spend.days(db),
        models=spend.groups(db, "model_name"),
        projects=spend.groups(db, "project"),
        teams=spend.groups(db, "team"),
        users=spend.groups(db, "user"),
        sessions=sessions.costliest_sessions(db),
        thresholds=thresholds.thresholds(db),
        crossings=thresholds.crossings(db),
        never_cached=thresholds.never_cached(db),
        cuts=cuts.cuts(db),
        cut_payoffs=cut_payoffs(db),
        gaps=gaps.gaps(db),
        leaks=leaks.leaks(db, workspace.floor.tokens),
        estimates=estimates.estimates(db),
        context=context_parts(db, totals),
        unread_writes=unread_writes(db),
        unlogged=unlogged(workspace),
        ingest=ingest,
        warnings=caveats(workspace, totals, ingest, bool(period.since or period.until)),
    )
