"""A client's live SQLite database, as one log for each of its sessions.

It is opened read-only, and SQLite itself refuses a read of any table that the format does not
name: others may hold login tokens.
"""

import io
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from cachelens.inputs.discovery import SQLITE_MAGIC
from cachelens.inputs.layouts import JsonLines
from cachelens.inputs.streams import (
    BLOCK_BYTES,
    CACHED_BLOCK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    Block,
    RefusedFile,
    Stream,
    archive_damage,
    line_blocks,
    unpacked,
)

_WAL_MODE = b"\2\2"  # the header's bytes 18 and 19
_BUSY_SECONDS = 5


class Tables(NamedTuple):
    """How a format reads a database.

    In a query, `file_beside(name)` gives the bytes of a file near it, or null if there is none.
    """

    columns: dict[str, tuple[str, ...]]  # that it needs, by table. No other table can be read
    sessions: str  # gives each one's id, its number of rows, and a number that changes with them
    records: tuple[str, ...]  # each gives records of `:session`: as JSON, or as several columns
    telling_table: str | None = None  # no other program has it, so not to fit it is a fault
    holds_files: bool = False  # each row of `records` is JSON Lines, and may be compressed


class Session(NamedTuple):
    id: str
    rows: int
    version: int


class SqliteRows(JsonLines):
    name = "sqlite"
    can_resume = False
    is_whole_file = False

    def __init__(self, tables: Sequence[Tables], session_id: str | None) -> None:
        """With no `session_id`, all are read."""
        self._tables, self._session_id = tables, session_id

    def blocks(self, stream: Stream) -> Iterator[Block]:
        lines: list[bytes] = []
        size_bytes = 0
        for piece in self._pieces(Path(stream.name)):
            if not piece.refusal:
                lines.append(piece.data.removesuffix(b"\n"))
                size_bytes += piece.size_bytes
            if piece.refusal or size_bytes >= BLOCK_BYTES:
                yield Block(b"\n".join([*lines, b""]), size_bytes)
                lines, size_bytes = [], 0
            if piece.refusal:
                yield piece._replace(is_final=False)
        yield Block(b"\n".join([*lines, b""]), size_bytes)

    def _pieces(self, path: Path) -> Iterator[Block]:
        with _opened(path, self._tables) as db:
            own = self._session_id
            for session_id in [own] if own else [each.id for each in _sessions(db, self._tables)]:
                for tables in self._tables:
                    for query in tables.records:
                        for row in _as_json(db.execute(query, {"session": session_id})):
                            yield from _as_file(row) if tables.holds_files else [_as_line(row)]


def _as_line(row: bytes) -> Block:
    if len(row) > MAX_RECORD_BYTES:
        return Block(b"", len(row), refusal=TOO_LARGE)
    return Block(row.replace(b"\n", b" "), len(row))


def _as_file(row: bytes) -> Iterator[Block]:
    file: Any = io.BytesIO(row)
    stream = unpacked(io.BufferedReader(file))
    yield from line_blocks(stream, CACHED_BLOCK_BYTES)
    if damage := archive_damage(stream):
        yield Block(b"", 0, refusal=damage)


def _as_json(rows: sqlite3.Cursor) -> Iterator[bytes]:
    names = [name for name, *_ in rows.description]
    for row in rows:
        values = (v.decode(errors="replace") if type(v) is bytes else v for v in row)
        yield msgspec.json.encode(dict(zip(names, values, strict=True))) if names[1:] else row[0]


def fitting_tables(path: Path, known: Iterable[Tables]) -> tuple[list[Tables], str | None]:
    """Those whose tables and columns the database has, and why a part cannot be read.

    Of several versions of the same tables, the first that fits holds.
    """
    fitting: list[Tables] = []
    fault = None
    with _opened(path) as db:
        for tables in known:
            if any(each.columns.keys() == tables.columns.keys() for each in fitting):
                continue
            if all(_columns(db, name) >= set(each) for name, each in tables.columns.items()):
                fitting.append(tables)
            elif tables.telling_table and _columns(db, tables.telling_table):
                fault = (
                    f"its table `{tables.telling_table}` is of a version that cannot be read yet"
                )
    return fitting, fault


def _columns(db: sqlite3.Connection, table: str) -> set[str]:
    rows = db.execute("SELECT name FROM pragma_table_info(?)", [table])
    return {name.decode(errors="replace") for (name,) in rows}


def sessions_in(path: Path, tables: Sequence[Tables]) -> list[Session]:
    with _opened(path, tables) as db:
        return _sessions(db, tables)


def _sessions(db: sqlite3.Connection, tables: Sequence[Tables]) -> list[Session]:
    found: dict[str, Session] = {}
    for logged_id, rows, version in (row for each in tables for row in db.execute(each.sessions)):
        name = logged_id.decode(errors="replace")
        known = found.get(name, Session(name, 0, 0))
        found[name] = Session(name, known.rows + rows, known.version + version)
    return list(found.values())


@contextmanager
def _opened(path: Path, tables: Sequence[Tables] = ()) -> Iterator[sqlite3.Connection]:
    allowed = {name for each in tables for name in each.columns}

    def authorize(action: int, table: str | None, column: str | None, *_: object) -> int:
        is_barred = action == sqlite3.SQLITE_READ and allowed and table not in allowed
        return sqlite3.SQLITE_DENY if is_barred else sqlite3.SQLITE_OK

    def file_beside(name: str) -> bytes | None:
        with suppress(OSError, ValueError):
            if (file := path.parent / name).is_file():
                return file.read_bytes()
        return None

    path = path.resolve()
    with path.open("rb") as file:
        header = file.read(20)
    if not header.startswith(SQLITE_MAGIC):
        raise RefusedFile("a packed SQLite database; unpack it first")
    # With no log beside it, nobody has it open. SQLite would make one, even to read, and leave it.
    is_closed = header.endswith(_WAL_MODE) and not Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' * is_closed}"
    try:
        with closing(sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True)) as db:
            db.text_factory = bytes
            db.create_function("file_beside", 1, file_beside)
            db.set_authorizer(authorize)
            yield db
    except (sqlite3.Error, UnicodeError) as error:
        raise RefusedFile(f"its SQLite database cannot be read: {error}") from None
