"""Writes calls and their evidence to a file. Parquet can be read back; CSV is for spreadsheets."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import duckdb
import msgspec
from msgspec import Struct

from cachelens.core.database import Database, quoted
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.fingerprints import Fingerprint
from cachelens.formats import known_formats
from cachelens.formats.base import Format
from cachelens.formats.exports import EXPORT_VERSION, Exports
from cachelens.inputs.streams import RefusedFile
from cachelens.ledger.merging import merge_all_calls
from cachelens.ledger.pieces import load_pieces
from cachelens.reading.detection import detect
from cachelens.render.tables import write_csv
from cachelens.results.calls import Calls
from cachelens.views.queries import Views

_CALLS_PER_LOOKUP = 2000
_CSV_QUERY = """
SELECT requests.*, confidence, evidence
FROM requests LEFT JOIN misses USING (request_id, file, line)
ORDER BY requests.started_at, file, line
"""


class _Logged(Struct):
    position: int
    fingerprints: list[Fingerprint]


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".csv"):
        raise UsageError(f"`{path}` should be the file to write, ending in .parquet or .csv")


def export_calls(calls: Calls, path: Path) -> int:
    """Needs the ledger attached. Returns the number of calls."""
    requests: int = calls.value("SELECT count(*) FILTER (is_request) FROM selected($selection)")
    if not requests:
        raise CachelensError("no call matches, so nothing was written")
    if _is_log(path, known_formats(calls.settings.formats)):
        raise UsageError(f"{path} is a log; the first argument is the file to write")
    # Written aside, so that a failure leaves no half of an export for a report to pick up.
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".csv":
            with closing(Views(calls)) as views:
                frame = views.frame(_CSV_QUERY)
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, frame.columns, frame.iter_rows())
        else:
            _write_parquet(calls, draft)
        draft.replace(path)
    except (OSError, duckdb.IOException) as error:
        raise CachelensError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return requests


def _is_log(path: Path, formats: list[Format]) -> bool:
    try:
        return not isinstance(detect(path, formats)[0], Exports)
    except (OSError, RefusedFile):
        return False


def _write_parquet(calls: Calls, path: Path) -> None:
    db = calls.db
    merge_all_calls(db)
    calls.create("views/exported")
    db.fill("views/exported_pieces", _needed_pieces(db))
    db.run(
        "COPY (SELECT * EXCLUDE (position) "
        "FROM views.exported LEFT JOIN views.exported_pieces USING (position) "
        f"ORDER BY position) TO {quoted(str(path.absolute()))} (FORMAT parquet, COMPRESSION zstd, "
        f"PRESERVE_ORDER, KV_METADATA {{cachelens_export: '{EXPORT_VERSION}'}})"
    )


def _needed_pieces(db: Database) -> Iterator[dict[str, object]]:
    """Each piece once, on the first row of the batch that needs it."""
    written: set[int] = set()
    query = (
        "SELECT position, fingerprints FROM views.exported WHERE fingerprints NOTNULL ORDER BY 1"
    )
    calls = db.stream(_Logged, query)
    while batch := list(islice(calls, _CALLS_PER_LOOKUP)):
        pieces = load_pieces(db, (each for call in batch for each in call.fingerprints))
        bodies = [
            msgspec.json.encode(pieces[each]).decode() for each in sorted(pieces.keys() - written)
        ]
        written |= pieces.keys()
        yield {"position": batch[0].position, "pieces": bodies}
