"""Judges every call that read less than its predecessor left in the cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.records import Finding
from cachelens.diagnosis.causes import CAUSES
from cachelens.diagnosis.diff import Spot, compare
from cachelens.diagnosis.pair import Pair
from cachelens.diagnosis.pieces import load_pieces
from cachelens.diagnosis.rules import diagnose
from cachelens.diagnosis.threads import link_threads

DEFAULT_MIN_TOKENS = 1024
DEFAULT_PROVEN_TOKENS = 128  # where logged requests prove a changed prefix
_COMPARED_AT_ONCE = 10_000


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


class Verdict(Struct, gc=False):
    key: int
    previous_key: int
    rebilled_tokens: int
    cause: str
    is_expected: bool
    confidence: str
    evidence: str
    root: str | None
    rivals: list[Finding]
    spots: list[Spot] | None


def find_misses(db: Database, floor: Floor) -> None:
    """Replaces the table `calls` with `diagnosed`, which has more columns."""
    link_threads(db)
    db.run(sql("diagnosis/sql/pairs"))
    db.insert("verdicts", _verdicts(db, floor))
    if db.value("SELECT count(*) FROM logged_requests WHERE has_messages"):
        db.run(sql("diagnosis/sql/concurrent"), min_tokens=floor.tokens, min_share=floor.min_share)
        db.run(sql("diagnosis/sql/across_calls"))
    db.run(sql("diagnosis/sql/diagnosed"))


def _verdicts(db: Database, floor: Floor) -> Iterator[Verdict]:
    for pair in _compared_pairs(db, floor):
        is_proven = pair.diff and pair.diff.changes
        findings = (
            diagnose(pair, floor.tokens)
            if is_proven or pair.rebilled_tokens >= floor.tokens
            else []
        )
        if findings:
            best, *others = findings
            rivals = {found.cause: found for found in reversed(others) if found.cause != best.cause}
            yield Verdict(
                pair.current.key,
                pair.previous.key,
                pair.rebilled_tokens,
                best.cause,
                CAUSES[best.cause].is_expected,
                best.confidence,
                best.evidence,
                best.root,
                list(reversed(rivals.values())),
                (pair.diff and pair.diff.spots) or None,
            )


def _compared_pairs(db: Database, floor: Floor) -> Iterator[Pair]:
    pairs = db.stream(
        Pair,
        sql("diagnosis/sql/candidates"),
        min_tokens=floor.tokens,
        proven_tokens=floor.proven_tokens,
        min_share=floor.min_share,
    )
    while batch := list(islice(pairs, _COMPARED_AT_ONCE)):
        logged = [
            (pair, pair.previous_fingerprints or [], pair.fingerprints or []) for pair in batch
        ]
        pieces = load_pieces(db, (each for _, old, new in logged for each in (*old, *new)))
        for pair, old, new in logged:
            pair.diff = compare(old, new, pieces)
            yield pair
