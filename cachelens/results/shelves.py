"""Keeps the rows of a table between runs, bundle by bundle, in a folder of Parquet files.

A file never changes, and is named by a digest of its bytes. The index that lists the files is
replaced in one step. So a kill, a second writer or damage can only make a bundle go missing, and
a missing bundle is worked out again. For the same reason, a failure to save is no error.
Queries read twins of the files in the run's own scratch folder, which no other run removes.
"""

import os
import shutil
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_64, xxh3_64_hexdigest

from cachelens.core.database import Database, listed, literal_path, quoted

_INDEX = "index"
_CHUNK_BYTES = 1 << 20
_MAX_MERGED_ROWS = 250_000
_PARQUET = (
    "FORMAT parquet, COMPRESSION lz4, ROW_GROUP_SIZE 32768, "
    "DICTIONARY_SIZE_LIMIT 500, WRITE_BLOOM_FILTER false"
)


class _Segment(Struct):
    name: str
    written_rows: int
    rows: dict[int, int]  # by bundle, of those that still count

    @property
    def live_rows(self) -> int:
        return sum(self.rows.values())

    @property
    def is_sparse(self) -> bool:
        return 2 * self.live_rows < self.written_rows

    def only(self, bundles: Set[int]) -> "_Segment":
        return _Segment(self.name, self.written_rows, {n: self.rows[n] for n in bundles})


class _Index(Struct):
    segments: list[_Segment] = []
    note: str = ""


class Shelf:
    """Rows in the shape of a table. With no folder it starts empty, and keeps nothing."""

    def __init__(self, db: Database, table: str, folder: Path | None) -> None:
        self._db, self._table, self._folder = db, table, folder
        self._index = _read_index(folder / _INDEX) if folder else _Index()
        self._held: list[_Segment] = []
        self._sound_names: set[str] = set()  # of the folder's files
        self._own = db.scratch / table
        shutil.rmtree(self._own, ignore_errors=True)
        self._own.mkdir()

    @property
    def note(self) -> str:
        """What the last `save` said about its rows."""
        return self._index.note

    @property
    def bundles(self) -> set[int]:
        """Those of the last `save`."""
        return {bundle for segment in self._index.segments for bundle in segment.rows}

    @property
    def row_count(self) -> int:
        return sum(segment.live_rows for segment in self._held)

    @property
    def query(self) -> str:
        """Of the rows that it holds now."""
        return self._query_of(self._held)

    def load(self, bundles: Set[int]) -> set[int]:
        """Afterwards it holds these bundles, but for those that it lacks and returns."""
        self._held = []
        for segment in self._index.segments:
            if self._folder and (wanted := segment.rows.keys() & bundles):
                with suppress(OSError):
                    path, twin = self._folder / segment.name, self._own / segment.name
                    if _name_of(_twin(path, twin)) == segment.name:
                        self._held.append(segment.only(wanted))
                        self._sound_names.add(segment.name)
        return set(bundles).difference(*(segment.rows for segment in self._held))

    def add(self, bundles: Set[int], query: str) -> None:
        """The query gives all rows of these bundles. They replace any that it holds."""
        draft = self._own / "draft"
        self._db.run(f"COPY ({query}) TO {quoted(str(draft))} ({_PARQUET})")
        path = draft.replace(draft.with_name(_name_of(draft)))
        counted = self._db.tuples(f"SELECT bundle, count(*) FROM {_scan([path])} GROUP BY bundle")
        rows = dict.fromkeys(bundles, 0) | dict(counted)
        others = (each.only(each.rows.keys() - bundles) for each in self._held)
        self._held = [each for each in others if each.rows]
        self._held.append(_Segment(path.name, sum(rows.values()), rows))

    def save(self, note: str = "") -> None:
        """Afterwards the folder has just what it holds."""
        if self._folder is None:
            return
        if untidy := _worth_merging(self._held):
            self.add({bundle for each in untidy for bundle in each.rows}, self._query_of(untidy))
        draft = self._folder / f"draft-{os.getpid()}-{id(self)}"
        names = {each.name for each in self._held}
        with suppress(OSError):
            for name in names - self._sound_names:
                _twin(self._own / name, draft).replace(self._folder / name)
            body = msgspec.json.encode(_Index(self._held, note))
            draft.write_bytes(xxh3_64_hexdigest(body).encode() + b"\n" + body)
            draft.replace(self._folder / _INDEX)
            for path in self._folder.iterdir():
                if path.is_file() and path.name not in (_INDEX, *names):
                    path.unlink()

    def _query_of(self, segments: list[_Segment]) -> str:
        whole = [self._own / each.name for each in segments if each.live_rows == each.written_rows]
        queries = [f"FROM {_scan(whole)}"] if whole else []
        queries += [
            f"FROM {_scan([self._own / each.name])} "
            f"WHERE bundle IN (FROM listed({quoted(listed(each.rows))}))"
            for each in segments
            if each.live_rows != each.written_rows
        ]
        return " UNION ALL ".join(queries) or f"FROM {self._table} WHERE false"


def _worth_merging(segments: list[_Segment]) -> list[_Segment]:
    """Like carries in a sum: files stay few, and a row is seldom written again."""
    merged: list[_Segment] = []
    rows = 0
    for each in sorted(segments, key=lambda each: each.live_rows):
        is_alike = each.live_rows <= min(2 * rows, _MAX_MERGED_ROWS - rows)
        if is_alike or each.is_sparse or not merged:
            merged.append(each)
            rows += each.live_rows
    return merged if len(merged) > 1 or any(each.is_sparse for each in merged) else []


def _scan(paths: list[Path]) -> str:
    files = ", ".join(quoted(literal_path(path)) for path in paths)
    return f"read_parquet([{files}], hive_partitioning = false)"


def _twin(path: Path, twin: Path) -> Path:
    twin.unlink(missing_ok=True)
    try:
        twin.hardlink_to(path)
    except OSError:  # on another file system
        shutil.copyfile(path, twin)
    return twin


def _read_index(path: Path) -> _Index:
    with suppress(OSError):
        digest, _, body = path.read_bytes().partition(b"\n")
        if digest == xxh3_64_hexdigest(body).encode():
            return msgspec.json.decode(body, type=_Index)
    return _Index()


def _name_of(path: Path) -> str:
    digest = xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return f"{digest.hexdigest()}.parquet"
