"""Everything that `cachelens analyze` reports."""

from msgspec import Struct

from cachelens.analyzers import patterns, spend
from cachelens.analyzers.caveats import caveats
from cachelens.analyzers.intake import Intake, intake
from cachelens.analyzers.unlogged import Unlogged, unlogged
from cachelens.workspace import Workspace


class Analysis(Struct, kw_only=True):
    timezone: str
    totals: spend.Totals
    bill: list[spend.BillLine]
    causes: list[spend.CauseTotal]
    roots: list[spend.Root]
    misses: list[spend.Miss]
    days: list[spend.Day]
    models: list[spend.Group]
    projects: list[spend.Group]
    teams: list[spend.Group]
    sessions: list[spend.SessionTotal]
    thresholds: list[patterns.Threshold]
    crossings: list[patterns.Crossing]
    never_cached: list[patterns.NeverCached]
    cuts: list[patterns.CutTotal]
    gaps: patterns.Gaps
    leaks: list[patterns.Leak]
    estimates: patterns.Estimates | None
    unlogged: Unlogged
    ingest: Intake
    warnings: list[str]


def analyze(workspace: Workspace) -> Analysis:
    db, period = workspace.db, workspace.period
    workspace.select(period)
    totals, ingest = spend.totals(db), intake(workspace)
    return Analysis(
        timezone=period.zone.key,
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=spend.causes(db),
        roots=spend.roots(db),
        misses=spend.misses(db),
        days=spend.days(db),
        models=spend.groups(db, "model_name"),
        projects=spend.groups(db, "project"),
        teams=spend.groups(db, "team"),
        sessions=spend.costliest_sessions(db),
        thresholds=patterns.thresholds(db),
        crossings=patterns.crossings(db),
        never_cached=patterns.never_cached(db),
        cuts=patterns.cuts(db),
        gaps=patterns.gaps(db),
        leaks=patterns.leaks(db, workspace.floor.tokens),
        estimates=patterns.estimates(db),
        unlogged=unlogged(workspace),
        ingest=ingest,
        warnings=caveats(workspace, totals, ingest, bool(period.since or period.until)),
    )
