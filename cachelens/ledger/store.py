"""Opens the ledger file: creation, locking, and format versions."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from cachelens.core.database import Database, is_damage, is_held_elsewhere, quoted, sql
from cachelens.core.errors import CachelensError
from cachelens.core.limits import READINGS_SUFFIX
from cachelens.core.places import data_folder
from cachelens.core.privacy import OWNER_ONLY, make_private_folder, private_files
from cachelens.core.records import SHORT_ID_CHARS

# migrations/format_N.sql takes a ledger from version N - 1 to N. A released one never changes.
FORMAT_VERSION = 9
_FIRST_PRIVATE_VERSION = 5
# Catalogs in that format: the ledger itself, and one for pipes, whose calls are not kept.
DURABLE, PIPED = "durable", "piped"
LOCK_WAIT_SECONDS = 120
_STORAGE_ERRORS = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


class LedgerBusy(CachelensError):
    """Another program holds the ledger."""


def ledger_files(path: Path | None) -> list[str]:
    suffixes = ("", ".wal", ".verdicts", READINGS_SUFFIX)
    return [os.path.realpath(path) + suffix for suffix in suffixes] if path else []


def prepare_ledger(db: Database, path: Path | None, has_pipes: bool = False) -> None:
    """Defines the ledger's macros, and attaches the ledgers that live in memory."""
    catalogs = [DURABLE, PIPED] if has_pipes else [DURABLE]
    for catalog in catalogs[bool(path) :]:
        db.run(f"ATTACH ':memory:' AS {catalog} (COMPRESS)")
        _migrate(db, catalog, from_version=0)
    db.define(ledger_catalogs=catalogs, short_id_chars=SHORT_ID_CHARS)
    db.run(sql("ledger/sql/macros"))


@contextmanager
def attached_ledger(
    db: Database, path: Path | None, notify: Callable[[str], None]
) -> Iterator[None]:
    """The ledger as the catalog `durable`. No other process can open it meanwhile."""
    try:
        if path:
            _open_file(db, path, notify)
        yield
        if path:
            db.run("DETACH durable")
    except (OSError, duckdb.Error) as error:
        if is_damage(error):
            raise _damaged(path) from None
        if not isinstance(error, _STORAGE_ERRORS):
            raise
        reason = error.strerror if isinstance(error, OSError) else str(error).splitlines()[0]
        raise CachelensError(f"cannot use the ledger {path or ':memory:'}: {reason}") from None


@private_files()
def _open_file(db: Database, path: Path, notify: Callable[[str], None]) -> None:
    _create_if_missing(db, path)
    _attach_when_free(db, path, notify)
    if (version := _version(db, path)) < FORMAT_VERSION:
        if version < _FIRST_PRIVATE_VERSION:
            _make_private(path)
        _migrate(db, DURABLE, version)
        rewrite_ledger(db, path)
        db.run("DETACH durable")
        _attach_when_free(db, path, notify)


def _make_private(path: Path) -> None:
    """Closes an old ledger to other users. That happens once, so it can be shared on purpose."""
    modes = dict.fromkeys(map(Path, ledger_files(path)), OWNER_ONLY)
    if path.parent == data_folder():
        modes[path.parent] = 0o700
    for each, mode in modes.items():
        with suppress(OSError):  # it is missing, or another user's
            each.chmod(mode)


def _create_if_missing(db: Database, path: Path) -> None:
    if path.is_file() and not path.stat().st_size:
        path.unlink()
    if path.exists():
        return
    make_private_folder(path.parent)
    # Built aside, so that a crash cannot leave half a ledger.
    with _draft(db, path) as draft:
        _migrate(db, "draft", from_version=0)
        db.run("CHECKPOINT draft; DETACH draft")
        try:
            path.hardlink_to(draft)  # unlike a rename, it fails if another run was quicker
        except OSError:
            if not path.exists():  # a file system with no links
                draft.rename(path)


def rewrite_ledger(db: Database, path: Path) -> None:
    """DuckDB leaves deleted rows in the file's free blocks. A copy has none."""
    path = path.resolve()
    db.run("CHECKPOINT durable")
    with _draft(db, path) as draft:
        db.run("COPY FROM DATABASE durable TO draft; CHECKPOINT draft; DETACH draft")
        draft.chmod(path.stat().st_mode)
        with suppress(PermissionError):  # Windows does not replace a file that is open
            draft.replace(path)


@contextmanager
def _draft(db: Database, path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        db.run(f"ATTACH {quoted(str(draft.absolute()))} AS draft (TYPE duckdb)")
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        Path(f"{draft}.wal").unlink(missing_ok=True)


def _attach_when_free(db: Database, path: Path, notify: Callable[[str], None]) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    has_waited = False
    while True:
        try:
            db.run(f"ATTACH {quoted(str(path.absolute()))} AS durable (TYPE duckdb)")
            return
        except duckdb.Error as error:
            if not is_held_elsewhere(error):
                if "Cannot open file" in str(error):
                    raise
                raise _damaged(path) from None
        if time.monotonic() > deadline:
            raise LedgerBusy(
                f"another program has held the ledger {path} for {LOCK_WAIT_SECONDS} s; "
                "try again later, or use --db :memory:"
            )
        if not has_waited:
            notify(f"Waiting for another program to release the ledger {path}")
            has_waited = True
        time.sleep(0.2)


def _version(db: Database, path: Path) -> int:
    try:
        version = int(db.value("SELECT max(version) FROM durable.ledger_format"))
    except (duckdb.CatalogException, duckdb.BinderException, TypeError):
        raise _damaged(path) from None
    if version > FORMAT_VERSION:
        raise CachelensError(
            f"the ledger {path} has format {version}, and this cachelens reads up to "
            f"{FORMAT_VERSION}; upgrade cachelens, or give another --db"
        )
    return version


def _migrate(db: Database, catalog: str, from_version: int) -> None:
    versions = range(from_version + 1, FORMAT_VERSION + 1)
    steps = (sql(f"ledger/migrations/format_{version}") for version in versions)
    if script := "".join(f"BEGIN; {step}; COMMIT;" for step in steps):
        db.run(f"USE {catalog}; {script} USE memory")


def _damaged(path: Path | None) -> CachelensError:
    return CachelensError(
        f"{path} is damaged, or is not a cachelens ledger; it was left as it is. "
        "Restore a backup, or give another --db"
    )
