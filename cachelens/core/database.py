"""The in-memory DuckDB in which a report is worked out. The ledger is attached to it."""

import glob
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import msgspec

from cachelens.core.errors import CachelensError
from cachelens.core.scratch import ScratchFolder

T = TypeVar("T")

MEMORY_LIMIT = "750MB"  # past this, DuckDB works on disk
_FETCH_ROWS = 20_000
_POLL_SECONDS = 0.01
_QUIET = "SET enable_progress_bar = false"
_PACKAGE = Path(__file__).parent.parent


@cache
def sql(name: str) -> str:
    """The text of a .sql file, named by its path in the package, without the suffix."""
    return (_PACKAGE / f"{name}.sql").read_text("utf-8")


def quoted(text: str) -> str:
    """A string literal, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def listed(values: Iterable[int] | Iterable[str]) -> str:
    """Encodes values for the macros `listed` and `listed_names`. A long Python list is slow."""
    return msgspec.json.encode(list(values)).decode()


def literal_path(path: Path) -> str:
    """DuckDB takes a name with *, ? or [ for a pattern."""
    return glob.escape(str(path.absolute()))


def is_damage(error: Exception) -> bool:
    signs = ("Corrupt", "Could not read enough bytes", "Could not read all bytes")
    return isinstance(error, duckdb.SerializationException) or any(s in str(error) for s in signs)


def is_held_elsewhere(error: Exception) -> bool:
    """Whether a file could not be attached because another program or run has it open."""
    return any(
        words in str(error)
        for words in ("set lock", "already open", "already attached", "being used")
    )


class Database:
    def __init__(self) -> None:
        self._folder = ScratchFolder()
        self.scratch = self._folder.path
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": MEMORY_LIMIT,
                "temp_directory": str(self.scratch / "spill"),
                "preserve_insertion_order": False,
                # DuckDB 2.0.1 can narrow a column and then sum it in the narrow type, which fails.
                "disabled_optimizers": "compressed_materialization",
                "enable_external_file_cache": False,  # the system has them cached already
            }
        )
        self.run(
            f"{_QUIET}; "
            "CREATE MACRO listed(numbers) AS TABLE "
            """SELECT unnest(from_json(numbers, '["UBIGINT"]')); """
            "CREATE MACRO listed_names(names) AS TABLE "
            """SELECT unnest(from_json(names::VARCHAR, '["VARCHAR"]'))"""
        )
        self._schemas: set[str] = set()
        self.disposable: Path | None = None  # a folder with an attached file that can be made anew

    def close(self) -> None:
        with suppress(duckdb.ConnectionException):  # closed already
            self.connection.interrupt()  # after Ctrl-C a query runs on, and closing waits for it
        self.connection.close()
        self._folder.close()

    @contextmanager
    def meanwhile(self, read: Callable[["Database"], T]) -> Iterator[Future[T]]:
        """Runs queries that only read, in a thread. Planning a query takes one core only."""
        other = copy(self)
        with self.connection.cursor() as other.connection, ThreadPoolExecutor(1) as pool:
            other.run(_QUIET)
            reading = pool.submit(read, other)
            try:
                yield reading
            finally:
                while wait([reading], 0).not_done:  # the block was left by an error or Ctrl-C
                    other.connection.interrupt()
                    wait([reading], _POLL_SECONDS)

    def run(self, query: str, **parameters: object) -> None:
        self._execute(query, parameters)

    def _execute(self, query: str, parameters: dict[str, object]) -> duckdb.DuckDBPyConnection:
        try:
            return self.connection.execute(query, parameters or None)
        except duckdb.Error as error:
            # DuckDB does not say which file is damaged. If the error returns, it is the ledger.
            if not (self.disposable and is_damage(error)):
                raise
            shutil.rmtree(self.disposable, ignore_errors=True)
            raise CachelensError(
                "a stored file is damaged, so the results of earlier runs were dropped; run again"
            ) from None

    def create(self, name: str, **parameters: object) -> str:
        """Runs the file that defines a relation. 'ledger/sql/calls' gives `ledger.calls`."""
        stage, *_, relation = name.split("/")
        if stage not in self._schemas:
            self.run(f"CREATE SCHEMA IF NOT EXISTS {stage}")
            self._schemas.add(stage)
        self.run(sql(name), **parameters)
        return f"{stage}.{relation}"

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN")
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):
                self.run("ROLLBACK")
            raise
        self.run("COMMIT")

    def drop(self, table: str) -> None:
        """Frees the memory of a table that the next stage has used up."""
        self.run(f"DROP TABLE {table}")

    def fill(self, name: str, rows: Iterable[object]) -> None:
        self.insert(self.create(name), rows)

    def define(self, **constants: object) -> None:
        """Makes a macro of each constant, so that SQL restates no value that Python owns."""
        self.run(";".join(f"CREATE MACRO {name}() AS {each!r}" for name, each in constants.items()))

    def tuples(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self._execute(query, parameters).fetchall()

    def value(self, query: str, **parameters: object) -> Any:
        return self.tuples(query, **parameters)[0][0]

    def stream(self, shape: type[T], query: str, **parameters: object) -> Iterator[T]:
        """Like `rows`, in bounded memory."""
        with self.connection.cursor() as cursor:
            yield from _decoded(shape, cursor.execute(_as_json(query), parameters or None))

    def rows(self, shape: type[T], query: str, **parameters: object) -> list[T]:
        """Rows as structs, by column name, in the query's order."""
        return list(_decoded(shape, self._execute(_as_json(query), parameters)))

    def row(self, shape: type[T], query: str, **parameters: object) -> T:
        return self.rows(shape, query, **parameters)[0]

    def insert(self, table: str, rows: Iterable[object]) -> None:
        """Inserts structs or dicts, by column name."""
        remaining = iter(rows)
        batches = iter(lambda: list(islice(remaining, _FETCH_ROWS)), [])
        self.insert_lines(table, map(msgspec.json.Encoder().encode_lines, batches))

    def insert_lines(self, table: str, json_lines: Iterable[bytes]) -> None:
        """A file is the fastest way from Python into DuckDB."""
        spool = self.scratch / "rows.jsonl"
        with spool.open("wb") as file:
            file.writelines(json_lines)
        if spool.stat().st_size:
            self.run(f"COPY {table} FROM $spool (FORMAT json)", spool=literal_path(spool))
        spool.unlink()


def _as_json(query: str) -> str:
    return f"SELECT to_json(found) FROM (\n{query}\n) found"


def _decoded(shape: type[T], json_rows: duckdb.DuckDBPyConnection) -> Iterator[T]:
    """Fetches in batches, so that the text of all rows is never in memory at once."""
    decode = msgspec.json.Decoder(shape).decode
    while batch := json_rows.fetchmany(_FETCH_ROWS):
        for (text,) in batch:
            yield decode(text)
