"""Judges every call that read less than its predecessor left in the cache."""

from collections.abc import Iterator
from itertools import islice

from cachelens.core.database import Database, sql
from cachelens.diagnosis.causes import Trait, causes_with
from cachelens.diagnosis.diff import compare
from cachelens.diagnosis.pair import Pair
from cachelens.diagnosis.threads import link_threads
from cachelens.diagnosis.verdicts import Floor, Race, verdicts
from cachelens.ledger.pieces import load_pieces

_COMPARED_AT_ONCE = 10_000


def find_misses(db: Database, floor: Floor) -> None:
    """Replaces the table `calls` with `diagnosed`, which has more columns."""
    link_threads(db)
    db.run(f"CREATE OR REPLACE MACRO is_expected(cause) AS cause IN {causes_with(Trait.EXPECTED)}")
    db.run(sql("diagnosis/sql/pairs"))
    races = db.rows(
        Race, sql("diagnosis/sql/concurrent"), min_tokens=floor.tokens, min_share=floor.min_share
    )
    db.insert(
        "verdicts", verdicts(_compared_pairs(db, floor), {race.key: race for race in races}, floor)
    )
    db.run(sql("diagnosis/sql/calls"))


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
