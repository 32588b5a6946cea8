"""The text was never cached, or the breakpoints did not find it."""

from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, Trait
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.core.records import Confidence
from cachelens.core.units import count

_LOOKBACK_BLOCKS = 20
# Text after the last breakpoint is not cached, so a prompt this close may still fall short.
_THRESHOLD_SLACK_TOKENS = 256
_NOT_ASKED_ROOT = "requests do not ask for caching"
_MARK_SHARED = "Put a breakpoint at the end of the text that the calls share, before what varies."


def _minimum(minimum_tokens: int, is_documented: bool) -> str:
    name = "the minimum of" if is_documented else "the smallest cached prompt,"
    return f"{name} {count(minimum_tokens)}"


def _below_minimum(pair: Pair) -> list[Found]:
    if not (pair.is_below_minimum(pair.previous) and pair.is_below_minimum(pair.current)):
        return []
    return [
        BELOW_MINIMUM.evidence(
            "proven" if pair.is_minimum_documented else "likely",
            "short",
            prompt_tokens=pair.current.prompt_tokens,
            minimum_tokens=pair.minimum_tokens,
            is_documented=pair.is_minimum_documented,
        )
    ]


BELOW_MINIMUM = Cause(
    name="below_minimum",
    title="Too short to cache",
    explanation="The prompt was shorter than the smallest that the model caches.",
    fix="None needed. Padding a prompt to reach the minimum can cost more than it saves.",
    traits=Trait.EXPECTED | Trait.REPLAYED,
    rules={Rank.NOT_CACHED: _below_minimum},
    wording={
        "short": lambda prompt_tokens, **minimum: (
            f"a prompt of {count(prompt_tokens)} tokens, below {_minimum(**minimum)}",
            None,
        )
    },
)


def _threshold_crossing(pair: Pair) -> list[Found]:
    previous, current = pair.previous, pair.current
    if pair.minimum_tokens is None or previous.cached_tokens:
        return []
    was_short = previous.prompt_tokens < pair.minimum_tokens
    was_near = previous.prompt_tokens < pair.minimum_tokens + _THRESHOLD_SLACK_TOKENS
    if not (was_short or (was_near and pair.is_explicit and previous.caching)):
        return []
    if pair.is_explicit and not current.write_tokens:
        return []
    return [
        THRESHOLD_CROSSING.evidence(
            "proven" if was_short and pair.is_minimum_documented else "likely",
            "grew",
            before_tokens=previous.prompt_tokens,
            after_tokens=current.prompt_tokens,
            minimum_tokens=pair.minimum_tokens,
            is_documented=pair.is_minimum_documented,
        )
    ]


THRESHOLD_CROSSING = Cause(
    name="threshold_crossing",
    title="Caching began",
    explanation="The prompt had just grown past the model's minimum and was cached for the first "
    "time.",
    fix="None needed. It happens once in a conversation.",
    traits=Trait.EXPECTED | Trait.REPLAYED,
    rules={Rank.NOT_CACHED: _threshold_crossing},
    wording={
        "grew": lambda before_tokens, after_tokens, **minimum: (
            f"the prompt grew from {count(before_tokens)} to {count(after_tokens)} tokens, "
            f"past {_minimum(**minimum)}",
            None,
        )
    },
)


def _cache_not_requested(pair: Pair) -> list[Found]:
    previous, current, evidence = pair.previous, pair.current, CACHE_NOT_REQUESTED.evidence
    if not pair.is_explicit:
        return []
    if current.is_caching_off or previous.is_caching_off:
        side = current if current.is_caching_off else previous
        is_current = side is current
        if side.caching is False:
            return [evidence("proven", "off", is_current=is_current)]
        return [evidence("likely", "unused", is_current=is_current, tokens=side.prompt_tokens)]
    if pair.share and pair.share.flaws[-1:] != [CACHE_NOT_REQUESTED.name]:
        return []  # the size of what they share may be an estimate
    if pair.unmarked_tokens * 2 > pair.rebilled_tokens:
        return [unmarked_tail(pair)]
    if pair.diff and pair.diff.is_tail_unmarked and not pair.diff.changes:
        return [evidence("proven", "breakpoint_moved_back")]
    return []


def unmarked_tail(pair: Pair) -> Found:
    return CACHE_NOT_REQUESTED.evidence("proven", "unmarked_tail", tokens=pair.unmarked_tokens)


def _call(is_current: bool) -> str:
    return "this call" if is_current else "the previous call"


CACHE_NOT_REQUESTED = Cause(
    name="cache_not_requested",
    title="Caching not requested",
    explanation="Repeated text was long enough to cache, but the request did not ask for it.",
    fix="Put a cache_control breakpoint on the last message of every request.",
    endpoint_fix=_MARK_SHARED,
    goal="Ask for caching",
    traits=Trait.REPLAYED | Trait.SPOILS_SHARED_PROMPT,
    rules={Rank.NOT_CACHED: _cache_not_requested},
    wording={
        "off": lambda is_current: (f"caching was off on {_call(is_current)}", _NOT_ASKED_ROOT),
        "unused": lambda is_current, tokens: (
            f"{_call(is_current)} neither read nor wrote the cache at {count(tokens)} tokens",
            _NOT_ASKED_ROOT,
        ),
        "unmarked_tail": lambda tokens: (
            f"{count(tokens)} tokens of the previous call lay past its last breakpoint",
            "the last breakpoint is not on the last message",
        ),
        "breakpoint_moved_back": lambda: (
            "the last breakpoint lies before the point that the previous call cached",
            "the last breakpoint moves back",
        ),
    },
)


def _misplaced_breakpoint(pair: Pair) -> list[Found]:
    # Where the shared text itself changes, no breakpoint would have helped.
    if not pair.share or pair.share.flaws != [MISPLACED_BREAKPOINT.name]:
        return []
    confidence: Confidence = "likely" if pair.share.is_misplaced_by_usage else "proven"
    return [MISPLACED_BREAKPOINT.evidence(confidence, "after_varying", tokens=pair.shared_tokens)]


MISPLACED_BREAKPOINT = Cause(
    name="misplaced_breakpoint",
    title="Breakpoint after the varying text",
    explanation="Independent calls begin alike, but each caches its own question too, so each "
    "writes and none reads.",
    fix=_MARK_SHARED,
    goal="Move the breakpoint",
    traits=Trait.SPOILS_SHARED_PROMPT,
    rules={Rank.NOT_CACHED: _misplaced_breakpoint},
    wording={
        "after_varying": lambda tokens: (
            f"the calls share about {count(tokens)} tokens, but the next breakpoint lies after "
            "what varies",
            "the breakpoint lies after text that varies",
        )
    },
)


def _lookback_overflow(pair: Pair) -> list[Found]:
    blocks = max(pair.added_positions or 0, pair.diff.blocks_to_breakpoint if pair.diff else 0)
    if not pair.is_explicit or blocks <= _LOOKBACK_BLOCKS:
        return []
    return [LOOKBACK_OVERFLOW.evidence("likely", "new_blocks", blocks=blocks)]


LOOKBACK_OVERFLOW = Cause(
    name="lookback_overflow",
    title="Too many new blocks at once",
    explanation=f"The provider looks back only {_LOOKBACK_BLOCKS} blocks from a breakpoint to find "
    "what it has cached.",
    fix="Keep a second breakpoint where the previous request ended.",
    goal="Add a second breakpoint",
    rules={Rank.LOOKBACK: _lookback_overflow},
    wording={
        "new_blocks": lambda blocks: (
            f"{blocks} new blocks; the provider looks back {_LOOKBACK_BLOCKS}",
            f"one step adds over {_LOOKBACK_BLOCKS} blocks",
        )
    },
)
