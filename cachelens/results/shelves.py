"""Keeps the rows of a table between runs, batch by batch, in a folder of Parquet files.

A file never changes, and is named by a digest of its bytes. The index that lists the files is
replaced in one step. So a kill, a second writer or damage can only make a batch go missing, and
a missing batch is worked out again. For the same reason, a failure to write is no error.
"""

import os
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

import duckdb
import msgspec
from msgspec import Struct
from xxhash import xxh3_64, xxh3_64_hexdigest

from cachelens.core.database import Database, listed, literal_path, quoted

_INDEX = "index"
_CHUNK_BYTES = 1 << 20


class _Segment(Struct):
    name: str
    written_rows: int
    rows: dict[int, int]  # by batch, of those that still count

    @property
    def live_rows(self) -> int:
        return sum(self.rows.values())

    def only(self, batches: Set[int]) -> "_Segment":
        return _Segment(self.name, self.written_rows, {n: self.rows[n] for n in batches})


class _Index(Struct):
    segments: list[_Segment] = []
    note: str = ""


class Shelf:
    """With no folder it is empty, and keeps nothing."""

    def __init__(self, db: Database, folder: Path | None) -> None:
        self._db, self._folder = db, folder
        self._index = _read_index(folder / _INDEX) if folder else _Index()
        self._loaded: list[_Segment] = []

    @property
    def note(self) -> str:
        """What the last `save` said about its rows."""
        return self._index.note

    @property
    def batches(self) -> set[int]:
        return {batch for segment in self._index.segments for batch in segment.rows}

    def load(self, batches: Set[int], table: str, query: str = "FROM shelved") -> set[int]:
        """Adds their rows to a table, through a query. Returns the batches that it lacks."""
        statement = (
            f"INSERT INTO {table} BY NAME WITH shelved AS ("
            "FROM read_parquet($file, hive_partitioning = false) "
            f"WHERE batch IN (FROM listed($batches)))\n{query}"
        )
        self._loaded = []
        for segment in self._index.segments:
            if self._folder and (held := segment.rows.keys() & batches):
                path = self._folder / segment.name
                with suppress(OSError, duckdb.IOException):
                    if _name_of(path) == segment.name:
                        self._db.run(statement, file=literal_path(path), batches=listed(held))
                        self._loaded.append(segment.only(held))
        return set(batches).difference(*(segment.rows for segment in self._loaded))

    def save(self, table: str, fresh: Set[int], note: str = "") -> None:
        """Afterwards it holds just the table's rows: the batches loaded, and the fresh ones."""
        if self._folder is None:
            return
        counted = dict(self._db.tuples(f"SELECT batch, count(*) FROM {table} GROUP BY batch"))
        pending = {batch: counted.get(batch, 0) for batch in fresh}
        kept = []
        remaining = (each.only(each.rows.keys() - fresh) for each in self._loaded)
        # Like carries in a sum: files stay few, and a row is seldom written again.
        for segment in sorted(remaining, key=lambda each: each.live_rows):
            if segment.live_rows <= max(2 * sum(pending.values()), segment.written_rows // 2):
                pending |= segment.rows
            else:
                kept.append(segment)
        draft = self._folder / f"draft-{os.getpid()}-{id(self)}"
        with suppress(OSError, duckdb.IOException):
            if pending:
                kept.append(self._written(table, pending, draft))
            body = msgspec.json.encode(_Index(kept, note))
            draft.write_bytes(xxh3_64_hexdigest(body).encode() + b"\n" + body)
            draft.replace(self._folder / _INDEX)
            for path in self._folder.iterdir():
                if path.is_file() and path.name not in (_INDEX, *(each.name for each in kept)):
                    path.unlink()

    def _written(self, table: str, rows: dict[int, int], draft: Path) -> _Segment:
        self._db.run(
            f"COPY (FROM {table} WHERE batch IN (FROM listed($batches))) "
            f"TO {quoted(str(draft))} (FORMAT parquet, COMPRESSION lz4, ROW_GROUP_SIZE 32768)",
            batches=listed(rows),
        )
        name = _name_of(draft)
        draft.replace(draft.with_name(name))
        return _Segment(name, sum(rows.values()), rows)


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
