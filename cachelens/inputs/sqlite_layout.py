"""A client's live SQLite database, as one log for each of its sessions.

It is opened read-only, and SQLite itself refuses a read of any table that the format does not
name: others may hold login tokens.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from cachelens.inputs.discovery import SQLITE_MAGIC
from cachelens.inputs.layouts import JsonLines
from cachelens.inputs.streams import (
    BLOCK_BYTES,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    Block,
    RefusedFile,
    Stream,
)

_WAL_MODE = b"\2\2"  # the header's bytes 18 and 19
_BUSY_SECONDS = 5


class Tables(NamedTuple):
    """How a format reads a database."""

    columns: dict[str, tuple[str, ...]]  # that it needs, by table. No other table can be read
    sessions: str  # gives each one's id, its number of rows, and a number that changes with them
    records: tuple[str, ...]  # each gives JSON records of `:session`
    unknown: dict[str, str]  # what is missed if the database has a table of this name


class Session(NamedTuple):
    id: str
    rows: int
    version: int


class SqliteRows(JsonLines):
    name = "sqlite"
    can_resume = False
    is_whole_file = False

    def __init__(self, tables: Tables, session_id: str | None) -> None:
        """With no `session_id`, all are read."""
        self._tables, self._session_id = tables, session_id

    def blocks(self, stream: Stream) -> Iterator[Block]:
        lines: list[bytes] = []
        size_bytes = 0
        for record in self._records(Path(stream.name)):
            is_too_large = len(record) > MAX_RECORD_BYTES
            if not is_too_large:
                lines.append(record.replace(b"\n", b" "))
                size_bytes += len(record)
            if is_too_large or size_bytes >= BLOCK_BYTES:
                yield Block(b"\n".join([*lines, b""]), size_bytes)
                lines, size_bytes = [], 0
            if is_too_large:
                yield Block(b"", len(record), refusal=TOO_LARGE)
        yield Block(b"\n".join([*lines, b""]), size_bytes)

    def _records(self, path: Path) -> Iterator[bytes]:
        with _opened(path, self._tables) as db:
            own = self._session_id
            for session_id in [own] if own else [each.id for each in _sessions(db, self._tables)]:
                for query in self._tables.records:
                    yield from (record for (record,) in db.execute(query, {"session": session_id}))


def fitting_tables(path: Path, known: Iterable[Tables]) -> Tables | None:
    """The first whose tables and columns the database has."""
    with _opened(path) as db:
        for tables in known:
            if all(_columns(db, name) >= set(each) for name, each in tables.columns.items()):
                return tables
    return None


def missed_in(path: Path, known: Iterable[Tables]) -> str | None:
    with _opened(path) as db:
        reasons = (
            why for each in known for name, why in each.unknown.items() if _columns(db, name)
        )
        return next(reasons, None)


def _columns(db: sqlite3.Connection, table: str) -> set[str]:
    rows = db.execute("SELECT name FROM pragma_table_info(?)", [table])
    return {name.decode(errors="replace") for (name,) in rows}


def sessions_in(path: Path, tables: Tables) -> list[Session]:
    with _opened(path, tables) as db:
        return _sessions(db, tables)


def _sessions(db: sqlite3.Connection, tables: Tables) -> list[Session]:
    rows = db.execute(tables.sessions)
    return [Session(name.decode(errors="replace"), *version) for name, *version in rows]


@contextmanager
def _opened(path: Path, tables: Tables | None = None) -> Iterator[sqlite3.Connection]:
    def authorize(action: int, table: str | None, column: str | None, *_: object) -> int:
        is_barred = action == sqlite3.SQLITE_READ and tables and table not in tables.columns
        return sqlite3.SQLITE_DENY if is_barred else sqlite3.SQLITE_OK

    path = path.resolve()
    with path.open("rb") as file:
        header = file.read(20)
    if not header.startswith(SQLITE_MAGIC):
        raise RefusedFile("a packed SQLite database; unpack it first")
    # With no log beside it, nobody has it open. SQLite would make one, even to read, and leave it.
    is_closed = header.endswith(_WAL_MODE) and not Path(f"{path}-wal").exists()
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' * is_closed}"
    try:
        with closing(sqlite3.connect(address, _BUSY_SECONDS, uri=True)) as db:
            db.text_factory = bytes
            db.set_authorizer(authorize)
            yield db
    except (sqlite3.Error, UnicodeError) as error:
        raise RefusedFile(f"its SQLite database cannot be read: {error}") from None
