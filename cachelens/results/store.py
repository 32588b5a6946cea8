"""Where diagnosed calls are kept between runs: DuckDB files in a folder beside the ledger.

Deleting the folder loses nothing. A run that cannot have its file works in memory instead.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import duckdb
from xxhash import xxh3_64, xxh3_64_hexdigest

from cachelens.core.database import Database, is_held_elsewhere, quoted, sql

_PACKAGE = Path(__file__).parent.parent
_KEPT_RECIPES = 12  # the one that was used longest ago goes first
# With no write-ahead log, a kill loses what came after the last checkpoint, and spoils nothing.
_OPTIONS = (
    "TYPE duckdb, STORAGE_VERSION 'latest', RECOVERY_MODE no_wal_writes, ROW_GROUP_SIZE 32768"
)


def store_folder(ledger: Path) -> Path:
    return Path(f"{os.path.realpath(ledger)}.cachelens-results")


def purge_store(ledger: Path) -> None:
    if (folder := store_folder(ledger)).exists():
        shutil.rmtree(folder)


def attach_store(db: Database, ledger: Path | None, key: object) -> None:
    """Attaches, as `store`, what this version of the code makes of a key. Its `repr` tells it."""
    try:
        is_new = not ledger or _attach_file(db, _part(store_folder(ledger), key))
    except (OSError, duckdb.Error):
        ledger, is_new = None, True
    if is_new:
        attaching = "" if ledger else "ATTACH ':memory:' AS store (COMPRESS);"
        db.run(f"{attaching} BEGIN; {sql('results/sql/store')}; COMMIT")


def add_savings(
    db: Database, json_lines: Iterable[bytes], trial_ids: Mapping[tuple[int, int], Iterable[int]]
) -> None:
    """Stores what these trials, given by bundle and lane, save."""
    with db.transaction():
        db.insert_lines("store.savings", json_lines)
        rows = (
            {"bundle": bundle, "lane_id": lane_id, "trial_ids": [*ids]}
            for (bundle, lane_id), ids in trial_ids.items()
        )
        db.insert("store.replayed", rows)


def drop_savings(db: Database) -> None:
    db.run("BEGIN; TRUNCATE store.savings; TRUNCATE store.replayed; COMMIT")


def _attach_file(db: Database, folder: Path) -> bool:
    """Returns whether the file is new. One that is damaged is replaced."""
    path = folder / "results.duckdb"
    attaching = f"ATTACH {quoted(str(path))} AS store ({_OPTIONS})"
    try:
        if path.exists():
            db.run(f"{attaching}; FROM store.overview")
            db.disposable = folder
            return False
    except duckdb.Error as error:
        if is_held_elsewhere(error):
            raise
        db.run("DETACH DATABASE IF EXISTS store")
        path.unlink()
    db.run(attaching)
    return True


def _part(folder: Path, key: object) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    part = folder / xxh3_64_hexdigest(ascii((_code_digest(), key)).encode())
    part.mkdir(exist_ok=True)
    os.utime(part)
    others = sorted(set(folder.iterdir()) - {part}, key=lambda each: -each.stat().st_mtime_ns)
    for unused in others[_KEPT_RECIPES - 1 :]:
        shutil.rmtree(unused, ignore_errors=True)
    return part


@cache
def _code_digest() -> str:
    """Digests the source code, so that no one has to remember to raise a version number."""
    digest = xxh3_64(duckdb.__version__.encode())
    for folder, _, names in sorted(os.walk(_PACKAGE)):
        for name in sorted(names):
            if name.endswith((".py", ".sql", ".toml")):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (twice as fast)
                    digest.update(file.read())
    return digest.hexdigest()
