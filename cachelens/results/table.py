"""Makes `results.calls`: from the store, and what that lacks from the earlier stages."""

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import msgspec
from msgspec import Struct

from cachelens.conversation.cache import Floor
from cachelens.conversation.models import ModelCache, ModelUse, model_caches
from cachelens.core.database import Database, sql
from cachelens.core.settings import Settings
from cachelens.diagnosis.misses import diagnose_calls, model_uses, set_models
from cachelens.ledger.bundles import find_bundles, portions, scope_digest
from cachelens.ledger.merging import identify_calls, merge_calls
from cachelens.pricing.apply import price_calls
from cachelens.pricing.book import PriceBook
from cachelens.results.redaction import redact_calls
from cachelens.results.shelves import Shelf

_MAX_CALLS_IN_MEMORY = 100_000  # more take longer to load than queries lose on the files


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
        names = settings.pseudonyms
        shown = settings.labels, names and names("key", ""), settings.history
        prices = self.book.overrides, self.book.price_list.digest
        return prices, self.floor, self.zone, models, shown


class Overview(Struct):
    """What was found across all bundles."""

    scope_digest: int
    overlap_warnings: list[str]
    models: list[ModelCache]


def prepare_results(db: Database, is_redacted: bool) -> None:
    """Once for a database."""
    db.create("results/sql/calls")
    db.define(is_redacted=is_redacted)
    db.run(sql("results/sql/macros"))


def fill_calls(db: Database, recipe: Recipe, folder: Path | None) -> Overview:
    """Needs the ledger attached, and its scope read."""
    with suppress(duckdb.CatalogException):  # it is a table
        db.run("DROP VIEW results.calls")
    db.create("results/sql/calls")
    shelf, scope = Shelf(db, "results.calls", folder), scope_digest(db)
    overview = msgspec.json.decode(shelf.note, type=Overview) if shelf.note else None
    if not overview or overview.scope_digest != scope or shelf.load(shelf.bundles):
        warnings = identify_calls(db)
        overview = Overview(scope, warnings, _update(db, recipe, shelf))
        shelf.save(msgspec.json.encode(overview).decode())
    ranked = sql("results/sql/ranked").format(shelved=shelf.query)
    if shelf.row_count <= _MAX_CALLS_IN_MEMORY:
        db.run(f"TRUNCATE results.calls; INSERT INTO results.calls BY NAME {ranked}")
    else:
        db.run(f"DROP TABLE results.calls; CREATE VIEW results.calls AS {ranked}")
    return overview


def _update(db: Database, recipe: Recipe, shelf: Shelf) -> list[ModelCache]:
    sizes = find_bundles(db)
    due = shelf.load(sizes.keys())
    uses = model_uses(db, shelf.query)
    set_models(db, model_caches(uses))
    while True:
        for portion in portions({bundle: sizes[bundle] for bundle in due}):
            uses += _work_out(db, recipe, shelf, portion, uses)
        # New calls can show more of how an undocumented model caches, which bears on old ones.
        due = {n for (n,) in db.tuples(sql("results/sql/outdated").format(shelved=shelf.query))}
        if not due:
            return model_caches(uses)


def _work_out(
    db: Database, recipe: Recipe, shelf: Shelf, bundles: Set[int], known: list[ModelUse]
) -> list[ModelUse]:
    """Shelves the bundles' diagnosed calls. Returns what they show of their models."""
    merge_calls(db, bundles)
    price_calls(db, recipe.book, recipe.settings.model_for)
    uses = model_uses(db, "FROM pricing.calls")
    set_models(db, model_caches([*known, *uses]))
    diagnose_calls(db, recipe.floor)
    shelf.add(bundles, _as_shown(db, recipe.settings))
    db.drop("pricing.calls")
    return uses


def _as_shown(db: Database, settings: Settings) -> str:
    """A query of the calls that were just diagnosed, with the columns of `results.calls`."""
    columns = db.tuples("DESCRIBE results.calls")
    typed = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind, *_ in columns)
    query = f"SELECT {typed} FROM diagnosis.calls"
    if not (settings.labels or settings.redact):
        return query
    db.run(f"TRUNCATE results.calls; INSERT INTO results.calls {query}")
    _label_calls(db, settings.labels)
    if settings.pseudonyms:
        redact_calls(db, "results.calls", settings.pseudonyms)
    return "FROM results.calls"


def _label_calls(db: Database, labels: Mapping[str, str]) -> None:
    for name, value in labels.items():
        if name in ("user", "team", "project"):
            db.run(f'UPDATE results.calls SET "{name}" = $value', value=value)
        else:
            merged = "json_merge_patch(coalesce(labels, '{}'), json_object($name, $value))"
            db.run(f"UPDATE results.calls SET labels = {merged}", name=name, value=value)
