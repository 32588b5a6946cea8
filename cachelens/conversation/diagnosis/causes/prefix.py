"""What comes before the messages changed. diff.py finds the evidence in logged requests."""

from cachelens.conversation.diagnosis.causes.definition import (
    Cause,
    Rank,
    Rule,
    Trait,
    Words,
    own_root,
)
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair, Side, differs
from cachelens.core.units import count


def shown_changes(cause: str) -> Rule:
    """The rule of a change to the prefix: all that the diff shows of it, and then the log."""

    def rule(pair: Pair) -> list[Found]:
        shown: list[Found] = []
        if pair.diff:
            for change in pair.diff.changes:
                if change.cause == cause:
                    shown.append(change)
        if pair.findings:
            for found in pair.findings:
                if found.cause == cause and (
                    found.confidence != "likely" or not pair.is_fully_logged
                ):
                    shown.append(found)
        return shown

    return rule


TOOLS_CHANGED = Cause(
    name="tools_changed",
    title="Tool list changed",
    explanation="Tool definitions come first in a prompt, so a change discards all that is cached.",
    fix="Keep the tools and their order fixed for the whole conversation.",
    agent_fix="Connect MCP servers and plugins before a session begins, not during it.",
    endpoint_fix="Send the same tools on every call, sorted by name.",
    goal="Stop the tool list from changing",
    traits=Trait.SPOILS_SHARED_PROMPT,
    rules={Rank.PREFIX: shown_changes("tools_changed")},
    wording={
        "edited": lambda tool: own_root(f"tool `{tool}` edited"),
        "added": lambda tool, position: (
            f"tool `{tool}` added at position {position}",
            f"tool `{tool}` is added mid-conversation",
        ),
        "removed": lambda tool, position: (
            f"tool `{tool}` removed from position {position}",
            f"tool `{tool}` is removed mid-conversation",
        ),
        "moved": lambda tool, origin, position: (
            f"tools reordered: `{tool}` moved from position {origin} to {position}",
            "the order of the tools changes",
        ),
    },
)


def _system(what: str) -> Words:
    return own_root(f"the system prompt {what}")


SYSTEM_CHANGED = Cause(
    name="system_changed",
    title="System prompt changed",
    explanation="The system prompt differed from the last call's, so all after it was billed "
    "again.",
    fix="Move timestamps, ids and other changing text into the latest message.",
    goal="Stop the system prompt from changing",
    traits=Trait.SPOILS_SHARED_PROMPT,
    rules={Rank.PREFIX: shown_changes("system_changed")},
    wording={
        "grown": lambda start: _system(f"grows at character {count(start)}"),
        "cut_off": lambda start: _system(f"is cut off at character {count(start)}"),
        "timestamp": lambda start: _system(
            f"changes at character {count(start)}, in what looks like a timestamp"
        ),
        "id": lambda start: _system(
            f"changes at character {count(start)}, in what looks like an id"
        ),
        "hidden": lambda start: _system(f"changes at or after character {count(start)}"),
        "edited": lambda start, end: _system(
            f"changes between characters {count(start)} and {count(end)}"
        ),
    },
)


_shown_params = shown_changes("params_changed")


def _params_changed(pair: Pair) -> list[Found]:
    found, previous, current = _shown_params(pair), pair.previous, pair.current
    is_same = previous.settings == current.settings and previous.speed == current.speed
    if is_same or pair.is_fully_logged:
        return found
    before = _settings(previous)
    return found + [
        PARAMS_CHANGED.evidence("likely", "setting", name=name, before=before[name], after=value)
        for name, value in _settings(current).items()
        if differs(before.get(name), value)
    ]


def _settings(side: Side) -> dict[str, str]:
    return {**(side.settings or {}), "speed": side.speed or "standard"}


def _setting(value: str | None) -> str:
    return "not set" if value is None else value


PARAMS_CHANGED = Cause(
    name="params_changed",
    title="Request settings changed",
    explanation="Thinking, effort, tool choice, speed and betas are part of what is cached.",
    fix="Set thinking, effort and speed when a conversation starts, and leave them.",
    agent_fix="Choose thinking, effort and fast mode when a session begins, and leave them.",
    goal="Stop request settings from changing",
    rules={Rank.PREFIX: _params_changed},
    wording={
        "setting": lambda name, before, after: (
            f"{name} changed from {_setting(before)} to {_setting(after)}",
            f"{name} changes mid-conversation",
        )
    },
)
