"""Removes history from the ledger. The logs themselves are never touched."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.period import Period
from cachelens.core.settings import Settings
from cachelens.inputs.discovery import is_under, stored_name
from cachelens.ledger.pieces import load_pieces
from cachelens.ledger.scope import resolved_roots
from cachelens.ledger.store import attached_ledger, rewrite_ledger
from cachelens.pipeline import Listener, Workspace

_CALLS_PER_LOOKUP = 10_000


class Doomed(NamedTuple):
    calls: int
    files: int
    files_on_disk: int  # these are read again by the next report that covers them


class _Logged(Struct):
    fingerprints: list[Fingerprint]


def forget(
    paths: Sequence[str], settings: Settings, listener: Listener, approve: Callable[[Doomed], bool]
) -> Doomed:
    if not (paths or settings.since or settings.until):
        raise UsageError("name what to forget: a PATH, --since or --until")
    workspace = Workspace(settings)
    with closing(workspace.db) as db:
        ledger = workspace.settings.ledger_path
        if not (ledger and ledger.exists()):
            return Doomed(0, 0, 0)
        # The ledger stays free for others while a person makes up their mind.
        with attached_ledger(db, ledger, listener.notify):
            doomed = _mark(db, paths, workspace.period)
        if doomed.files and not approve(doomed):
            raise CachelensError("nothing was removed")
        with attached_ledger(db, ledger, listener.notify):
            doomed = _mark(db, paths, workspace.period)
            if doomed.files:
                db.run(sql("ledger/sql/forget"))
                db.insert("needed_pieces", _needed_pieces(db))
                db.run("DELETE FROM ledger.pieces WHERE hash NOT IN (FROM needed_pieces)")
                rewrite_ledger(db, ledger)
    return doomed


def _mark(db: Database, paths: Sequence[str], period: Period) -> Doomed:
    roots = [stored_name(root) for root in resolved_roots(paths)]
    names = {name for (name,) in db.tuples("SELECT path FROM ledger.files")}
    db.run(sql("ledger/sql/macros"))
    db.insert("scope", ({"path": name} for name in names if not paths or is_under(name, roots)))
    db.run(
        sql("ledger/sql/doomed"), start_seconds=period.start_seconds, end_seconds=period.end_seconds
    )
    files = [name for (name,) in db.tuples("SELECT DISTINCT path FROM doomed")]
    calls = db.value(
        "SELECT count(DISTINCT key) FROM doomed WHERE kind NOT IN ('pass', 'session_total')"
    )
    return Doomed(calls, len(files), sum(Path(name).exists() for name in files))


def _needed_pieces(db: Database) -> Iterator[dict[str, int]]:
    calls = db.stream(
        _Logged, "SELECT fingerprints FROM ledger.sightings WHERE fingerprints NOTNULL"
    )
    while batch := list(islice(calls, _CALLS_PER_LOOKUP)):
        pieces = load_pieces(db, (each for call in batch for each in call.fingerprints))
        yield from ({"hash": each} for each in pieces)
