"""The words of an action: what it is, where it holds, and its price in other terms."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.replay.policy import Policy
from cachelens.core.units import count, duration, plural
from cachelens.render.labels import capitalized
from cachelens.replay.candidates import Candidate
from cachelens.replay.endpoints import Endpoint, Flaw
from cachelens.replay.settings import describe


def what(candidate: Candidate) -> str:
    """It leaves out a lifetime that is in use."""
    policy = candidate.policy
    if candidate.cause and (candidate.is_fix or policy.mends_shared_prompt):
        return CAUSES[candidate.cause].goal
    is_in_use = policy.ttl_seconds == candidate.workloads[0].ttl_seconds
    return describe(structs.replace(policy, ttl_seconds=None) if is_in_use else policy)


def where(candidate: Candidate) -> str:
    first = candidate.workloads[0]
    if first.is_agent:
        has_main = any(not each.is_subagent for each in candidate.workloads)
        return f"in {first.client_name}" + ("" if has_main else "'s subagents")
    if endpoint := first.endpoint:
        place = f"{Path(endpoint.file).name}:{endpoint.line}"
        return (
            f"for endpoint {endpoint.name} ({plural(endpoint.requests, 'call')}, such as {place})"
        )
    if first.is_beside_endpoints:
        whose = f"calls of team {first.team}" if first.team else f"{first.client_name} calls"
        return f"for the {whose} outside endpoints"
    return f"for team {first.team}" if first.team else f"for the {first.client_name} calls"


def tradeoff(candidate: Candidate, compactions: int, logged_seconds: float | None) -> str:
    policy = candidate.policy
    if policy.compacts:
        more = plural(compactions, "more compaction") if compactions > 0 else "Earlier compactions"
        if policy.idle_tokens:
            more += ", while you are away"
        elif logged_seconds:
            more += f", about {duration(logged_seconds)} each"
        return f"{more}. A summary loses detail."
    if policy.output_limits:
        return "The model sees less of long results. It is assumed to fetch half the rest."
    if policy.step_tokens:
        return f"Prompts grow to {count(policy.step_tokens[1])} tokens between cuts."
    if policy.keepalive_seconds:
        return "Requests are sent while you are away. They are paid for in this figure."
    if policy.fixed_causes and candidate.workloads[0].is_agent:
        return "A habit, not a setting: the figure is for avoiding every such miss."
    return ""


def finding(candidate: Candidate, endpoint: Endpoint) -> str:
    flaws = endpoint.flaws if candidate.policy.mends_shared_prompt else ()
    return f"{what_varies(flaws)} {lifetime(lifetime_seconds(candidate.policy))}".strip()


def what_varies(flaws: Sequence[Flaw]) -> str:
    return " ".join(
        f"{capitalized(each.evidence)}{f' (one of {each.calls:,} such calls)' * (each.calls > 1)}."
        if each.evidence and each.is_change
        else f"{CAUSES[each.cause].title} in {plural(each.calls, 'call')}."
        for each in flaws
    )


def lifetime_seconds(policy: Policy) -> int | None:
    return 0 if policy.caching is False else policy.ttl_seconds


def lifetime(seconds: int | None) -> str:
    if seconds == 0:
        return "Its calls read too little for a cache to pay."
    return f"A lifetime of {duration(seconds)} suits its traffic best." if seconds else ""
