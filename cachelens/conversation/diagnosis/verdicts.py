"""Decides which calls are misses. Pure: all that it needs is passed in."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from cachelens.conversation.cache import Floor
from cachelens.conversation.diagnosis.causes import CAUSES, Trait, causes_with, worded
from cachelens.conversation.diagnosis.causes.fallback import UNEXPLAINED, Stop, stop_of
from cachelens.conversation.diagnosis.causes.history import HISTORY_CUT, SLIDING_WINDOW
from cachelens.conversation.diagnosis.causes.timing import raced
from cachelens.conversation.diagnosis.diff import Spot
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.conversation.diagnosis.ranking import diagnose
from cachelens.conversation.diagnosis.splitting import MissPart, split
from cachelens.core.records import Confidence, Finding
from cachelens.core.roots import SLIDING_ROOT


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
    stopped_at: Stop | None = None  # of a miss that is unexplained
    parts: list[MissPart] | None = None


def verdicts(pairs: Iterable[Pair], races: Mapping[int, Race], floor: Floor) -> Iterator[Verdict]:
    """One per miss, in no order. `races` is by the key of the later call."""
    last_resorts, cuts = causes_with(Trait.LAST_RESORT), causes_with(Trait.DROPS_OLDEST)
    unjudged_races = dict(races)
    cut_keys: set[int] = set()
    shown_cuts: list[Verdict] = []
    for pair in pairs:
        verdict = _verdict(pair, floor)
        if verdict is None:
            continue
        if verdict.key in races and verdict.cause in last_resorts:
            continue
        unjudged_races.pop(verdict.key, None)
        if verdict.cause in cuts:
            cut_keys.add(verdict.key)
        if verdict.cause == HISTORY_CUT.name and verdict.spots and pair.has_messages:
            shown_cuts.append(verdict)
        else:
            yield verdict
    for verdict in shown_cuts:
        # A window that is measured in tokens drops a varying number of messages on every turn.
        if verdict.previous_key in cut_keys:
            verdict.cause, verdict.root = SLIDING_WINDOW.name, SLIDING_ROOT
        yield verdict
    yield from map(_race_verdict, unjudged_races.values())


def _verdict(pair: Pair, floor: Floor) -> Verdict | None:
    is_proven = bool(pair.diff and pair.diff.changes)
    if not floor.admits(pair.rebilled_tokens, pair.current.read_tokens, is_proven):
        return None
    if not (findings := diagnose(pair, floor.tokens)):
        return None
    best, rivals = worded(findings[0]), _rivals(findings) if len(findings) > 1 else []
    if pair.share and pair.gap_seconds is None:  # the cache may have expired in any case
        if Trait.LAST_RESORT in CAUSES[best.cause].traits:
            return None
        best = replace(best, confidence="likely")
    return Verdict(
        pair.current.key,
        pair.previous.key,
        pair.rebilled_tokens,
        best.cause,
        best.confidence,
        best.evidence,
        best.root,
        rivals,
        (pair.diff and pair.diff.spots) or None,
        stop_of(pair) if best.cause == UNEXPLAINED.name else None,
        split(pair, best.cause, floor.tokens),
    )


def _rivals(findings: list[Found]) -> list[Finding]:
    """The best finding of each other cause, in the order of each cause's last."""
    best, *others = findings
    rivals = {found.cause: found for found in reversed(others) if found.cause != best.cause}
    return [worded(found) for found in reversed(rivals.values())]


def _race_verdict(race: Race) -> Verdict:
    found = worded(raced(race.lead_seconds, race.is_exact))
    return Verdict(
        race.key,
        race.previous_key,
        race.rebilled_tokens,
        found.cause,
        found.confidence,
        found.evidence,
        found.root,
        [],
    )
