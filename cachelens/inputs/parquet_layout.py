"""The rows of a Parquet file, as JSON Lines."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import duckdb

from cachelens.core.database import Database, literal_path
from cachelens.inputs.layouts import JsonLines
from cachelens.inputs.streams import Block, RefusedFile, Stream

PARQUET_MAGIC = b"PAR1"
_ROWS_PER_BLOCK = 2000


class ParquetRows(JsonLines):
    name = "parquet"
    can_resume = False

    def __init__(self, read_metadata: Callable[[Mapping[bytes, bytes]], float | None]) -> None:
        """`read_metadata` gives `complete_until`, and may refuse the file before a row is read."""
        self._read_metadata = read_metadata

    def blocks(self, stream: Stream) -> Iterator[Block]:
        file = literal_path(Path(stream.name))
        try:
            with closing(Database()) as db:
                metadata = db.tuples("SELECT key, value FROM parquet_kv_metadata($file)", file=file)
                self.complete_until = self._read_metadata(dict(metadata))
                db.run("SET preserve_insertion_order = true")
                # Merging into an empty object drops the nulls, so that a struct's defaults apply.
                cursor = db.connection.execute(
                    "SELECT json_merge_patch('{}', to_json(found)) FROM read_parquet(?) AS found",
                    [file],
                )
                while rows := cursor.fetchmany(_ROWS_PER_BLOCK):
                    data = "".join(f"{text}\n" for (text,) in rows).encode()
                    yield Block(data, len(data))
        except duckdb.Error:
            raise RefusedFile("a damaged or cut off Parquet file") from None


def is_parquet(path: str) -> bool:
    try:
        with Path(path).open("rb", buffering=0) as file:
            return file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC
    except OSError:
        return False
