"""Everything that `cachelens whatif` reports."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from math import fsum

from msgspec import Struct
from msgspec.structs import replace

from cachelens.clients import agents
from cachelens.conversation.replay.policy import IN_FORCE, Policy, parse_policy
from cachelens.core.database import sql
from cachelens.core.errors import CachelensError
from cachelens.core.units import plural, share
from cachelens.replay.candidates import candidates
from cachelens.replay.replayer import Change, Replayer
from cachelens.replay.settings import describe, how_to
from cachelens.replay.tariffs import check_priced
from cachelens.replay.uses import ByWorkload, Use, uses, wastes
from cachelens.replay.workloads import Workload, model_uses, workloads
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake.caveats import caveats

_IN_OWN_CODE = ("none", "ttl:5m", "fixed:4", "fixed:6", "fixed:10", "sliding:6")
_MIN_SHOWN_SHARE = 0.0005  # of the cost: less would read as 0.0%


class Outcome(Struct):
    policy: str
    cost_usd: float
    saving_usd: float  # against the replay of the logs as they are, so that its error cancels
    saving_share: float | None
    drops_context: bool
    description: str
    change: str | None = None  # None where the client has no setting for it
    compactions: int = 0  # more than were logged


class ThreadGroup(Struct):
    name: str
    requests: int
    actual_usd: float
    replayed_usd: float
    policies: list[Outcome]


class WhatIf(Struct, kw_only=True):
    actual_usd: float
    replayed_usd: float
    replay_error: float | None
    policies: list[Outcome]
    groups: list[ThreadGroup]
    totals: spend.Totals
    cut_payoffs: list[CutPayoff]
    warnings: list[str]


class _Application(Struct):
    source: str
    minimum_tokens: int
    opening_tokens: int
    growth_tokens: int


def whatif(calls: Calls, given: Sequence[Policy]) -> WhatIf:
    warnings = caveats(calls)
    totals = spend.totals(calls)
    if totals.input_usd is None:
        raise CachelensError(f"there is no call with known rates to replay. {' '.join(warnings)}")
    for model in filter(None, (each.model for each in given)):
        check_priced(calls.book, model)
    replayer, daily = Replayer(calls), uses(calls)
    everything, named = tuple(workloads(calls)), defaultdict[str, list[Workload]](list)
    for each in everything:
        named[_group_name(each)].append(each)
    suited = {} if given else _suited(calls, everything)
    policies = list(given or dict.fromkeys(chain(*suited.values())))
    scopes = everything, *named.values()
    replayer.run(Change.of(each, scope) for scope in scopes for each in (IN_FORCE, *policies))

    groups = [
        _group(name, replayer, tuple(members), given or suited.get(name, ()), daily)
        for name, members in named.items()
    ]
    whole = _group("all", replayer, everything, policies, daily)
    if not given:
        for group in (*groups, whole):
            group.policies = [each for each in group.policies if _changes_something(each)]
    for group in groups if given else (*groups, whole):
        group.policies.sort(key=lambda each: (round(each.cost_usd, 9), each.drops_context))
    return WhatIf(
        actual_usd=totals.cost_usd or 0,
        replayed_usd=whole.replayed_usd,
        replay_error=share(whole.replayed_usd - whole.actual_usd, whole.actual_usd),
        policies=whole.policies,
        groups=sorted(groups, key=lambda group: -group.actual_usd),
        totals=totals,
        cut_payoffs=cut_payoffs(calls),
        warnings=warnings + _caveats(given, everything),
    )


def _caveats(given: Sequence[Policy], found: Sequence[Workload]) -> list[str]:
    notes = []
    if any(each.model for each in given):
        notes.append(
            "Another model is priced on the same text. Claude 4.7 and later are taken to count "
            "30% more tokens than earlier ones, and other models as many as were logged."
        )
    automatic = sum(each.automatic_requests for each in found if not each.has_options)
    if automatic and any(each.caching is not None for each in given):
        notes.append(
            f"The provider manages the cache of {plural(automatic, 'call')}, "
            "so none, ttl and keepalive leave those as they are."
        )
    return notes


def _suited(calls: Calls, found: Sequence[Workload]) -> dict[str, list[Policy]]:
    """What the plan tries, by group. The user's own code also gets windows of a few exchanges."""
    suited = defaultdict[str, dict[Policy, None]](dict)
    for candidate in candidates(found, wastes(calls)):
        for each in () if candidate.is_fix else candidate.workloads:
            suited[_group_name(each)][candidate.policy] = None
    query = sql("reports/whatif/applications")
    applications = {
        each.source: each for each in calls.rows(_Application, query, agents=[*agents()])
    }
    for each in found:
        if not each.endpoint and (usual := applications.get(each.source)):
            names = *_IN_OWN_CODE, _stepped(usual)
            suited[_group_name(each)] |= dict.fromkeys(map(parse_policy, names))
    return {name: list(policies) for name, policies in suited.items()}


def _stepped(usual: _Application) -> str:
    """The cut must leave the prompt clear of the minimum, with room for several exchanges."""
    low = max(1.125 * usual.minimum_tokens, usual.opening_tokens + 6 * usual.growth_tokens, 100)
    high = max(1.5 * usual.minimum_tokens, low + 8 * usual.growth_tokens, low + 200)
    return f"stepped:{round(low, -2):.0f}-{round(high, -2):.0f}"


def _changes_something(outcome: Outcome) -> bool:
    return abs(outcome.saving_share or 0) >= _MIN_SHOWN_SHARE


def _group_name(workload: Workload) -> str:
    if not workload.is_agent:
        return f"{workload.source} {'endpoints' if workload.endpoint else 'threads'}"
    return f"{workload.client_name} {'subagents' if workload.is_subagent else 'main threads'}"


def _group(
    name: str,
    replayer: Replayer,
    members: tuple[Workload, ...],
    policies: Sequence[Policy],
    daily: ByWorkload[Use],
) -> ThreadGroup:
    replayed_usd = replayer.replayed_usd(members)
    largest = max(members, key=lambda each: each.cost_usd)
    used = model_uses(daily.of(largest))
    outcomes = []
    for policy in policies:
        is_one_of_many = policy.mends_shared_prompt and len(members) > 1
        way = how_to(policy, replace(largest, endpoint=None) if is_one_of_many else largest, used)
        effect = replayer.effect(Change.of(policy, members))
        outcomes.append(
            Outcome(
                policy.name,
                replayed_usd - effect.saving_usd,
                effect.saving_usd,
                share(effect.saving_usd, replayed_usd),
                policy.drops_context,
                describe(policy),
                way.sentence if way else None,
                effect.compactions,
            )
        )
    requests, actual_usd = sum(e.requests for e in members), fsum(e.cost_usd for e in members)
    return ThreadGroup(name, requests, actual_usd, replayed_usd, outcomes)
