"""The words of an action: what it is, where it holds, and its price in other terms."""

import json
from collections.abc import Sequence

from msgspec import structs

from cachelens.clients.levers import Default, version_of
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.replay.policy import Policy
from cachelens.core.lifetimes import SHORT_RETENTION_SECONDS, SHORT_TTL_SECONDS
from cachelens.core.units import count, duration, plural
from cachelens.render.labels import capitalized, first_few
from cachelens.replay.candidates import UPGRADE, Candidate
from cachelens.replay.endpoints import Endpoint, Flaw
from cachelens.replay.settings import describe
from cachelens.replay.today.in_force import Agent, Held
from cachelens.replay.workloads import Owned
from cachelens.sections.actions.search import RECENT_WEEKS, Doubt

DOUBTS = {
    Doubt.MAY_LOSE: "It may as well cost money.",
    Doubt.ONE_SESSION: "Without its best session, it may save nothing.",
    Doubt.LOST_LATELY: f"It would have cost money in the last {RECENT_WEEKS} weeks.",
    Doubt.FEW_WEEKS: f"It needs {RECENT_WEEKS} weeks of logs: one with long pauses can undo it.",
}
CHECK_DEPTH = "Replies may need more of the history: `cachelens depth PATH` checks how much."


def title(candidate: Candidate) -> str:
    """It leaves out a lifetime that is in use."""
    policy, owned = candidate.policy, candidate.workloads
    if candidate.lever == UPGRADE:
        version = max((each.since or "" for each in _new_defaults(owned)), key=version_of)
        return f"Upgrade {owned[0].client_name} to {version} or later"
    if candidate.cause and (candidate.is_fix or policy.mends_shared_prompt):
        return f"{CAUSES[candidate.cause].goal} {where(owned)}"
    is_in_use = policy.ttl_seconds == owned[0].ttl_seconds
    what = describe(structs.replace(policy, ttl_seconds=None) if is_in_use else policy)
    return f"{what} {where(owned)}"


def upgrade(candidate: Candidate, agent: Agent) -> str:
    """Returns what the new version does, and how to get it."""
    levers, habits = candidate.workloads[0].levers, []
    for each in _new_defaults(candidate.workloads):
        if version_of(each.since) > version_of(agent.version):
            is_idle = levers.idle and each in levers.idle.defaults
            habits.append(
                f"{'idle sessions above' if is_idle else 'at'} {count(each.tokens)} tokens"
            )
    return (
        f"{levers.upgrade} The latest session ran {agent.version}. "
        f"New versions compact {', and '.join(habits)}, with nothing set."
    )


def _new_defaults(owned: Owned) -> list[Default]:
    sized = filter(None, (owned[0].levers.compact, owned[0].levers.idle))
    return [each for lever in sized for each in lever.defaults if each.since]


def switch(model: str, replaced: Sequence[str], owned: Owned) -> str:
    others = f" and {plural(len(replaced) - 1, 'other older model')}" if replaced[1:] else ""
    return f"{model} in place of {replaced[0]}{others} {where(owned)}"


def what_is_held(held: Held) -> str:
    policy, value = held.policy, held.value
    if held.lever == UPGRADE:
        return f"{held.workloads[0].client_name} {value}"
    if policy.compact_tokens:
        about = "" if held.stated else "about "
        what = f"Compaction at {about}{count(policy.compact_tokens)} tokens"
    elif policy.idle_tokens:
        what = f"Idle compaction above {count(policy.idle_tokens)} tokens"
    elif policy.ttl_seconds:
        what = capitalized(describe(policy).removeprefix("Use "))
    else:
        what = "A limit on tool results"
    setting = f" ({held.name} {_shown(value)})" if isinstance(value, int | float | str) else ""
    return f"{what}{setting} {where(held.workloads)}"


def how_to_undo(held: Held, file: str | None) -> str:
    if held.lever == UPGRADE:
        return ""
    if held.is_applied:
        return f"To undo it: `cachelens apply --undo --only {held.name}`"
    file = file or held.workloads[0].levers.file
    if held.earlier_value:
        return f"To undo it, set {held.name} to {json.dumps(held.earlier_value)} in {file}."
    return f"To undo it, remove {held.name} from {file}."


def _shown(value: object) -> str:
    return count(value) if type(value) is int else str(value)


def where(owned: Owned) -> str:
    first = owned[0]
    if first.is_agent:
        has_main = any(not each.is_subagent for each in owned)
        return f"in {first.client_name}" + ("" if has_main else "'s subagents")
    if first.endpoint:
        return f"for endpoint {first.endpoint.name}"
    if first.is_beside_endpoints:
        kind, team = ("", f" of team {first.team}") if first.team else (f"{first.client_name} ", "")
        if first.has_sessions:
            return f"in the {kind}conversations{team}"
        return f"for the other {kind}one-off calls{team}"
    return f"for team {first.team}" if first.team else f"for the {first.client_name} calls"


def for_people(names: Sequence[str]) -> str:
    return f" for {first_few(names)}" if names else ""


def tradeoff(candidate: Candidate, compactions: int, logged_seconds: float | None) -> str:
    policy = candidate.policy
    if policy.compacts or candidate.lever == UPGRADE:
        more = plural(compactions, "more compaction") if compactions > 0 else "Earlier compactions"
        if policy.idle_tokens:
            more += ", while you are away"
        elif logged_seconds and logged_seconds >= 1:
            more += f", about {duration(logged_seconds)} each"
        return f"{more}. A summary loses detail."
    if policy.output_limits:
        return "The model sees less of long results. It is assumed to fetch half the rest."
    if policy.window_pairs is not None:
        return "The model sees less of the conversation."
    if policy.step_tokens:
        return f"Prompts grow to {count(policy.step_tokens[1])} tokens between cuts."
    if policy.keepalive_seconds:
        return "Requests are sent while you are away. They are paid for in this figure."
    if not candidate.workloads[0].endpoint and (seconds := lifetime_seconds(policy)):
        rests = f" It brings {plural(compactions, 'idle compaction')}." * (compactions > 0)
        if seconds in (SHORT_TTL_SECONDS, SHORT_RETENTION_SECONDS):
            return f"A pause of over {duration(seconds)} then costs a rewrite."
        return f"Writes cost more.{rests}"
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
    return 0 if policy.caching is False else policy.ttl_seconds or policy.retention_seconds


def lifetime(seconds: int | None) -> str:
    if seconds == 0:
        return "Its calls read too little for a cache to pay."
    return f"A lifetime of {duration(seconds)} suits its traffic best." if seconds else ""
