"""Keeps the table `results.calls`."""

from collections.abc import Mapping

from cachelens.core.database import Database, sql


def prepare_results(db: Database) -> None:
    """Once for a database."""
    db.create("results/sql/calls")
    db.run(sql("results/sql/macros"))


def take_diagnosed(db: Database) -> None:
    db.run("DELETE FROM results.calls")
    db.run(
        "INSERT INTO results.calls BY NAME "
        "SELECT calls.*, file_rank FROM diagnosis.calls JOIN ledger.files USING (file_id)"
    )


def label_calls(db: Database, labels: Mapping[str, str]) -> None:
    for name, value in labels.items():
        if name in ("user", "team", "project"):
            db.run(f'UPDATE results.calls SET "{name}" = $value', value=value)
        else:
            merged = "json_merge_patch(coalesce(labels, '{}'), json_object($name, $value))"
            db.run(f"UPDATE results.calls SET labels = {merged}", name=name, value=value)
