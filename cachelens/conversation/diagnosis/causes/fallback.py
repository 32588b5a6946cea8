"""Nothing that the user did explains the miss."""

from typing import Literal

from cachelens.clients import clients
from cachelens.conversation.diagnosis.causes.definition import Cause, Rank, Trait, Words
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.core.units import count, duration, plural

_USUAL_LAG_TOKENS = 5000  # docs/agents.md has the measurement


def _provider_side(pair: Pair) -> list[Found]:
    was_cached = pair.previous.cached_tokens or not pair.is_explicit
    if not (pair.is_identical and was_cached) or pair.gap_seconds is None:
        return pair.logged("provider_side")
    return [
        PROVIDER_SIDE.evidence(
            "proven", "unchanged", gap_seconds=pair.gap_seconds, model=pair.current.model_name
        )
    ]


PROVIDER_SIDE = Cause(
    name="provider_side",
    title="Dropped by the provider",
    explanation="The request was unchanged and on time, yet missed: eviction, or routing.",
    fix="Nothing in the request is at fault. If it is frequent, send the ids to the provider.",
    traits=Trait.LAST_RESORT,
    rules={Rank.FALLBACK: _provider_side},
    wording={
        "unchanged": lambda gap_seconds, model: (
            f"the same prefix, on the same route, {duration(gap_seconds)} later",
            f"the provider dropped an unchanged prefix of {model}",
        )
    },
)


def _best_effort(pair: Pair) -> list[Found]:
    if not pair.may_miss_by_chance:
        return []
    read_tokens, shared_tokens = pair.current.read_tokens, pair.shared_tokens
    return [BEST_EFFORT.evidence("likely", "short", read=read_tokens, shared=shared_tokens)]


def _as_usual(pair: Pair) -> list[Found]:
    """A pause or a signal explains nothing where the cache does no better without one."""
    is_lagging = pair.current.read_tokens and pair.rebilled_tokens <= _USUAL_LAG_TOKENS
    was_skipped = pair.earlier and pair.earlier.has_never_read and not pair.current.read_tokens
    return _best_effort(pair) if is_lagging or was_skipped else []


BEST_EFFORT = Cause(
    name="best_effort",
    title="Best-effort cache fell short",
    explanation="Gemini's implicit cache promises no hit. It lags behind a conversation, and "
    "skips some calls.",
    fix="None: no setting changes it. A shorter history makes each of these cheaper.",
    traits=Trait.EXPECTED | Trait.LAST_RESORT,
    rules={Rank.USUAL: _as_usual, Rank.FALLBACK: _best_effort},
    wording={
        "short": lambda read, shared: (
            f"read {count(read)} of {count(shared)} tokens from a cache that promises no hit",
            None,
        )
    },
)


Stop = Literal["nothing", "base_prompt", "earlier_call", "elsewhere"]
_STOPS: dict[Stop, str] = {
    "nothing": "nothing was read, not even the system prompt",
    "base_prompt": "reading stopped at the session's base prompt, or inside it",
    "earlier_call": "reading stopped at exactly an earlier call's prefix",
    "elsewhere": "reading stopped partway, at no earlier call's prefix",
}


def stop_of(pair: Pair) -> Stop:
    """Where reading stopped. No prompt of a thread is smaller than its base prompt."""
    read_tokens, earlier = pair.current.read_tokens, pair.earlier
    if not read_tokens:
        return "nothing"
    if earlier is None or read_tokens <= earlier.smallest_prompt_tokens:
        return "base_prompt"
    return "earlier_call" if earlier.calls_back else "elsewhere"


def _unexplained(pair: Pair) -> list[Found]:
    previous, current = pair.previous, pair.current
    remedy = _logging_fix(pair)
    if not previous.cached_tokens and not current.cached_tokens and current.caching:
        return [UNEXPLAINED.evidence("unknown", "never_cached", remedy=remedy)]
    return [
        UNEXPLAINED.evidence(
            "unknown",
            "shortfall",
            read_tokens=current.read_tokens,
            shared_tokens=pair.shared_tokens,
            gap_seconds=pair.gap_seconds,
            shrunk_tokens=0
            if pair.share
            else max(0, previous.prompt_tokens - current.prompt_tokens),
            stop=stop_of(pair),
            calls_back=pair.earlier and pair.earlier.calls_back,
            remedy=remedy,
        )
    ]


def _shortfall(
    read_tokens: int,
    shared_tokens: int,
    gap_seconds: float | None,
    shrunk_tokens: int,
    stop: Stop,
    calls_back: int | None,
    remedy: str | None,
) -> Words:
    sentence = f"read {count(read_tokens)} of {count(shared_tokens)} tokens"
    if gap_seconds is not None:
        sentence += f" after {duration(gap_seconds)}"
    if shrunk_tokens:
        sentence += f"; the prompt shrank by {count(shrunk_tokens)}"
    sentence += f"; {_STOPS[stop]}"
    if stop == "earlier_call":
        sentence += f", {plural(calls_back or 0, 'call')} back"
    return _with_remedy(sentence, remedy) if remedy else (sentence, f"unexplained: {_STOPS[stop]}")


def _logging_fix(pair: Pair) -> str | None:
    """How to have the log show what it hides."""
    vantage = pair.current.vantage
    if not pair.diff and vantage not in ("gateway", "sdk"):
        return None
    fixes = clients()["litellm" if vantage == "gateway" else "sdk"].logging_fixes
    return fixes.get((pair.diff.blindness or "") if pair.diff else "no_request")


def _with_remedy(sentence: str, remedy: str | None) -> Words:
    return f"{sentence}; {remedy}" if remedy else sentence, remedy


UNEXPLAINED = Cause(
    name="unexplained",
    title="Unexplained",
    explanation="The logs do not show why the cache missed.",
    fix="If your client or gateway can log whole requests, they can be compared.",
    traits=Trait.LAST_RESORT | Trait.ROOT_STANDS_ALONE,
    rules={Rank.LEFTOVER: _unexplained},
    wording={
        "shortfall": _shortfall,
        "never_cached": lambda remedy: _with_remedy(
            "caching was asked for, but nothing was read or written", remedy
        ),
    },
)
