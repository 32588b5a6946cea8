"""Every cause of a miss. docs/causes.md is generated from these definitions."""

from enum import Flag, auto
from typing import NamedTuple


class Trait(Flag):
    """What other stages need to know of a cause. SQL sees each as a macro: `is_expected(cause)`."""

    EXPECTED = auto()  # the price of something done on purpose, so not waste
    SHORTENS_HISTORY = auto()
    DROPS_OLDEST = auto()  # messages, with no summary in their place
    RESETS_HISTORY = auto()  # what earlier calls added is no longer carried
    ONE_OFF_CUT = auto()  # later calls can pay back its rewrite
    REPLAYED = auto()  # a replay works it out from the policy, where it takes other causes as given
    RESTART = auto()  # beside a finer cause, the two are one event
    LAST_RESORT = auto()  # given when nothing else fits, so the user has nothing to change


class Cause(NamedTuple):
    name: str
    title: str
    explanation: str
    fix: str
    goal: str = ""  # heads the fix in a list of actions
    traits: Trait = Trait(0)

    @property
    def is_expected(self) -> bool:
        return Trait.EXPECTED in self.traits


CAUSES = {
    cause.name: cause
    for cause in (
        Cause(
            "compaction",
            "History compacted",
            "The client summarized or cleared the history on purpose, so it was cached anew.",
            "None needed. Compact before a pause, while the history is still cached.",
            traits=Trait.EXPECTED
            | Trait.SHORTENS_HISTORY
            | Trait.RESETS_HISTORY
            | Trait.ONE_OFF_CUT,
        ),
        Cause(
            "model_switch",
            "Model switched",
            "Each model has its own cache, so the new one read the conversation from the start.",
            "Choose the model when a conversation starts, and give side tasks to a subagent.",
            "Keep one model per conversation",
        ),
        Cause(
            "route_change",
            "Sent to another provider or deployment",
            "The call went to a provider or deployment that did not hold this conversation.",
            "Pin each conversation to one deployment.",
            "Keep each conversation on one route",
        ),
        Cause(
            "below_minimum",
            "Too short to cache",
            "The prompt was shorter than the smallest that the model caches.",
            "None needed. Padding a prompt to reach the minimum can cost more than it saves.",
            traits=Trait.EXPECTED | Trait.REPLAYED,
        ),
        Cause(
            "threshold_crossing",
            "Caching began",
            "The prompt had just grown past the model's minimum and was cached for the first time.",
            "None needed. It happens once in a conversation.",
            traits=Trait.EXPECTED | Trait.REPLAYED,
        ),
        Cause(
            "cache_not_requested",
            "Caching not requested",
            "Repeated text was long enough to cache, but the request did not ask for it.",
            "Put a cache_control breakpoint on the last message of every request.",
            "Ask for caching",
            traits=Trait.REPLAYED,
        ),
        Cause(
            "idle_ttl",
            "Cache expired during a pause",
            "The conversation paused for longer than the provider keeps its cache.",
            "Compact or finish before a long pause; for short pauses, use a longer cache lifetime.",
            "Avoid long pauses in large conversations",
            traits=Trait.REPLAYED,
        ),
        Cause(
            "tools_changed",
            "Tool list changed",
            "Tool definitions come first in a prompt, so a change discards all that is cached.",
            "Keep the tools and their order fixed for the whole conversation.",
            "Stop the tool list from changing",
        ),
        Cause(
            "system_changed",
            "System prompt changed",
            "The system prompt differed from the last call's, so all after it was billed again.",
            "Move timestamps, ids and other changing text into the latest message.",
            "Stop the system prompt from changing",
        ),
        Cause(
            "params_changed",
            "Request settings changed",
            "Thinking, effort, tool choice, speed and betas are part of what is cached.",
            "Set thinking, effort and speed when a conversation starts, and leave them.",
            "Stop request settings from changing",
        ),
        Cause(
            "history_cut",
            "Old messages cut",
            "Messages were dropped from the front, so the rest no longer matched the cache.",
            "Cut rarely and deeply, or keep a short window with caching off.",
            "Cut the history less often",
            traits=Trait.SHORTENS_HISTORY
            | Trait.DROPS_OLDEST
            | Trait.RESETS_HISTORY
            | Trait.ONE_OFF_CUT
            | Trait.REPLAYED,
        ),
        Cause(
            "sliding_window",
            "Sliding window",
            "The oldest message is dropped on every turn, so what is cached is never read.",
            "Cut the history in large steps, or turn caching off.",
            "Stop the window from sliding",
            traits=Trait.SHORTENS_HISTORY
            | Trait.DROPS_OLDEST
            | Trait.RESETS_HISTORY
            | Trait.REPLAYED,
        ),
        Cause(
            "history_edit",
            "Earlier message changed",
            "A message that was already cached was edited or pruned.",
            "Only append to the history. Prune in batches, near its end.",
            "Stop editing earlier messages",
            traits=Trait.SHORTENS_HISTORY | Trait.ONE_OFF_CUT,
        ),
        Cause(
            "resume",
            "Session resumed",
            "After a restart the client built the start of its prompt differently.",
            "Keep long sessions open, and upgrade the client between tasks.",
            "Restart sessions less often",
            traits=Trait.RESTART,
        ),
        Cause(
            "branch",
            "Rewind or fork",
            "The conversation went on from an earlier point that was no longer cached.",
            "Rewind or fork soon, and to a recent turn.",
            "Rewind and fork sooner",
            traits=Trait.RESTART,
        ),
        Cause(
            "lookback_overflow",
            "Too many new blocks at once",
            "The provider looks back only 20 blocks from a breakpoint to find what it has cached.",
            "Keep a second breakpoint where the previous request ended.",
            "Add a second breakpoint",
        ),
        Cause(
            "concurrent_write",
            "Parallel calls on a cold cache",
            "Calls with the same start ran together, so each paid to cache it.",
            "Send one call first, and the others once it starts to answer.",
            "Warm the cache before parallel calls",
        ),
        Cause(
            "provider_side",
            "Dropped by the provider",
            "The request was unchanged and on time, yet missed: eviction, or routing.",
            "Nothing in the request is at fault. If it is frequent, send the ids to the provider.",
            traits=Trait.LAST_RESORT,
        ),
        Cause(
            "unexplained",
            "Unexplained",
            "The logs do not show why the cache missed.",
            "If your client or gateway can log whole requests, they can be compared.",
            traits=Trait.LAST_RESORT,
        ),
    )
}


def causes_with(trait: Trait) -> list[str]:
    return [name for name, cause in CAUSES.items() if trait in cause.traits]
