"""Removes history from the ledger. The logs themselves are never touched."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.period import Period
from cachelens.core.privacy import private_files
from cachelens.core.urls import scheme_of
from cachelens.inputs.bucket_url import bucket_of
from cachelens.inputs.discovery import is_under, located
from cachelens.ledger.moved_folders import through_links
from cachelens.ledger.moves import stored_paths
from cachelens.ledger.pieces import load_pieces
from cachelens.ledger.servers import choose_store, has_several_stores, other_names
from cachelens.ledger.store import rewrite_ledger

_CALLS_PER_LOOKUP = 10_000


class Doomed(NamedTuple):
    calls: int
    files: int
    files_on_disk: int  # these are read again by the next report that covers them
    remote_files: int = 0  # and so are these, if their server still has them


class _Logged(Struct):
    fingerprints: list[Fingerprint]


def mark_doomed(db: Database, roots: Sequence[str] | None, period: Period) -> Doomed:
    """With no roots, the period's calls from all paths."""
    roots = roots and _with_other_names(db, roots)
    names = stored_paths(db)
    covered = ({"path": name} for name in names if roots is None or is_under(name, roots))
    db.fill("ledger/sql/paths", covered)
    db.create(
        "ledger/sql/doomed", start_seconds=period.start_seconds, end_seconds=period.end_seconds
    )
    files = [name for (name,) in db.tuples("SELECT DISTINCT path FROM ledger.doomed")]
    calls = db.value(
        "SELECT count(DISTINCT key) FROM ledger.doomed WHERE kind NOT IN ('pass', 'event') "
        "AND kind NOT LIKE '%_total'"
    )
    on_disk = sum(located(Path(name))[0].exists() for name in files)
    return Doomed(calls, len(files), on_disk, sum(bool(scheme_of(name)) for name in files))


@private_files()
def _with_other_names(db: Database, roots: Sequence[str]) -> list[str]:
    """A source's history may stand under a name by which it was reached before."""
    folders = [root for root in roots if not scheme_of(root)]
    for root in roots:
        if has_several_stores(db, bucket := bucket_of(root)):
            from cachelens.inputs.buckets import endpoint_of

            choose_store(db, bucket, endpoint_of(root), {})
    return [*roots, *other_names(db, roots), *through_links(stored_paths(db), folders)]


@private_files()
def remove_doomed(db: Database, ledger: Path) -> None:
    db.run(sql("ledger/sql/forget"))
    db.fill("ledger/sql/needed_pieces", _needed_pieces(db))
    db.run("DELETE FROM durable.pieces WHERE hash NOT IN (FROM ledger.needed_pieces)")
    rewrite_ledger(db, ledger)


def _needed_pieces(db: Database) -> Iterator[dict[str, int]]:
    calls = db.stream(
        _Logged, "SELECT fingerprints FROM durable.sightings WHERE fingerprints NOTNULL"
    )
    while batch := list(islice(calls, _CALLS_PER_LOOKUP)):
        pieces = load_pieces(db, (each for call in batch for each in call.fingerprints))
        yield from ({"hash": each} for each in pieces)
