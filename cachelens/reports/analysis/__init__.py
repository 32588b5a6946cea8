"""Everything that `cachelens analyze` reports."""

from dataclasses import replace
from functools import partial

from msgspec import field, structs

from cachelens.results.calls import Calls
from cachelens.sections import cuts, estimates, gaps, leaks, sessions, spend, thresholds, waste
from cachelens.sections.actions import Advice, advice
from cachelens.sections.bands import Band, context_bands
from cachelens.sections.context import (
    CarriedResult,
    ContextPart,
    UnreadWrites,
    UnusedServer,
    context,
    unread_writes,
)
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.endpoints import EndpointFinding, endpoint_findings
from cachelens.sections.intake import Intake, intake
from cachelens.sections.intake.caveats import caveats_on_total, notes_on_total
from cachelens.sections.intake.doubts import TOLERATED_COST_SHARE
from cachelens.sections.intake.silence import Silence, silences
from cachelens.sections.sources import FoundAgent, SourceTotal, found_agents, source_totals
from cachelens.sections.thresholds import Crossing, NeverCached, Threshold
from cachelens.sections.unlogged import Unlogged, unlogged
from cachelens.sections.unlogged.wording import unlogged_in_brief
from cachelens.sections.waste.wording import one_per_endpoint

_NAMED = 10  # of each list, at most


class Analysis(Advice, kw_only=True):
    timezone: str
    totals: spend.Totals
    bill: list[spend.BillLine]
    causes: list[waste.CauseTotal]
    roots: list[waste.Root]
    endpoints: list[EndpointFinding]
    misses: list[waste.Miss]
    days: list[spend.Day]
    sources: list[SourceTotal]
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
    context_bands: list[Band]
    context: list[ContextPart]
    unused_mcp_servers: list[UnusedServer]
    costliest_results: list[CarriedResult]
    unread_writes: UnreadWrites
    unlogged: Unlogged
    ingest: Intake
    found_agents: list[FoundAgent] | None
    silences: list[Silence]
    warnings: list[str]
    notes: list[str]  # the warnings that matter, one line each
    tripped_gates: list[str] = field(default_factory=list)

    @property
    def endpoint_names(self) -> dict[str, str]:
        return {each.endpoint: each.name for each in self.endpoints}

    @property
    def example_ids(self) -> list[str]:
        """The ids of the calls that the page's summary may name."""
        examples = [each.example_request_id for each in self.roots]
        examples += (each.request_id for each in self.cut_payoffs[:_NAMED])
        return examples + [each.request_id for each in one_per_endpoint(self.misses)[:_NAMED]]


def analyze(calls: Calls) -> Analysis:
    totals = spend.totals(calls)
    with calls.db.meanwhile(lambda db: _tables(replace(calls, db=db))) as with_tables:
        carried, advised = context(calls), advice(calls, totals.cost_usd)
        findings, writes = endpoint_findings(calls, advised.actions), unread_writes(calls)
        misses = waste.misses(calls)  # the longest list, so it waits until the plan is done
        return with_tables.result()(
            misses=misses,
            **structs.asdict(advised),
            endpoints=findings,
            context=carried.parts,
            unused_mcp_servers=carried.unused_servers,
            costliest_results=carried.costliest_results,
            unread_writes=writes,
        )


def _tables(calls: Calls) -> partial[Analysis]:
    """Works out the parts of the report that add nothing to the store."""
    totals, ingest, excess = spend.totals(calls), intake(calls), unlogged(calls)
    is_telling = excess.cost_usd > TOLERATED_COST_SHARE * (totals.cost_usd or 0)
    groups = spend.groups_by(calls, "source", "model_name", "project", "team", "user")
    return partial(
        Analysis,
        timezone=calls.period.zone.key,
        totals=totals,
        bill=spend.bill_lines(totals),
        causes=waste.causes(calls),
        roots=waste.roots(calls),
        days=spend.days(calls),
        sources=source_totals(groups["source"]),
        models=groups["model_name"],
        projects=groups["project"],
        teams=groups["team"],
        users=groups["user"],
        sessions=sessions.costliest_sessions(calls),
        thresholds=thresholds.thresholds(calls),
        crossings=thresholds.crossings(calls),
        never_cached=thresholds.never_cached(calls),
        cuts=cuts.cuts(calls),
        cut_payoffs=cut_payoffs(calls),
        gaps=gaps.gaps(calls),
        leaks=leaks.leaks(calls, calls.floor.tokens),
        estimates=estimates.estimates(calls),
        context_bands=context_bands(calls),
        unlogged=excess,
        ingest=ingest.without_problems() if calls.selection.is_of_one_caller else ingest,
        found_agents=found_agents(calls),
        silences=silences(calls),
        warnings=caveats_on_total(calls),
        notes=notes_on_total(calls) + [unlogged_in_brief(excess)] * is_telling,
    )
