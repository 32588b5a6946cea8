"""Decides on a plan on top of today's baseline, from all calls up to the period's end."""

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from math import fsum

from cachelens.core.lifetimes import SHORT_TTL_SECONDS
from cachelens.core.period import Period, monday_of
from cachelens.replay.candidates import NOTABLE_SHARE, SHORT_WINDOW, UPGRADE, Candidate, candidates
from cachelens.replay.replayer import Change, Replayer, Side
from cachelens.replay.settings import HowTo, how_to, how_to_end
from cachelens.replay.today import Machine, Today
from cachelens.replay.uses import ByWorkload, Use, latest, uses, wastes
from cachelens.replay.workloads import Owned, model_uses, people_of, workloads
from cachelens.results.calls import Calls
from cachelens.sections.actions import credits, phrases, search
from cachelens.sections.actions.models import Switch, switches
from cachelens.sections.actions.pooling import Team
from cachelens.sections.actions.precedence import Fitted, fitted

_SHORTENING_REQUESTS = 100  # with fewer, a shorter lifetime is not even shown


class Adviser:
    def __init__(self, calls: Calls, now: Calls, machine: Machine) -> None:
        """`now` holds the calls that show what is in force."""
        self.calls, period = calls, calls.period
        evidence = calls.during(Period(period.zone, None, period.until))
        self._uses, in_period = uses(evidence), uses(calls)
        active = [each for each in workloads(evidence) if in_period.of(each)]
        # This machine's files say nothing of what other people have set.
        self.machine = machine = Machine({}) if people_of(active)[1:] else machine
        self.today = today = Today(active, now, machine)
        days = [each.day for each in self._uses.of(*active) if each.day]
        self.first_day = min(days, default=None)
        self.replayer = Replayer(evidence, period.since)

        self._stopped = {(w.id, each.cause) for each in today.stopped for w in each.workloads}
        tried = filter(self._is_open, candidates(today.workloads, wastes(evidence)))
        # In the user's own code, anything can be done.
        possible = [e for e in tried if not e.workloads[0].is_agent or self.way(e, machine)]
        self.team = team = Team(today, self.replayer)
        self.personal = possible + team.overruled(possible)  # each is for one owner
        self.switches = list(self._other_models(in_period, uses(now)))
        self.baseline = Change(
            tuple(Side(w, w.outdated_baseline or w.baseline) for w in today.workloads)
        )
        self.replayer.run(
            [
                self.baseline,
                *(each.judged for each in self.personal),
                *(each.candidate.change for each in self.switches),
                *(self._window_in_force(e.workloads) for e in self.personal if self._is_held(e)),
                *map(credits.credit, today.held),
            ]
        )
        finder = search.Search(self.replayer)
        least_usd = {e: self._least_usd(e) for e in self.personal if not self._is_mostly_so(e)}

        def pays(own: Candidate) -> bool:
            is_enough = self.replayer.effect(own.judged).evidence_usd > least_usd[own]
            return is_enough and finder.is_safe(own)

        self.alternatives = search.alternatives(pooled := list(team.pooled(least_usd, pays)))
        self.replayer.run(each.judged for each in pooled)
        picks = finder.picks(
            self.alternatives, lambda each: fsum(least_usd[own] for own in each.by_owner())
        )
        self.ways = {each: way for each in picks if (way := self.way(each, machine))}
        self.doubts = {each: self._doubt(each, doubt) for each, doubt in picks.items()}
        safe = [each for each in picks if not self.doubts[each]]
        doubted = [each for each in picks if self.doubts[each] and each.policy != SHORT_WINDOW]
        self.steps = finder.steps(safe, doubted, fsum(each.cost_usd for each in active))
        self.planned = [step.candidate for step in self.steps if step.is_in_plan]
        self.steps += list(self._short_windows())

    def _other_models(self, in_period: ByWorkload[Use], now: ByWorkload[Use]) -> Iterator[Switch]:
        """An agent's users get one option together."""
        for _, grouped in groupby(self.today.workloads, lambda e: (e.source, e.team, e.endpoint)):
            owned = list(grouped)
            recent = latest(now.of(*owned))
            for is_subagent in sorted({each.is_subagent for each in owned}):
                alike = tuple(each for each in owned if each.is_subagent == is_subagent)
                own_recent = [each for each in recent if each.is_subagent == is_subagent]
                yield from switches(self.calls.book, alike, in_period.of(*alike), own_recent)

    def _is_open(self, candidate: Candidate) -> bool:
        """Whether it is worth a replay: nothing has ended its cause, or does its work already."""
        first, policy = candidate.workloads[0], candidate.policy
        if (first.id, candidate.cause) in self._stopped:
            return False
        if not (agent := self.today.agents.get(first.id)):
            return True
        if _shortens_lifetime(candidate):
            return sum(each.requests for each in candidate.workloads) >= _SHORTENING_REQUESTS
        if policy.compact_tokens:
            return policy.compact_tokens < agent.trigger_tokens
        is_held = self._is_held(candidate)
        if policy.idle_tokens:
            return agent.may_rest and not is_held
        return not (policy.output_limits and is_held)

    def way(self, candidate: Candidate, machine: Machine) -> Fitted | None:
        """Returns how to make the change on that machine, or None if its client cannot."""
        first = candidate.workloads[0]
        models = model_uses(self._uses.of(*candidate.workloads)) if first.is_agent else ()
        if replaced := candidate.policy.replaced_models:  # the new model comes from their provider
            models = [each for each in models if each.model_name in replaced]
        if candidate.lever == UPGRADE:
            way: HowTo | None = HowTo(phrases.upgrade(candidate, self.today.agents[first.id]))
        elif candidate.cause and candidate.is_fix:
            way = how_to_end(candidate.cause, first)
        else:
            way = how_to(candidate.policy, first, models)
        if way and (layers := machine.layers.get(first.source)):
            return fitted(way, first, models, layers, self.calls.settings.redact)
        return Fitted(way) if way else None

    def _is_held(self, candidate: Candidate) -> bool:
        """Whether it would replace a value that someone has set."""
        agent = self.today.agents.get(candidate.workloads[0].id)
        return bool(agent and any(credits.is_replaced(each, candidate) for each in agent.held))

    def _window_in_force(self, owned: Owned) -> Change:
        """Returns the change from an agent's default to the window in force."""
        agent = self.today.agents[owned[0].id]
        sides = (Side(each, each.baseline, agent.without_window(each.baseline)) for each in owned)
        return Change(tuple(sides), "worst")

    def _is_mostly_so(self, candidate: Candidate) -> bool:
        """Where lifetimes are mixed, the baseline keeps old calls that today's would not repeat."""
        first, change = candidate.workloads[0], candidate.judged
        if not (candidate.lever == "lifetime" and first.write_tokens) or first.ttl_seconds:
            return False
        start, own = search.recent_monday(change), self._uses.of(*candidate.workloads)
        cost_usd = fsum(each.cost_usd or 0 for each in own if (each.day or date.max) >= start)
        return search.recent_usd(change, self.replayer.effect(change)) < NOTABLE_SHARE * cost_usd

    def _least_usd(self, candidate: Candidate) -> float:
        """Returns what a candidate must save. It is more where someone has set a value."""
        if not self._is_held(candidate):
            return search.notable_usd(candidate)
        least_usd = search.clearly_better_usd(candidate)
        if candidate.lever != "compact":
            return least_usd
        # A smaller window nearly always saves a little more. It must double what this one saves.
        held = self.replayer.effect(self._window_in_force(candidate.workloads))
        return max(least_usd, held.evidence_usd)

    def _doubt(self, candidate: Candidate, doubt: search.Doubt | None) -> str:
        if candidate.policy == SHORT_WINDOW:
            return phrases.CHECK_DEPTH
        if not doubt and _shortens_lifetime(candidate):
            weeks = {monday_of(e.day) for e in self._uses.of(*candidate.workloads) if e.day}
            doubt = search.Doubt.FEW_WEEKS if len(weeks) < search.RECENT_WEEKS else None
        return self.ways[candidate].obstacle or (phrases.DOUBTS[doubt] if doubt else "")

    def _short_windows(self) -> Iterator[search.Step]:
        """Yields those that beat each other change to their calls. They stand in for the others."""

        def saving_usd(candidate: Candidate) -> float:
            return self.replayer.effect(candidate.change).evidence_usd

        for window in (each for each in self.doubts if each.policy == SHORT_WINDOW):
            rivals = (e.candidate for e in self.steps if e.candidate.workloads == window.workloads)
            if saving_usd(window) > max(map(saving_usd, rivals), default=0):
                yield search.Step(window, 0, is_in_plan=False)


def _shortens_lifetime(candidate: Candidate) -> bool:
    """Where a person sets the pace, that saves a little in quiet weeks, and loses in others."""
    first, policy = candidate.workloads[0], candidate.policy
    is_shorter = policy.ttl_seconds == SHORT_TTL_SECONDS != first.ttl_seconds
    return first.is_agent and not first.is_subagent and (is_shorter or policy.caching is False)
