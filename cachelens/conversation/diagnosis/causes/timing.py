"""The call came too late for the cache, or too early."""

from cachelens.conversation.cache import outlasts
from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, Trait, Words
from cachelens.conversation.diagnosis.evidence import Evidence, Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_TTL_SECONDS
from cachelens.core.units import duration

_USUAL_WAIT_SECONDS = 2  # for a reply to begin. Calls further apart may well be in sequence
_RACE_ROOT = "parallel calls start on a cold prefix"


def _expired(pair: Pair) -> list[Found]:
    if not outlasts(pair.gap_seconds, pair.ttl_seconds):
        return _paused_with_no_known_ttl(pair, LONG_TTL_SECONDS)
    return [
        IDLE_TTL.evidence(
            "proven", "past_ttl", gap_seconds=pair.gap_seconds, ttl_seconds=pair.ttl_seconds
        )
    ]


def _perhaps_expired(pair: Pair) -> list[Found]:
    return pair.logged("idle_ttl") or _paused_with_no_known_ttl(pair, SHORT_TTL_SECONDS)


def _paused_with_no_known_ttl(pair: Pair, over_seconds: int) -> list[Found]:
    if pair.ttl_seconds is not None or (pair.gap_seconds or 0) <= over_seconds:
        return []
    if pair.may_miss_by_chance and pair.current.read_tokens:  # so the cache was still there
        return []
    return [IDLE_TTL.evidence("likely", "unknown_ttl", gap_seconds=pair.gap_seconds)]


def _past_ttl(gap_seconds: float, ttl_seconds: int) -> Words:
    ttl = duration(ttl_seconds)
    return f"idle {duration(gap_seconds)}, TTL {ttl}", f"pauses outlast the cache's {ttl}"


IDLE_TTL = Cause(
    name="idle_ttl",
    title="Cache expired during a pause",
    explanation="The conversation paused for longer than the provider keeps its cache.",
    fix="Compact or finish before a long pause. `cachelens whatif PATH` prices other cache "
    "lifetimes.",
    agent_fix="Compact before a long pause, or start a new session after it.",
    traits=Trait.REPLAYED,
    rules={Rank.EXPIRED: _expired, Rank.FALLBACK: _perhaps_expired},
    wording={
        "past_ttl": _past_ttl,
        "unknown_ttl": lambda gap_seconds: (
            f"idle {duration(gap_seconds)}; this cache's lifetime is not logged",
            "pauses outlast an automatic cache",
        ),
    },
)


def raced(lead_seconds: float, is_exact: bool) -> Evidence:
    return CONCURRENT_WRITE.evidence(
        "proven" if is_exact else "likely", "raced", lead_seconds=lead_seconds, is_exact=is_exact
    )


def _perhaps_raced(pair: Pair) -> list[Found]:
    """The log does not say when the earlier call began to answer."""
    previous, gap_seconds = pair.previous, pair.gap_seconds
    if not pair.share or previous.has_answer_time or gap_seconds is None:
        return []
    if gap_seconds > _USUAL_WAIT_SECONDS or 2 * previous.read_tokens > pair.shared_tokens:
        return []
    return [CONCURRENT_WRITE.evidence("likely", "close", lead_seconds=gap_seconds)]


CONCURRENT_WRITE = Cause(
    name="concurrent_write",
    title="Parallel calls on a cold cache",
    explanation="Calls with the same start ran together, so each paid to cache it.",
    fix="Send one call first, and the others once it starts to answer.",
    goal="Warm the cache before parallel calls",
    # No pair proves a race. verdicts.py ranks one that is proven just above the last resorts.
    rules={Rank.FALLBACK: _perhaps_raced},
    wording={
        "raced": lambda lead_seconds, is_exact: (
            f"a call with the same prefix had started {lead_seconds:.2f} s earlier and not yet "
            "answered" + ("" if is_exact else "; the size of the prefix is estimated"),
            _RACE_ROOT,
        ),
        "close": lambda lead_seconds: (
            f"a call with the same prefix, and a cold cache, was only {lead_seconds:.2f} s earlier",
            _RACE_ROOT,
        ),
    },
)
