"""The words of an action: what it is, where it holds, and its price in other terms."""

from msgspec import structs

from cachelens.core.units import count, duration, plural
from cachelens.diagnosis.causes import CAUSES
from cachelens.replay.candidates import Candidate
from cachelens.replay.settings import describe


def what(candidate: Candidate) -> str:
    """It leaves out a lifetime that is in use."""
    policy = candidate.policy
    if candidate.is_fix:
        return CAUSES[candidate.lever].goal
    is_in_use = policy.ttl_seconds == candidate.workloads[0].ttl_seconds
    return describe(structs.replace(policy, ttl_seconds=None) if is_in_use else policy)


def where(candidate: Candidate) -> str:
    first = candidate.workloads[0]
    if first.is_agent:
        has_main = any(not each.is_subagent for each in candidate.workloads)
        return f"in {first.client_name}" + ("" if has_main else "'s subagents")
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
