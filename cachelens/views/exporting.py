"""Writes calls and their evidence to a file. Parquet can be read back; CSV is for spreadsheets."""

import codecs
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from math import inf
from pathlib import Path, PurePath
from typing import BinaryIO

import duckdb
import msgspec
from msgspec import Struct

from cachelens.core.database import Database, literal_path, quoted, sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.outputs import replacing
from cachelens.core.units import plural
from cachelens.core.urls import scheme_of
from cachelens.formats.exports import COMPLETE_UNTIL, EXPORT_VERSION
from cachelens.inputs.parquet_layout import is_parquet
from cachelens.ledger.merging import merge_all_calls
from cachelens.ledger.pieces import load_pieces
from cachelens.ledger.scope import root_names
from cachelens.render.tables import write_csv
from cachelens.results.calls import Calls
from cachelens.views.queries import Views
from cachelens.views.redacted_export import redact_export
from cachelens.views.targets import present_content

_CALLS_PER_LOOKUP = 2000
_CSV_QUERY = """
SELECT requests.*, confidence, evidence
FROM requests LEFT JOIN misses USING (request_id, file, line)
ORDER BY requests.started_at, file, line
"""


class _Logged(Struct):
    position: int
    fingerprints: list[Fingerprint]


def export_calls(calls: Calls, target: str, sources: Sequence[str]) -> int:
    """Needs the ledger attached. Returns the number of calls."""
    requests: int = calls.value("SELECT count(*) FILTER (is_request) FROM $selected")
    if not requests:
        raise CachelensError("no call matches, so nothing was written")
    if target.lower().endswith(".csv"):
        with closing(Views(calls)) as views:
            frame = views.frame(_CSV_QUERY)
        with _replacing(target, calls.db.scratch) as file:
            write_csv(codecs.getwriter("utf-8")(file), frame.columns, frame.iter_rows())
    else:
        parquet = _parquet(calls)
        with present_content(target) as path:
            if path.is_file() and is_parquet(str(path)):
                _check_earlier_export(calls.db, path, target, sources)
        with parquet.open("rb") as source, _replacing(target, calls.db.scratch) as file:
            shutil.copyfileobj(source, file)
    return requests


@contextmanager
def _replacing(target: str, scratch: Path) -> Iterator[BinaryIO]:
    is_object = scheme_of(target)
    with replacing(path := scratch / "object" if is_object else Path(target)) as file:
        yield file
    if is_object:
        from cachelens.inputs.buckets import put_object

        put_object(path, target)


def _parquet(calls: Calls) -> Path:
    db, path = calls.db, calls.db.scratch / "export.parquet"
    merge_all_calls(db)
    calls.db.run("CREATE SCHEMA views")
    calls.run(sql("views/exported"))
    names = calls.settings.pseudonyms
    renamed = redact_export(db, calls.book, names) if names else {}
    db.fill("views/exported_pieces", _needed_pieces(db, [*renamed.values()]))
    until_seconds = min(time.time(), calls.period.end_seconds or inf)
    complete_until = datetime.fromtimestamp(until_seconds, UTC)
    db.run(
        "COPY (SELECT * EXCLUDE (position) "
        "FROM views.exported LEFT JOIN views.exported_pieces USING (position) "
        f"ORDER BY position) TO {quoted(str(path))} (FORMAT parquet, COMPRESSION zstd, "
        f"PRESERVE_ORDER, KV_METADATA {{cachelens_export: '{EXPORT_VERSION}', "
        f"{COMPLETE_UNTIL}: '{complete_until.isoformat(timespec='seconds')}'}})"
    )
    return path


def _check_earlier_export(db: Database, path: Path, name: str, sources: Sequence[str]) -> None:
    """An export is a log too. `export team/*.parquet` would replace the first with the rest."""
    earlier = Path(shutil.copyfile(path, db.scratch / "earlier.parquet"))
    try:
        lost = db.value(sql("views/lost_calls"), file=literal_path(earlier))
    except duckdb.Error:
        raise UsageError(f"{name} is not an export, and was left as it is") from None
    target, roots = PurePath(*root_names([name])), list(map(PurePath, root_names(sources)))
    is_source = any(target.is_relative_to(each) for each in roots) or all(
        each.parent == target.parent and each.suffix == target.suffix for each in roots
    )
    if lost and is_source:
        raise UsageError(
            f"{name} stands among the logs, and holds {plural(lost, 'call')} that this export "
            "lacks; the first argument is the file to write"
        )


def _needed_pieces(db: Database, unstored: list[str]) -> Iterator[dict[str, object]]:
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
        yield {"position": batch[0].position, "pieces": bodies + unstored}
        unstored = []
