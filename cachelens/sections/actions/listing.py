"""Lists what an adviser decided, with the figures of the report's period."""

from collections.abc import Iterator
from math import fsum

from msgspec import structs

from cachelens.conversation.replay.policy import NO_CHANGE
from cachelens.core.units import share
from cachelens.replay.candidates import NOTABLE_SHARE, Candidate
from cachelens.replay.replayer import Change
from cachelens.replay.uses import wastes
from cachelens.sections.actions import credits, people, phrases, search
from cachelens.sections.actions.adviser import Adviser
from cachelens.sections.actions.own_code import Site, sites
from cachelens.sections.actions.shapes import (
    Action,
    Advice,
    CurvePoint,
    Evidence,
    ModelOption,
    Plan,
)


class Listing:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser, self._calls, self._replayer = adviser, adviser.calls, adviser.replayer
        self._wastes, self._reaches = wastes(adviser.calls), people.reaches(adviser)
        self._sites = sites(adviser.calls, [each.candidate for each in adviser.steps])

    def advice(self, cost_usd: float | None) -> Advice:
        """`cost_usd` is that of the period's calls."""
        whole = search.together(self._adviser.planned)
        self._replayer.run(search.outlooks(whole))
        saving_usd, low_usd, high_usd, evidence = self._range(whole)
        already_usd = self._replayer.effect(self._adviser.baseline).saving_usd
        actions = map(self._action, self._adviser.steps)
        today, least_usd = self._adviser.today, NOTABLE_SHARE * (cost_usd or 0)
        planned, is_team = self._adviser.planned, bool(self._adviser.team.people)
        return Advice(
            plan=Plan(
                saving_usd,
                cost_usd and cost_usd - already_usd - saving_usd,
                share(saving_usd, cost_usd),
                low_usd,
                high_usd,
                already_usd,
                evidence,
            ),
            actions=sorted(actions, key=lambda each: -each.saving_usd),
            in_force=list(
                credits.in_force(today.held, self._replayer, planned, least_usd, is_team)
            ),
            ended=credits.ended(today.stopped, self._calls.period, least_usd, is_team),
            people=people.people(self._adviser, self._reaches),
            model_options=sorted(
                self._model_options(least_usd), key=lambda e: (not e.is_same_tier, -e.saving_usd)
            ),
        )

    def _range(self, change: Change) -> tuple[float, float, float, Evidence | None]:
        """Returns the expected, the least and the most saving, and the same on the evidence."""
        effects = [*map(self._replayer.effect, search.outlooks(change))]
        own, whole = [e.saving_usd for e in effects], [e.evidence_usd for e in effects]
        since, first_day, evidence = self._calls.period.since, self._adviser.first_day, None
        if since and first_day and first_day < since:
            evidence = Evidence(first_day, whole[0], min(whole), max(whole))
        return own[0], min(own), max(own), evidence

    def _action(self, step: search.Step) -> Action:
        candidate, (way, _) = step.candidate, self._adviser.ways[step.candidate]
        first, policy = candidate.workloads[0], candidate.policy
        if candidate.is_for_all:
            way = way.in_file(first.levers.file, first.levers.managed_file)
        saving_usd, low_usd, high_usd, evidence = self._range(candidate.change)
        compactions = self._replayer.effect(candidate.change).compactions
        wasted = [w for w in self._wastes.of(*candidate.workloads) if candidate.ends(w.cause)]
        aftermath = self._replayer.aftermath(first.source)
        return Action(
            phrases.title(candidate),
            way.sentence,
            saving_usd,
            waste_usd=fsum(each.usd for each in wasted) if wasted else None,
            policy=None if candidate.is_fix or policy == NO_CHANGE else policy.name,
            cause=candidate.cause,
            is_likely=sum(2 * each.likely_misses - each.misses for each in wasted) > 0,
            tradeoff=phrases.tradeoff(candidate, compactions, aftermath.seconds),
            settings=way.settings,
            snippets=way.snippets,
            note=way.note,
            is_in_plan=step.is_in_plan,
            doubt=self._adviser.doubts[candidate],
            added_usd=step.added_usd,
            low_usd=low_usd,
            high_usd=high_usd,
            evidence=evidence,
            compactions=compactions,
            curve=list(self._curve(candidate)) if candidate.lever == "compact" else [],
            aftermath=aftermath if policy.compacts else None,
            ttl_seconds=phrases.lifetime_seconds(policy),
            reach=self._reaches.get(candidate),
            **structs.asdict(self._sites.get(candidate, Site())),
        )

    def _curve(self, chosen: Candidate) -> Iterator[CurvePoint]:
        for each in self._adviser.alternatives[chosen.choice]:
            effect, tokens = self._replayer.effect(each.judged), each.policy.compact_tokens
            if tokens and effect.evidence_usd > 0:
                compactions = sum(week.compactions for week in effect.weeks)
                yield CurvePoint(tokens, effect.evidence_usd, compactions, each is chosen)

    def _model_options(self, least_usd: float) -> Iterator[ModelOption]:
        for candidate, model, replaced, replaced_usd, is_same_tier in self._adviser.switches:
            saving_usd = self._replayer.effect(candidate.change).saving_usd
            found = (
                self._adviser.way(candidate, self._adviser.machine)
                if saving_usd > least_usd
                else None
            )
            if found and not found.obstacle:
                yield ModelOption(
                    phrases.switch(model, replaced, candidate.workloads),
                    model,
                    replaced[0],
                    is_same_tier,
                    saving_usd,
                    share(saving_usd, replaced_usd),
                    self._calls.book.token_ratio(replaced[0], model),
                    found.way.sentence,
                    found.way.settings,
                )
