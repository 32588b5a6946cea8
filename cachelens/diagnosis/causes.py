"""Every cause of a miss. docs/causes.md is generated from these definitions."""

from typing import NamedTuple


class Cause(NamedTuple):
    name: str
    title: str
    explanation: str
    fix: str
    goal: str = ""  # heads the fix in a list of actions
    is_expected: bool = False  # the price of something done on purpose, so not waste


CAUSES = {
    cause.name: cause
    for cause in (
        Cause(
            "compaction",
            "History compacted",
            "The client summarized or cleared the history on purpose, so it was cached anew.",
            "None needed. Compact before a pause, while the history is still cached.",
            is_expected=True,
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
            is_expected=True,
        ),
        Cause(
            "threshold_crossing",
            "Caching began",
            "The prompt had just grown past the model's minimum and was cached for the first time.",
            "None needed. It happens once in a conversation.",
            is_expected=True,
        ),
        Cause(
            "cache_not_requested",
            "Caching not requested",
            "Repeated text was long enough to cache, but the request did not ask for it.",
            "Put a cache_control breakpoint on the last message of every request.",
            "Ask for caching",
        ),
        Cause(
            "idle_ttl",
            "Cache expired during a pause",
            "The conversation paused for longer than the provider keeps its cache.",
            "Compact or finish before a long pause; for short pauses, use a longer cache lifetime.",
            "Avoid long pauses in large conversations",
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
        ),
        Cause(
            "sliding_window",
            "Sliding window",
            "The oldest message is dropped on every turn, so what is cached is never read.",
            "Cut the history in large steps, or turn caching off.",
            "Stop the window from sliding",
        ),
        Cause(
            "history_edit",
            "Earlier message changed",
            "A message that was already cached was edited or pruned.",
            "Only append to the history. Prune in batches, near its end.",
            "Stop editing earlier messages",
        ),
        Cause(
            "resume",
            "Session resumed",
            "After a restart the client built the start of its prompt differently.",
            "Keep long sessions open, and upgrade the client between tasks.",
            "Restart sessions less often",
        ),
        Cause(
            "branch",
            "Rewind or fork",
            "The conversation went on from an earlier point that was no longer cached.",
            "Rewind or fork soon, and to a recent turn.",
            "Rewind and fork sooner",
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
        ),
        Cause(
            "unexplained",
            "Unexplained",
            "The logs do not show why the cache missed.",
            "If your client or gateway can log whole requests, they can be compared.",
        ),
    )
}
