"""Judges every call that read less than its predecessor left in the cache."""

from collections.abc import Iterable, Iterator
from itertools import islice

from cachelens.core.database import Database, sql
from cachelens.diagnosis.causes import Trait, causes_with
from cachelens.diagnosis.diff import compare
from cachelens.diagnosis.models import ModelCache, ModelUse
from cachelens.diagnosis.pair import Pair
from cachelens.diagnosis.threads import link_threads
from cachelens.diagnosis.verdicts import Floor, Race, verdicts
from cachelens.ledger.pieces import load_pieces

_COMPARED_AT_ONCE = 10_000


def prepare_diagnosis(db: Database) -> None:
    """Once for a database. A trait becomes a list, such as `expected_causes()`."""
    db.define(**{f"{trait.name}_causes".lower(): causes_with(trait) for trait in Trait})
    db.run(sql("diagnosis/sql/macros"))


def model_uses(db: Database, table: str) -> list[ModelUse]:
    return db.rows(ModelUse, sql("diagnosis/sql/model_uses"), calls=table)


def set_models(db: Database, models: Iterable[ModelCache]) -> None:
    """All that a diagnosis takes from conversations other than its own."""
    db.fill("diagnosis/sql/models", models)


def diagnose_calls(db: Database, floor: Floor) -> None:
    """Creates `diagnosis.calls` from `pricing.calls`, which holds whole conversations."""
    link_threads(db)
    db.create("diagnosis/sql/pairs")
    db.fill(
        "diagnosis/sql/verdicts", verdicts(_compared_pairs(db, floor), _races(db, floor), floor)
    )
    db.create("diagnosis/sql/calls")


def _races(db: Database, floor: Floor) -> dict[int, Race]:
    if not db.value("SELECT count(*) FROM ledger.requests WHERE has_messages"):
        return {}
    query = sql("diagnosis/sql/concurrent")
    races = db.rows(Race, query, min_tokens=floor.tokens, min_share=floor.min_share)
    return {race.key: race for race in races}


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
