"""Chooses a safe value for each lever, and the changes that make up the plan."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from enum import Enum, auto
from functools import reduce
from math import fsum
from typing import get_args

from msgspec import Struct, structs

from cachelens.conversation.replay.policy import NO_CHANGE, Policy
from cachelens.core.period import monday_of
from cachelens.core.units import LEAST_SHOWN_USD
from cachelens.replay.aftermath import Outlook
from cachelens.replay.candidates import NOTABLE_SHARE, SHORT_WINDOW, UPGRADE, Candidate, knee
from cachelens.replay.replayer import Change, Effect, Replayer, Side
from cachelens.replay.workloads import Workload

MAX_PLAN_ACTIONS = 5
RECENT_WEEKS = 8
_NOTABLE_LOSSY_SHARE = 0.01  # of the cost
_CLEARLY_BETTER_SHARE = 0.02  # of the cost, that a change must save where another does its job
_MIN_ADDED_SHARE = 0.25  # of a change's own saving: with less, earlier ones have done its work
_SETTLED_SHARE = 0.5  # of the largest saving: a size that was chosen stays while it keeps this
_SETTLED_COMPACTIONS_RATIO = 3  # and needs at most this many times the knee's compactions


class Doubt(Enum):
    """Why a change is not safe."""

    MAY_LOSE = auto()
    ONE_SESSION = auto()
    LOST_LATELY = auto()
    FEW_WEEKS = auto()


class Step(Struct):
    candidate: Candidate
    added_usd: float  # in the period, on top of the steps before it
    is_in_plan: bool


Alternatives = dict[Hashable, list[Candidate]]  # by their `choice`


def alternatives(found: Iterable[Candidate]) -> Alternatives:
    by_lever = defaultdict(list)
    for each in found:
        by_lever[each.choice].append(each)
    return by_lever


def outlooks(change: Change) -> list[Change]:
    return [structs.replace(change, outlook=each) for each in get_args(Outlook)]


def notable_usd(candidate: Candidate) -> float:
    """Returns the least saving for which a candidate is shown.

    A setting must save a share of what its calls cost, and a larger share if it drops context. The
    fix of a fault gives nothing up, so any visible saving will do.
    """
    if candidate.is_fix:
        return LEAST_SHOWN_USD
    share = _NOTABLE_LOSSY_SHARE if _is_lossy(candidate) else NOTABLE_SHARE
    return max(LEAST_SHOWN_USD, share * fsum(each.cost_usd for each in candidate.workloads))


def clearly_better_usd(candidate: Candidate) -> float:
    return _CLEARLY_BETTER_SHARE * fsum(each.cost_usd for each in candidate.workloads)


def _second_compactions(planned: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yields idle compaction where a window is set or planned, which does most of its work."""
    windows = {w for each in planned if each.policy.compact_tokens for w in each.workloads}
    for each in planned:
        has_window = any(w in windows or w.baseline.compact_tokens for w in each.workloads)
        if each.policy.idle_tokens and has_window:
            yield each


def _is_lossy(candidate: Candidate) -> bool:
    return candidate.policy.drops_context and not candidate.cause


class Search:
    """It chooses on all of the evidence. Each candidate must have been run as it is `judged`."""

    def __init__(self, replayer: Replayer) -> None:
        self._replayer = replayer

    def picks(
        self, found: Alternatives, least_usd: Callable[[Candidate], float]
    ) -> dict[Candidate, Doubt | None]:
        """One value of each lever that saves enough, the best first. It is a safe one if any is."""
        picked = []
        for options in found.values():
            if notable := [e for e in options if self._effect(e).evidence_usd > least_usd(e)]:
                safe = [each for each in notable if self.is_safe(each)]
                picked.append(self._chosen(safe or notable, options))
        picked.sort(key=lambda e: (not self.is_safe(e), -self._effect(e).evidence_usd))
        # The steps mostly come in this order, so one pass serves for them too.
        additive = [each for each in picked if each.policy != SHORT_WINDOW]
        ranges = (change for each in picked for change in outlooks(each.change))
        self._replayer.run([*ranges, *stepwise(additive)])
        return {each: self._doubt(outlooks(each.change)) for each in picked}

    def steps(
        self, safe: Sequence[Candidate], doubted: Sequence[Candidate], cost_usd: float
    ) -> list[Step]:
        """Returns the plan's steps, then the others. Each is replayed on top of those before it.

        A step is dropped if the earlier ones have done most of its work. A step that adds too small
        a share of the bill is listed outside the plan. Either changes what the later steps add, so
        this repeats until the order is stable.
        """
        picks = [*safe, *doubted]
        alone_usd = {each: self._replayer.effect(each.change).evidence_usd for each in picks}
        planned, rest = list(safe), list(doubted)
        while True:
            order = planned + rest
            self._replayer.run(changes := stepwise(order))
            added = dict(zip(order, map(self._replayer.effect, changes), strict=True))
            usd = {each: effect.evidence_usd for each, effect in added.items()}
            useful = {each for each in order if usd[each] >= _MIN_ADDED_SHARE * alone_usd[each]}
            large = {e for e in order if usd[e] >= NOTABLE_SHARE * cost_usd or e is order[0]}
            large -= {e for e in _second_compactions(planned) if usd[e] < clearly_better_usd(e)}
            planned = [each for each in planned if each in useful and each in large]
            planned = planned[:MAX_PLAN_ACTIONS]
            rest = [each for each in picks if each in useful and each not in planned]
            if planned + rest == order:
                return [Step(each, added[each].saving_usd, each in planned) for each in order]

    def is_safe(self, candidate: Candidate) -> bool:
        return not self._doubt([candidate.judged])

    def _effect(self, candidate: Candidate) -> Effect:
        return self._replayer.effect(candidate.judged)

    def _doubt(self, changes: Sequence[Change]) -> Doubt | None:
        """Returns why a change is not safe under these outlooks, or None if it is safe.

        A safe change saves under each outlook, even without the session that gains most, and has
        not lost over the recent weeks.
        """
        effects = [*map(self._replayer.effect, changes)]
        if any(each.evidence_usd < LEAST_SHOWN_USD for each in effects):
            return Doubt.MAY_LOSE
        if any(each.evidence_usd - each.best_session_usd < LEAST_SHOWN_USD for each in effects):
            return Doubt.ONE_SESSION
        is_lost = recent_usd(changes[0], effects[0]) < -LEAST_SHOWN_USD
        return Doubt.LOST_LATELY if is_lost else None

    def _chosen(self, fit: Sequence[Candidate], options: Sequence[Candidate]) -> Candidate:
        """Picks one of a lever's values: the best, unless the lever drops context.

        Cost does not show what dropped context does to the replies. So such a lever takes a milder
        value: the size that earlier weeks settled on, or else the knee.
        """
        if not _is_lossy(fit[0]):
            return max(fit, key=lambda each: self._effect(each).evidence_usd)
        settled = self._settled(options) if fit[0].lever == "compact" else None
        if settled and settled in fit:
            return settled
        return knee(fit, lambda each: _up_to(self._effect(each), date.max))

    def _settled(self, options: Sequence[Candidate]) -> Candidate | None:
        """Goes through the weeks, and keeps a size for as long as it stays good enough.

        The knee moves with each large session. This way next week's report names the same size.
        """
        effects = {each: self._effect(each) for each in options}
        mondays = {week.monday or date.min for each in effects.values() for week in each.weeks}
        held = None
        for monday in sorted(mondays):
            so_far = {each: _up_to(effect, monday) for each, effect in effects.items()}
            largest_usd = max(each.saving_usd for each in so_far.values())
            best = knee(options, so_far.__getitem__)
            most_compactions = _SETTLED_COMPACTIONS_RATIO * max(1, so_far[best].compactions)
            weeks_usd = (
                e.saving_usd for e in effects[best].weeks if (e.monday or date.min) <= monday
            )
            # One week alone settles nothing.
            if so_far[best].saving_usd > max([0, *weeks_usd]) and not (
                held
                and so_far[held].saving_usd >= _SETTLED_SHARE * largest_usd
                and so_far[held].compactions <= most_compactions
            ):
                held = best
        return held


def recent_monday(change: Change) -> date:
    """Returns the first day of the last weeks in which its workloads had calls."""
    last_day = max(side.workload.last_day or date.max for side in change.sides)
    return monday_of(last_day - timedelta(weeks=RECENT_WEEKS - 1))


def recent_usd(change: Change, effect: Effect) -> float:
    start = recent_monday(change)
    return fsum(each.saving_usd for each in effect.weeks if (each.monday or date.max) >= start)


def _up_to(effect: Effect, monday: date) -> Effect:
    weeks = [each for each in effect.weeks if (each.monday or date.min) <= monday]
    return Effect(fsum(e.saving_usd for e in weeks), sum(e.compactions for e in weeks))


def stepwise(order: Sequence[Candidate]) -> list[Change]:
    """Returns each step as a change from the steps before it."""
    so_far: dict[Workload, Policy] = defaultdict(lambda: NO_CHANGE)
    changes = []
    for step in order:
        if step.lever == UPGRADE:  # every baseline has it, so it comes before all others
            changes.append(step.change)
            continue
        sides = []
        for each in step.workloads:
            before, so_far[each] = so_far[each], so_far[each].joined(step.policy)
            sides.append(Side(each, *(e.joined(each.baseline) for e in (so_far[each], before))))
        changes.append(Change(tuple(sides)))
    return changes


def together(picks: Sequence[Candidate]) -> Change:
    by_workload = defaultdict(list)
    for each in picks:
        for workload in each.workloads:
            by_workload[workload].append(each)
    sides = []
    for workload, own in by_workload.items():
        after = reduce(Policy.joined, (*(each.policy for each in own), workload.baseline))
        is_upgraded = any(each.lever == UPGRADE for each in own)
        before = (is_upgraded and workload.outdated_baseline) or workload.baseline
        sides.append(Side(workload, after, before))
    return Change(tuple(sides))
