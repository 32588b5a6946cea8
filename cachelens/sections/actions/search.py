"""Chooses a value for each lever, and the changes that make up the plan."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from math import fsum

from msgspec import Struct

from cachelens.conversation.replay.policy import Policy
from cachelens.core.units import LEAST_SHOWN_USD
from cachelens.replay.aftermath import Outlook
from cachelens.replay.candidates import NOTABLE_SHARE, Candidate, knee
from cachelens.replay.replayer import Change, Replayer
from cachelens.replay.workloads import Workload

MAX_PLAN_ACTIONS = 5
_NOTABLE_LOSSY_SHARE = 0.01  # of the cost
_MIN_ADDED_SHARE = 0.25  # of a change's own saving: with less, earlier ones have done its work


class Step(Struct):
    candidate: Candidate
    added_usd: float  # on top of the steps before it
    is_in_plan: bool


Alternatives = dict[tuple[str, tuple[Workload, ...]], list[Candidate]]  # by lever and workloads


def alternatives(found: Iterable[Candidate]) -> Alternatives:
    by_lever = defaultdict(list)
    for each in found:
        by_lever[each.lever, each.workloads].append(each)
    return by_lever


def chosen(replayer: Replayer, found: Alternatives) -> list[Candidate]:
    """One value of each lever that saves a notable amount, best first. They must have been run."""

    def saving_usd(each: Candidate) -> float:
        return replayer.effect(each.change).saving_usd

    picks = []
    for options in found.values():
        if notable := [each for each in options if saving_usd(each) > _least_usd(each)]:
            picks.append(
                knee(notable, lambda each: replayer.effect(each.change))
                if is_lossy(notable[0])
                else max(notable, key=saving_usd)
            )
    return sorted(picks, key=lambda each: -saving_usd(each))


def is_lossy(candidate: Candidate) -> bool:
    return candidate.policy.drops_context and not candidate.cause


def _least_usd(candidate: Candidate) -> float:
    if candidate.is_fix:
        return LEAST_SHOWN_USD
    share = _NOTABLE_LOSSY_SHARE if is_lossy(candidate) else NOTABLE_SHARE
    return max(LEAST_SHOWN_USD, share * fsum(each.cost_usd for each in candidate.workloads))


def steps(replayer: Replayer, picks: Sequence[Candidate]) -> list[Step]:
    """The plan's first, then smaller ones. Each is replayed on top of those before it."""
    least_usd = NOTABLE_SHARE * fsum(each.cost_usd for each in replayer.workloads)
    alone_usd = {each: replayer.effect(each.change).saving_usd for each in picks}
    planned, rest = list(picks), list[Candidate]()
    while True:
        order = planned + rest
        added_usd = dict(zip(order, _added_usd(replayer, order), strict=True))
        useful = {each for each in order if added_usd[each] >= _MIN_ADDED_SHARE * alone_usd[each]}
        kept = [e for e in planned if e in useful and (added_usd[e] >= least_usd or e is order[0])]
        planned = kept[:MAX_PLAN_ACTIONS]
        rest = [each for each in picks if each in useful and each not in planned]
        if planned + rest == order:
            return [Step(each, added_usd[each], each in planned) for each in order]


def _added_usd(replayer: Replayer, order: Sequence[Candidate]) -> list[float]:
    sides = _sides(order)
    replayer.run(change for _, after in sides for change in after)
    return [saving_of(replayer, after) - saving_of(replayer, before) for before, after in sides]


def added_by_session(
    replayer: Replayer, order: Sequence[Candidate], session_ids: Sequence[str]
) -> dict[str, list[float]]:
    sides = _sides(order)
    changes = [change for _, after in sides for change in after]
    saved = replayer.savings_by_session(changes, session_ids) if changes else {}
    return {
        each: [
            fsum(saved[c][each] for c in after) - fsum(saved[c][each] for c in before)
            for before, after in sides
        ]
        for each in session_ids
    }


def _sides(order: Sequence[Candidate]) -> list[tuple[list[Change], list[Change]]]:
    """Before and after each step. It changes only its own workloads, so only those are listed."""
    so_far: dict[Workload, Change] = {}
    sides = []
    for step in order:
        before = [so_far[each] for each in step.workloads if each in so_far]
        for each in step.workloads:
            policy = so_far[each].policy.joined(step.policy) if each in so_far else step.policy
            so_far[each] = Change(policy, (each,))
        sides.append((before, [so_far[each] for each in step.workloads]))
    return sides


def together(picks: Sequence[Candidate], outlook: Outlook) -> list[Change]:
    policies: dict[Workload, list[Policy]] = defaultdict(list)
    for each in picks:
        for workload in each.workloads:
            policies[workload].append(each.policy)
    return [
        Change(reduce(Policy.joined, parts), (workload,), outlook)
        for workload, parts in policies.items()
    ]


def saving_of(replayer: Replayer, changes: Sequence[Change]) -> float:
    return fsum(replayer.effect(change).saving_usd for change in changes)
