"""Brings the store up to date with the ledger. Only the bundles that it lacks are diagnosed."""

import json
from collections.abc import Mapping, Set
from dataclasses import dataclass

from msgspec import Struct

from cachelens.clients import agents
from cachelens.conversation.cache import Floor
from cachelens.conversation.models import ModelUse, model_caches
from cachelens.core.callers import ID_LABELS
from cachelens.core.database import Database, listed, sql
from cachelens.core.lifetimes import LONG_RETENTION_SECONDS
from cachelens.core.settings import Settings
from cachelens.diagnosis.misses import diagnose_calls, model_uses, set_models
from cachelens.ledger.bundles import find_bundles, portions, scope_digest
from cachelens.ledger.merging import identify_calls, merge_calls
from cachelens.pricing.apply import price_calls
from cachelens.pricing.book import PriceBook
from cachelens.results.redaction import redact_calls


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
        shown = settings.labels, settings.teams, names and names("key", ""), settings.history
        prices = self.book.overrides, self.book.price_list.digest
        return prices, self.floor, self.zone, models, shown


class Overview(Struct):
    """What was found across all bundles."""

    scope_digest: int | None  # None until an update has ended
    ledger_warnings: list[str]


def prepare_results(db: Database, is_redacted: bool) -> None:
    """Defines the macros that the reports' queries use."""
    db.define(
        is_redacted=is_redacted,
        long_retention_seconds=LONG_RETENTION_SECONDS,
        agent_sources=[*agents()],
    )
    db.run(sql("results/sql/macros"))


def update_store(db: Database, recipe: Recipe) -> list[str]:
    """Needs the ledger attached, and its scope read. Returns the ledger's warnings."""
    scope, stored = scope_digest(db), db.row(Overview, "FROM store.overview")
    if stored.scope_digest == scope:
        return stored.ledger_warnings
    warnings, sizes = identify_calls(db), find_bundles(db)
    if stored.scope_digest:
        db.run("UPDATE store.overview SET scope_digest = NULL")
    held = {bundle for (bundle,) in db.tuples("SELECT DISTINCT bundle FROM store.calls")}
    _drop_bundles(db, held - sizes.keys())
    due, uses = sizes.keys() - held, model_uses(db, "FROM store.calls") if held else []
    set_models(db, model_caches(uses))
    while True:
        for portion in portions({bundle: sizes[bundle] for bundle in due}):
            uses += _work_out(db, recipe, portion, uses)
        # New calls can show more of how an undocumented model caches, which bears on old ones.
        if not (due := {bundle for (bundle,) in db.tuples(sql("results/sql/outdated"))}):
            break
        _drop_bundles(db, due)
    query = "UPDATE store.overview SET scope_digest = $scope, ledger_warnings = $warnings"
    db.run(query, scope=scope, warnings=warnings)
    return warnings


def _drop_bundles(db: Database, bundles: Set[int]) -> None:
    """Removes all that the store holds of these bundles."""
    if bundles:
        query = (
            "SELECT table_name FROM duckdb_columns() "
            "WHERE database_name = 'store' AND column_name = 'bundle'"
        )
        deletes = (
            f"DELETE FROM store.{table} WHERE bundle IN (FROM listed('{listed(bundles)}'));"
            for (table,) in db.tuples(query)
        )
        db.run(f"BEGIN; {''.join(deletes)} COMMIT")


def _work_out(
    db: Database, recipe: Recipe, bundles: Set[int], known: list[ModelUse]
) -> list[ModelUse]:
    """Stores the bundles' diagnosed calls. Returns what they show of their models."""
    settings, calls = recipe.settings, "diagnosis.calls"
    merge_calls(db, bundles)
    price_calls(db, recipe.book, settings.model_for)
    uses = model_uses(db, "FROM pricing.calls")
    set_models(db, model_caches([*known, *uses]))
    diagnose_calls(db, recipe.floor)
    if settings.labels or settings.teams or settings.redact:
        calls = db.create("results/sql/shown")
        _label_calls(db, settings.labels)
        if settings.teams and "team" not in settings.labels:
            _assign_teams(db, settings.teams)
        if settings.pseudonyms:
            redact_calls(db, calls, settings.pseudonyms)
    without_ids = json.dumps(dict.fromkeys(ID_LABELS.values()))
    db.run(
        sql("results/sql/stored_calls").format(calls=calls), without_ids=without_ids, **ID_LABELS
    )
    db.drop("pricing.calls")
    return uses


def _label_calls(db: Database, labels: Mapping[str, str]) -> None:
    for name, value in labels.items():
        if name in ("user", "team", "project"):
            db.run(f'UPDATE results.shown SET "{name}" = $value', value=value)
        else:
            merged = "json_merge_patch(coalesce(labels, '{}'), json_object($name, $value))"
            db.run(f"UPDATE results.shown SET labels = {merged}", name=name, value=value)


def _assign_teams(db: Database, teams: Mapping[str, str]) -> None:
    db.run(
        sql("results/sql/assign_teams"),
        teams=json.dumps(dict(teams)),
        user_id=ID_LABELS["user"],
        without_team_id=json.dumps({ID_LABELS["team"]: None}),
    )
