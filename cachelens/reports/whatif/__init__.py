"""Everything that `cachelens whatif` reports."""

from collections.abc import Sequence
from itertools import chain
from math import fsum

from msgspec import Struct

from cachelens.clients import agents
from cachelens.core.database import sql
from cachelens.core.errors import CachelensError
from cachelens.core.units import plural, share
from cachelens.replay.engine import Cost, load_steps, replayed_costs
from cachelens.replay.policy import IN_FORCE, Policy, parse_policy
from cachelens.replay.settings import describe, how_to
from cachelens.results.calls import Calls
from cachelens.sections import spend
from cachelens.sections.cuts import CutPayoff, cut_payoffs
from cachelens.sections.intake.caveats import period_caveats

_LIFETIMES = ("ttl:5m", "ttl:1h", "none", "ttl:5m+keepalive:15", "ttl:5m+keepalive:45")
_COMPACT_TOKENS = (100_000, 200_000, 400_000)
_WINDOWS = ("fixed:4", "fixed:6", "fixed:10", "sliding:6")


class Outcome(Struct):
    policy: str
    cost_usd: float
    saving_usd: float  # against the replay of the logs as they are, so that its error cancels
    saving_share: float | None
    drops_context: bool
    description: str
    change: str | None = None  # None where the client has no setting for it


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
    warnings = period_caveats(calls)
    totals = spend.totals(calls)
    if totals.input_usd is None:
        raise CachelensError(f"there is no call with known rates to replay. {' '.join(warnings)}")
    windows = {} if given else _windows_by_source(calls)
    candidates = given or [*_general_candidates(calls), *chain(*windows.values())]
    policies = list(dict.fromkeys([IN_FORCE, *candidates]))
    costs = replayed_costs(calls, policies)
    if any(policy.model for policy in given):
        warnings.append("Another model is priced on the same tokens; its own counts would differ.")
    if automatic := sum(row.automatic_requests for row in costs if not row.policy_id):
        warnings.append(
            f"The provider manages the cache of {plural(automatic, 'call')}, "
            "so none, ttl and keepalive leave those as they are."
        )

    groups = []
    for name in dict.fromkeys(map(_group_name, costs)):
        rows = [row for row in costs if _group_name(row) == name]
        shown = given or [each for each in policies[1:] if _suits(each, rows, windows)]
        groups.append(_ranked(_group(name, rows, policies, shown)))
    whole = _group("all", costs, policies, given or policies[1:])
    return WhatIf(
        actual_usd=totals.cost_usd or 0,
        replayed_usd=whole.replayed_usd,
        replay_error=share(whole.replayed_usd - whole.actual_usd, whole.actual_usd),
        policies=(whole if given else _ranked(whole)).policies,
        groups=sorted(groups, key=lambda group: -group.actual_usd),
        totals=totals,
        cut_payoffs=cut_payoffs(calls),
        warnings=warnings,
    )


def _general_candidates(calls: Calls) -> list[Policy]:
    largest = calls.value("SELECT max(prompt_tokens) FROM selected($selection)")
    compactions = (
        f"{lifetime}compact:{tokens}"
        for tokens in _COMPACT_TOKENS
        if tokens < largest
        for lifetime in ("ttl:5m+", "ttl:1h+")
    )
    return [parse_policy(name) for name in (*_LIFETIMES, *compactions)]


def _windows_by_source(calls: Calls) -> dict[str, list[Policy]]:
    """A window of a few exchanges is no way to run a coding agent."""
    load_steps(calls, calls.batches())
    windows = {}
    for usual in calls.db.rows(
        _Application, sql("reports/whatif/applications"), agents=list(agents())
    ):
        # The cut must leave the prompt clear of the minimum, with room for several exchanges.
        low = max(1.125 * usual.minimum_tokens, usual.opening_tokens + 6 * usual.growth_tokens, 100)
        high = max(1.5 * usual.minimum_tokens, low + 8 * usual.growth_tokens, low + 200)
        stepped = f"stepped:{round(low, -2):.0f}-{round(high, -2):.0f}"
        windows[usual.source] = [parse_policy(name) for name in (*_WINDOWS, stepped)]
    return windows


def _suits(policy: Policy, costs: list[Cost], windows: dict[str, list[Policy]]) -> bool:
    if policy.history is None:
        return True
    if policy.history.compact_tokens:
        logged = (row.largest_prompt_tokens for row in costs if not row.policy_id)
        return max(logged) > policy.history.compact_tokens
    return policy in windows.get(costs[0].source, ())


def _group_name(row: Cost) -> str:
    if row.source not in agents():
        return f"{row.source} threads"
    return f"{agents()[row.source].name} {'subagents' if row.is_subagent else 'main threads'}"


def _group(
    name: str, costs: list[Cost], policies: list[Policy], shown: Sequence[Policy]
) -> ThreadGroup:
    logged = [row for row in costs if not row.policy_id]
    replayed_usd = fsum(row.usd for row in logged)
    largest = max(logged, key=lambda row: row.usd)
    outcomes = []
    for policy in shown:
        cost_usd = fsum(row.usd for row in costs if policies[row.policy_id] == policy)
        outcomes.append(
            Outcome(
                policy.name,
                cost_usd,
                replayed_usd - cost_usd,
                share(replayed_usd - cost_usd, replayed_usd),
                policy.history is not None,
                describe(policy),
                how_to(policy, largest.source, largest.is_subagent),
            )
        )
    requests, actual_usd = sum(row.requests for row in logged), fsum(r.actual_usd for r in logged)
    return ThreadGroup(name, requests, actual_usd, replayed_usd, outcomes)


def _ranked(group: ThreadGroup) -> ThreadGroup:
    group.policies.sort(key=lambda outcome: (round(outcome.cost_usd, 9), outcome.drops_context))
    return group
