"""The setting or code change that puts a policy into force.

An agent's settings are in clients/. The request fields are those of the Anthropic Messages API.
"""

from cachelens.clients import Fixes, agents
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.core.units import count, duration, plural
from cachelens.replay.policy import Policy


def describe(policy: Policy) -> str:
    """In the imperative, with no full stop."""
    rule, steps = policy.history, []
    if policy.model:
        steps.append(f"switch to {policy.model}")
    if policy.caching is False:
        steps.append("turn caching off")
    if policy.ttl_seconds:
        is_long = policy.ttl_seconds == LONG_TTL_SECONDS
        steps.append(f"use the {'1-hour' if is_long else '5-minute'} cache")
    if policy.keepalive_seconds:
        steps.append(f"keep the cache warm for {duration(policy.keepalive_seconds)} after a call")
    if rule and rule.window_pairs is not None:
        steps.append(f"send only the last {plural(rule.window_pairs, 'exchange')}")
    if rule and rule.step_tokens:
        steps.append(
            "cut the prompt to {} tokens when it passes {}".format(*map(count, rule.step_tokens))
        )
    if rule and rule.compact_tokens is not None:
        steps.append(f"compact at {count(rule.compact_tokens)} tokens")
    text = " and ".join(steps) or "change nothing"
    return text[0].upper() + text[1:]


def how_to(policy: Policy, source: str, is_subagent: bool) -> str | None:
    """None where the client offers no way to do it."""
    agent = agents().get(source)
    steps = _in_agent(policy, agent.fixes_for(is_subagent)) if agent else _in_own_code(policy)
    return None if steps is None else " ".join(steps)


def _in_agent(policy: Policy, fixes: Fixes) -> list[str] | None:
    steps = []
    if policy.model:
        steps.append(fixes.model and fixes.model.replace("{model}", policy.model))
    if policy.caching is False:
        steps.append(fixes.caching_off)
    if policy.ttl_seconds:
        steps.append(fixes.long_ttl if policy.ttl_seconds == LONG_TTL_SECONDS else fixes.short_ttl)
    if policy.keepalive_seconds:
        steps.append(fixes.keepalive)
    if policy.history:
        steps.append(fixes.window if policy.history.is_window else fixes.compact)
    return [step for step in steps if step] if all(steps) else None


def _in_own_code(policy: Policy) -> list[str]:
    steps = [f'Send "model": "{policy.model}".'] if policy.model else []
    if policy.caching is False:
        steps.append("Remove every cache_control marker from the requests.")
    elif policy.caching:
        ttl = ', "ttl": "1h"' if policy.ttl_seconds == LONG_TTL_SECONDS else ""
        steps.append(f'Mark the last message with "cache_control": {{"type": "ephemeral"{ttl}}}.')
    if policy.keepalive_seconds:
        steps.append(
            "While idle, resend the last request just before it expires, with max_tokens 1."
        )
    if policy.history:
        steps.append("Shorten `messages` in the code that builds the request.")
    return steps
