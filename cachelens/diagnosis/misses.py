"""Judges every call that read less than its predecessor left in the cache."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import Struct

from cachelens.database import Database, sql
from cachelens.diagnosis.causes import CAUSES
from cachelens.diagnosis.pair import Pair
from cachelens.diagnosis.rules import diagnose
from cachelens.diagnosis.threads import link_threads
from cachelens.records import Finding

DEFAULT_MIN_TOKENS = 1024


@dataclass(frozen=True)
class Floor:
    """The smallest shortfall that counts as a miss."""

    min_tokens: int | None = None
    min_share: float = 0

    @property
    def tokens(self) -> int:
        return DEFAULT_MIN_TOKENS if self.min_tokens is None else max(1, self.min_tokens)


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


def find_misses(db: Database, floor: Floor) -> None:
    """Creates the view `diagnosed` from the table `calls`."""
    link_threads(db)
    db.run(sql("diagnosis/pairs"))
    db.insert("verdicts", _verdicts(db, floor))
    db.run(sql("diagnosis/diagnosed"))


def _verdicts(db: Database, floor: Floor) -> Iterator[Verdict]:
    query = sql("diagnosis/candidates")
    for pair in db.stream(Pair, query, min_tokens=floor.tokens, min_share=floor.min_share):
        if findings := diagnose(pair):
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
            )
