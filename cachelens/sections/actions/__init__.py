"""What to change, with the saving replayed on the selected calls. No action drops context."""

from collections import defaultdict
from collections.abc import Iterator
from math import fsum

from msgspec import Struct

from cachelens.clients import agents
from cachelens.diagnosis.causes import CAUSES, Trait, causes_with
from cachelens.replay.engine import Cost, replayed_costs
from cachelens.replay.policy import IN_FORCE, Policy, parse_policy
from cachelens.replay.settings import describe, how_to
from cachelens.results.calls import Calls
from cachelens.sections.waste import CauseTotal

_LIFETIMES = [parse_policy(name) for name in ("ttl:5m", "ttl:1h", "none")]
_WHOLE_PROMPT = Policy("cache_not_requested", caching=True, caches_whole_prompt=True)
# What follows from the policy cannot be replayed as if it were gone, but for this one fix.
_NO_REPLAY = set(causes_with(Trait.REPLAYED)) - {_WHOLE_PROMPT.name}
_NO_ACTION = causes_with(Trait.LAST_RESORT)
_MIN_SAVING_SHARE = 0.005  # of a workload's cost: less is within the model's own error


class Action(Struct):
    title: str
    change: str
    saving_usd: float | None  # replayed
    waste_usd: float | None = None  # what its cause cost
    policy: str | None = None
    cause: str | None = None
    is_likely: bool = False  # most of the cause's misses were inferred


def actions(calls: Calls, causes: list[CauseTotal]) -> list[Action]:
    """Best first. Each is replayed alone, so their savings overlap."""
    wasted = {
        each.cause: each
        for each in causes
        if each.rebilled_usd and not each.is_expected and each.cause not in _NO_ACTION
    }
    fixes = [
        _WHOLE_PROMPT if cause == _WHOLE_PROMPT.name else Policy(cause, without_cause=cause)
        for cause in wasted
        if cause not in _NO_REPLAY
    ]
    policies = [IN_FORCE, *_LIFETIMES, *fixes]
    costs = replayed_costs(calls, policies)
    in_force = {(*_workload(row), row.fault): row.usd for row in costs if not row.policy_id}
    savings: dict[Policy, dict[Workload, float]] = defaultdict(lambda: defaultdict(float))
    for row in costs:
        saving = in_force[*_workload(row), row.fault] - row.usd if row.policy_id else row.usd
        savings[policies[row.policy_id]][_workload(row)] += saving

    found = list(_lifetime_actions(savings))
    for cause, total in wasted.items():
        fix = next((each for each in fixes if each.name == cause), None)
        saving = _fix_saving(fix, savings[fix]) if fix else 0
        if saving or not fix:
            definition = CAUSES[cause]
            found.append(
                Action(
                    definition.goal,
                    definition.fix,
                    saving or None,
                    total.rebilled_usd,
                    cause=cause,
                    is_likely=2 * total.likely_misses > total.misses,
                )
            )
    return sorted(found, key=lambda each: (-(each.saving_usd or 0), -(each.waste_usd or 0)))


Workload = tuple[str, str | None, bool]


def _workload(row: Cost) -> Workload:
    return row.source, row.team, row.is_subagent


def _fix_saving(fix: Policy, savings: dict[Workload, float]) -> float:
    """A coding agent places its own breakpoints: its user cannot move them."""
    return fsum(
        usd
        for (source, _, _), usd in savings.items()
        if usd > 0 and not (fix is _WHOLE_PROMPT and source in agents())
    )


def _lifetime_actions(savings: dict[Policy, dict[Workload, float]]) -> Iterator[Action]:
    """Under `IN_FORCE`, `savings` holds each workload's cost."""
    for workload, cost_usd in savings[IN_FORCE].items():
        source, team, is_subagent = workload
        options = [
            (savings[policy][workload], policy, change)
            for policy in _LIFETIMES
            if (change := how_to(policy, source, is_subagent))
        ]
        saving, policy, change = max(options, key=lambda each: each[0], default=(0, IN_FORCE, ""))
        if saving > _MIN_SAVING_SHARE * cost_usd:
            whose = agents()[source].name if source in agents() else f"the {source} calls"
            where = f"team {team}" if team else whose
            title = f"{describe(policy)} for {where}" + (" subagents" if is_subagent else "")
            yield Action(title, change, saving, policy=policy.name)
