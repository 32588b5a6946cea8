"""The Parquet files of `cachelens export`. A row is a `Call`; some also carry pieces."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from cachelens.core.database import Database, literal_path
from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import decode_piece
from cachelens.core.records import MAX_DOLLARS, MAX_TOKENS, Call
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format
from cachelens.formats.sightings import Sighted, SightingReader
from cachelens.inputs.layouts import JsonLines
from cachelens.inputs.streams import Block, RefusedFile, Stream

EXPORT_VERSION = 1  # in the file's metadata, under `cachelens_export`
PARQUET_MAGIC = b"PAR1"
_ROWS_PER_BLOCK = 2000
_MAX_INTEGER = 2**31 - 1


class _Extras(Struct):
    pieces: list[str] | None = None


_decode_call = msgspec.json.Decoder(Call).decode
_decode_extras = msgspec.json.Decoder(_Extras).decode


class Exports(Format):
    name = "cachelens-export"
    reader_class = SightingReader

    def decode(self, record: bytes) -> Sighted:
        call, bodies = _decode_call(record), _decode_extras(record).pieces or []
        _check(call)
        for body in bodies:
            decode_piece(body)
        return Sighted(call, {xxh3_64_intdigest(body.encode()): body for body in bodies})


def _check(call: Call) -> None:
    """The file may have been edited since it was exported."""
    for name in call.__struct_fields__:
        value = getattr(call, name)
        if type(value) is int:
            limit = (
                2**64 - 1
                if name.endswith("key")
                else MAX_TOKENS
                if "tokens" in name
                else _MAX_INTEGER
            )
            if not 0 <= value <= limit:
                raise BadRecord(f"`{name}` is out of range")
    if not 0 <= (call.logged_cost_usd or 0) <= MAX_DOLLARS:
        raise BadRecord("`logged_cost_usd` is out of range")
    if call.kind == "session_total" or any(
        at is not None and epoch_seconds(at) != at for at in (call.started_at, call.answered_at)
    ):
        raise BadRecord("not a call, or its time is out of range")


class ParquetRows(JsonLines):
    name = "parquet"
    can_resume = False

    def blocks(self, stream: Stream) -> Iterator[Block]:
        import duckdb

        file = literal_path(Path(stream.name))
        try:
            with closing(Database()) as db:
                _check_version(db, file)
                db.run("SET preserve_insertion_order = true")
                # Merging into an empty object drops the nulls, so that a `Call`'s defaults apply.
                cursor = db.connection.execute(
                    "SELECT json_merge_patch('{}', to_json(found)) FROM read_parquet(?) AS found",
                    [file],
                )
                while rows := cursor.fetchmany(_ROWS_PER_BLOCK):
                    data = "".join(f"{text}\n" for (text,) in rows).encode()
                    yield Block(data, len(data))
        except duckdb.Error:
            raise RefusedFile("a damaged or cut off Parquet file") from None


def _check_version(db: Database, file: str) -> None:
    found = db.tuples(
        "SELECT decode(value) FROM parquet_kv_metadata($file) WHERE key = 'cachelens_export'",
        file=file,
    )
    if not found:
        raise RefusedFile("a Parquet file, but not as `cachelens export` wrote it")
    if found[0][0] != str(EXPORT_VERSION):
        raise RefusedFile("an export from a newer cachelens; upgrade to read it")


def is_parquet(path: str) -> bool:
    try:
        with Path(path).open("rb", buffering=0) as file:
            return file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC
    except OSError:
        return False
