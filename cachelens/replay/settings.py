"""The setting or code change that puts a policy into force.

Names are as of December 2026: Claude Code 2.1, Pi, and the Anthropic Messages API.
"""

from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.core.units import count, duration, plural
from cachelens.replay.policy import Policy

AGENT_NAMES = {"claude-code": "Claude Code", "pi": "Pi", "codex": "Codex"}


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
    if source == "claude-code":
        steps = _in_claude_code(policy, is_subagent)
    elif source in AGENT_NAMES:
        steps = _in_other_agent(policy, source)
    else:
        steps = _in_own_code(policy)
    return None if steps is None else " ".join(steps)


def _needs_own_code(policy: Policy) -> bool:
    return bool((policy.history and policy.history.is_window) or policy.keepalive_seconds)


def _in_claude_code(policy: Policy, is_subagent: bool) -> list[str] | None:
    if _needs_own_code(policy):
        return None
    steps = []
    if policy.model:
        name = "CLAUDE_CODE_SUBAGENT_MODEL" if is_subagent else "ANTHROPIC_MODEL"
        steps.append(f"Set {name}={policy.model}.")
    if policy.caching is False:
        if is_subagent:
            return None
        steps.append("Set DISABLE_PROMPT_CACHING=1; it applies to subagents too.")
    if policy.ttl_seconds:
        name = "subagentPromptCacheTtl" if is_subagent else "promptCacheTtl"
        value = "1h" if policy.ttl_seconds == LONG_TTL_SECONDS else "5m"
        steps.append(f'Set "{name}": "{value}" in Claude Code\'s settings.json.')
    if policy.history:
        steps.append("Run /compact at that size, or lower CLAUDE_CODE_AUTO_COMPACT_WINDOW.")
    return steps


def _in_other_agent(policy: Policy, source: str) -> list[str] | None:
    if _needs_own_code(policy) or policy.caching is False:
        return None
    steps = [f"Start with --model {policy.model}."] if policy.model else []
    if policy.ttl_seconds:
        if source != "pi":
            return None
        is_long = policy.ttl_seconds == LONG_TTL_SECONDS
        steps.append("Set PI_CACHE_RETENTION=long." if is_long else "Unset PI_CACHE_RETENTION.")
    return [*steps, "Run /compact at that size."] if policy.history else steps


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
