"""Earlier messages changed. diff.py finds the evidence in logged requests."""

from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, Trait, Words, own_root
from cachelens.conversation.diagnosis.causes.prefix import shown_changes
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.core.roots import CUT_ROOT, SLIDING_ROOT
from cachelens.core.units import count, plural

_SHORTENS_AND_RESETS = Trait.SHORTENS_HISTORY | Trait.RESETS_HISTORY
LEAST_SHRINK_TOKENS = 1024
_TURN_SLACK_TOKENS = 640  # by which OpenAI's reads fall short of a prompt
_REWRITTEN_ROOT = "an earlier message is rewritten"


def _summarizing(pair: Pair) -> list[Found]:
    if not pair.is_summarizing:
        return []
    read_tokens, shared_tokens = pair.current.read_tokens, pair.shared_tokens
    return [COMPACTION.evidence("likely", "summarizing", read=read_tokens, shared=shared_tokens)]


COMPACTION = Cause(
    name="compaction",
    title="History compacted",
    explanation="The client summarized or cleared the history on purpose, so it was cached anew.",
    fix="None needed. Compact before a pause, while the history is still cached.",
    traits=_SHORTENS_AND_RESETS | Trait.EXPECTED | Trait.ONE_OFF_CUT,
    rules={Rank.FRESH_START: lambda pair: pair.logged("compaction"), Rank.LEFTOVER: _summarizing},
    wording={
        "summarizing": lambda read, shared: (
            f"the call that writes a summary read {count(read)} of {count(shared)} tokens",
            None,
        )
    },
)

HISTORY_CUT = Cause(
    name="history_cut",
    title="Old messages cut",
    explanation="Messages were dropped from the front, so the rest no longer matched the cache.",
    fix="Cut rarely and deeply, or keep a short window with caching off.",
    traits=_SHORTENS_AND_RESETS | Trait.DROPS_OLDEST | Trait.ONE_OFF_CUT | Trait.REPLAYED,
    rules={Rank.PREFIX: shown_changes("history_cut")},
    wording={
        "dropped": lambda dropped, before, after: (
            f"{plural(dropped, 'message')} dropped from the front, {before} to {after}",
            CUT_ROOT,
        )
    },
)

# verdicts.py also gives this cause to a cut that follows another.
SLIDING_WINDOW = Cause(
    name="sliding_window",
    title="Sliding window",
    explanation="The oldest message is dropped on every turn, so what is cached is never read.",
    fix="Cut the history in large steps, or turn caching off.",
    traits=_SHORTENS_AND_RESETS | Trait.DROPS_OLDEST | Trait.REPLAYED | Trait.ROOT_STANDS_ALONE,
    rules={Rank.PREFIX: shown_changes("sliding_window")},
    wording={
        "slid": lambda dropped, length: (
            f"{plural(dropped, 'message')} dropped from the front; the window stays at {length}",
            SLIDING_ROOT,
        )
    },
)


def _resized(position: int, length: int, role: str, before_chars: int, after_chars: int) -> Words:
    verb = "pruned" if after_chars * 2 < before_chars else "edited"
    sizes = f"from {count(before_chars)} to {count(after_chars)} characters"
    return f"message {position} of {length} ({role}) {verb}, {sizes}", _REWRITTEN_ROOT


def _perhaps_edited(pair: Pair) -> list[Found]:
    """Looks for two signals in a coding agent's log. benchmarks/README.md has their miss rates."""
    current, earlier = pair.current, pair.earlier
    if current.vantage != "client" or pair.is_fully_logged or not current.read_tokens:
        return []
    if pair.is_summarizing:  # it may leave the last exchanges out
        return []
    if pair.starts_turn and earlier and earlier.has_turn_reasoned and not pair.is_explicit:
        short_tokens = (earlier.turn_prompt_tokens or 0) - current.read_tokens
        # That shrinks the prompt too, but explains no read that stops sooner.
        is_at_turn = 0 <= short_tokens < _TURN_SLACK_TOKENS
        return [HISTORY_EDIT.evidence("likely", "reasoning_dropped")] if is_at_turn else []
    shrunk_tokens = pair.previous.prompt_tokens - current.prompt_tokens
    if shrunk_tokens >= LEAST_SHRINK_TOKENS:
        return [HISTORY_EDIT.evidence("likely", "shrank", tokens=shrunk_tokens)]
    return []


HISTORY_EDIT = Cause(
    name="history_edit",
    title="Earlier message changed",
    explanation="A message that was already cached was edited or pruned.",
    fix="Only append to the history. Prune in batches, near its end.",
    goal="Stop editing earlier messages",
    traits=Trait.SHORTENS_HISTORY | Trait.ONE_OFF_CUT,
    rules={Rank.PREFIX: shown_changes("history_edit"), Rank.FALLBACK: _perhaps_edited},
    wording={
        "dropped": lambda dropped, position, length: (
            f"{plural(dropped, 'message')} pruned from position {position} of {length}",
            "messages are pruned from the middle",
        ),
        "resized": _resized,
        "reasoning_dropped": lambda: own_root(
            "a new turn reads only up to where the last began, as when its reasoning is dropped"
        ),
        "shrank": lambda tokens: (
            f"the prompt shrank by {count(tokens)} tokens, with no compaction in the log",
            "the prompt shrinks with no compaction in the log",
        ),
        "changed": lambda position, length: (
            f"message {position} of {length} changed",
            _REWRITTEN_ROOT,
        ),
    },
)
