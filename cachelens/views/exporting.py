"""Writes calls and their evidence to a file. Parquet can be read back; CSV is for spreadsheets."""

import codecs
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import duckdb
import msgspec
from msgspec import Struct

from cachelens.core.database import Database, literal_path, quoted, sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.outputs import replacing
from cachelens.core.units import plural
from cachelens.formats.exports import EXPORT_VERSION
from cachelens.inputs.parquet_layout import is_parquet
from cachelens.ledger.merging import merge_all_calls
from cachelens.ledger.pieces import load_pieces
from cachelens.ledger.scope import resolved_roots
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


def export_calls(calls: Calls, path: Path, sources: Sequence[str]) -> int:
    """Needs the ledger attached. Returns the number of calls."""
    requests: int = calls.value("SELECT count(*) FILTER (is_request) FROM selected($selection)")
    if not requests:
        raise CachelensError("no call matches, so nothing was written")
    if path.suffix.lower() == ".csv":
        with closing(Views(calls)) as views:
            frame = views.frame(_CSV_QUERY)
        with replacing(path) as file:
            write_csv(codecs.getwriter("utf-8")(file), frame.columns, frame.iter_rows())
    else:
        parquet = _parquet(calls)
        if path.is_file() and is_parquet(str(path)):
            _check_earlier_export(calls.db, path, resolved_roots(sources))
        with parquet.open("rb") as source, replacing(path) as file:
            shutil.copyfileobj(source, file)
    return requests


def _parquet(calls: Calls) -> Path:
    db, path = calls.db, calls.db.scratch / "export.parquet"
    merge_all_calls(db)
    calls.create("views/exported")
    db.fill("views/exported_pieces", _needed_pieces(db))
    db.run(
        "COPY (SELECT * EXCLUDE (position) "
        "FROM views.exported LEFT JOIN views.exported_pieces USING (position) "
        f"ORDER BY position) TO {quoted(str(path))} (FORMAT parquet, COMPRESSION zstd, "
        f"PRESERVE_ORDER, KV_METADATA {{cachelens_export: '{EXPORT_VERSION}'}})"
    )
    return path


def _check_earlier_export(db: Database, path: Path, sources: Sequence[Path]) -> None:
    """An export is a log too. `export team/*.parquet` would replace the first with the rest."""
    earlier = Path(shutil.copyfile(path, db.scratch / "earlier.parquet"))
    try:
        lost = db.value(sql("views/lost_calls"), file=literal_path(earlier))
    except duckdb.Error:
        raise UsageError(f"{path} is not an export, and was left as it is") from None
    target = Path(os.path.realpath(path))
    is_source = any(target.is_relative_to(each) for each in sources) or all(
        each.parent == target.parent and each.suffix == target.suffix for each in sources
    )
    if lost and is_source:
        raise UsageError(
            f"{path} stands among the logs, and holds {plural(lost, 'call')} that this export "
            "lacks; the first argument is the file to write"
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
