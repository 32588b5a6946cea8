"""Decides which calls are misses. Pure: all that it needs is passed in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from msgspec import Struct

from cachelens.core.records import Confidence, Finding
from cachelens.diagnosis.causes import CAUSES, Trait
from cachelens.diagnosis.diff import SLIDING_ROOT, Spot
from cachelens.diagnosis.pair import Pair
from cachelens.diagnosis.rules import diagnose

DEFAULT_MIN_TOKENS = 1024
DEFAULT_PROVEN_TOKENS = 128  # where logged requests prove a changed prefix


@dataclass(frozen=True)
class Floor:
    """The smallest shortfall that counts as a miss."""

    min_tokens: int | None = None
    min_share: float = 0

    @property
    def tokens(self) -> int:
        return DEFAULT_MIN_TOKENS if self.min_tokens is None else max(1, self.min_tokens)

    @property
    def proven_tokens(self) -> int:
        return DEFAULT_PROVEN_TOKENS if self.min_tokens is None else self.tokens


class Race(Struct, gc=False):
    """A call that paid for a prefix which an unanswered call was already caching."""

    key: int
    previous_key: int
    rebilled_tokens: int
    is_exact: bool  # else the size of the prefix is estimated from characters
    lead_seconds: float


class Verdict(Struct, gc=False):
    key: int
    previous_key: int
    rebilled_tokens: int
    cause: str
    confidence: Confidence
    evidence: str
    root: str | None
    rivals: list[Finding]
    spots: list[Spot] | None = None


def verdicts(pairs: Iterable[Pair], races: Mapping[int, Race], floor: Floor) -> Iterator[Verdict]:
    """One per miss, in no order. `races` is by the key of the later call."""
    unjudged_races = dict(races)
    cut_keys: set[int] = set()
    shown_cuts: list[Verdict] = []
    for pair in pairs:
        verdict = _verdict(pair, floor)
        if verdict is None:
            continue
        traits = CAUSES[verdict.cause].traits
        if verdict.key in races and Trait.LAST_RESORT in traits:
            continue
        unjudged_races.pop(verdict.key, None)
        if Trait.DROPS_OLDEST in traits:
            cut_keys.add(verdict.key)
        if verdict.cause == "history_cut" and verdict.spots and pair.has_messages:
            shown_cuts.append(verdict)
        else:
            yield verdict
    for verdict in shown_cuts:
        # A window that is measured in tokens drops a varying number of messages on every turn.
        if verdict.previous_key in cut_keys:
            verdict.cause, verdict.root = "sliding_window", SLIDING_ROOT
        yield verdict
    yield from map(_race_verdict, unjudged_races.values())


def _verdict(pair: Pair, floor: Floor) -> Verdict | None:
    is_proven = pair.diff and pair.diff.changes
    if not is_proven and pair.rebilled_tokens < floor.tokens:
        return None
    if not (findings := diagnose(pair, floor.tokens)):
        return None
    best, *others = findings
    rivals = {found.cause: found for found in reversed(others) if found.cause != best.cause}
    return Verdict(
        pair.current.key,
        pair.previous.key,
        pair.rebilled_tokens,
        best.cause,
        best.confidence,
        best.evidence,
        best.root,
        list(reversed(rivals.values())),
        (pair.diff and pair.diff.spots) or None,
    )


def _race_verdict(race: Race) -> Verdict:
    evidence = (
        f"a call with the same prefix had started {race.lead_seconds:.2f} s earlier "
        "and not yet answered"
    )
    return Verdict(
        race.key,
        race.previous_key,
        race.rebilled_tokens,
        "concurrent_write",
        "proven" if race.is_exact else "likely",
        evidence if race.is_exact else f"{evidence}; the size of the prefix is estimated",
        "parallel calls start on a cold prefix",
        [],
    )
