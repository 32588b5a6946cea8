"""Fills the table `results.calls`: from the store, and what that lacks from the earlier stages."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from cachelens.core.database import Database, listed, sql
from cachelens.core.settings import Settings
from cachelens.diagnosis.misses import diagnose_calls, model_uses, set_models
from cachelens.diagnosis.models import ModelCache, model_caches
from cachelens.diagnosis.verdicts import Floor
from cachelens.ledger.batches import find_batches, scope_digest
from cachelens.ledger.merging import identify_calls, merge_calls
from cachelens.pricing.apply import price_calls
from cachelens.pricing.book import PriceBook
from cachelens.results.redaction import redact_calls
from cachelens.results.shelves import Shelf


@dataclass(frozen=True)
class Recipe:
    """All that a diagnosed call depends on, but for the logs and the code."""

    settings: Settings
    book: PriceBook
    floor: Floor
    zone: str

    @property
    def key(self) -> tuple[object, ...]:
        settings = self.settings
        models = settings.model, settings.models_by_path
        return self.book.overrides, self.floor, self.zone, models, settings.labels, settings.redact


class Overview(Struct):
    """What was found across all batches."""

    scope_digest: int
    overlap_warnings: list[str]
    models: list[ModelCache]


def prepare_results(db: Database) -> None:
    """Once for a database."""
    db.create("results/sql/calls")
    db.run(sql("results/sql/macros"))


def fill_calls(db: Database, recipe: Recipe, shelf: Shelf) -> Overview:
    """Needs the ledger attached, and its scope read."""
    scope = scope_digest(db)
    last = msgspec.json.decode(shelf.note, type=Overview) if shelf.note else None
    if last and last.scope_digest == scope and not _load(db, shelf, shelf.batches):
        return last
    warnings = identify_calls(db)
    fresh = _load(db, shelf, find_batches(db))
    _price(db, recipe, fresh)
    models = model_caches([*model_uses(db, "results.calls"), *model_uses(db, "pricing.calls")])
    set_models(db, models)
    # New calls can show more of how an undocumented model caches, which bears on old ones.
    if outdated := {batch for (batch,) in db.tuples(sql("results/sql/outdated"))}:
        db.run("DELETE FROM results.calls WHERE batch IN (FROM listed($n))", n=listed(outdated))
        fresh |= outdated
        _price(db, recipe, fresh)
    diagnose_calls(db, recipe.floor)
    db.run(sql("results/sql/from_diagnosis"))
    db.drop("pricing.calls")
    _label_calls(db, recipe.settings.labels)
    if recipe.settings.redact:
        redact_calls(db)
    overview = Overview(scope, warnings, models)
    shelf.save("results.calls", fresh, msgspec.json.encode(overview).decode())
    return overview


def _load(db: Database, shelf: Shelf, batches: Set[int]) -> set[int]:
    """Returns the batches that are missing."""
    db.create("results/sql/calls")
    return shelf.load(batches, "results.calls", sql("results/sql/from_shelf"))


def _price(db: Database, recipe: Recipe, batches: Set[int]) -> None:
    merge_calls(db, batches)
    price_calls(db, recipe.book, recipe.settings.model_for)


def _label_calls(db: Database, labels: Mapping[str, str]) -> None:
    for name, value in labels.items():
        if name in ("user", "team", "project"):
            db.run(f'UPDATE results.calls SET "{name}" = $value', value=value)
        else:
            merged = "json_merge_patch(coalesce(labels, '{}'), json_object($name, $value))"
            db.run(f"UPDATE results.calls SET labels = {merged}", name=name, value=value)
