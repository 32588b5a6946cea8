"""LiteLLM's table of spend rows, as CSV. Every query has a short, read-only transaction."""

import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Composable, Composed, Identifier

from cachelens.core.errors import CachelensError
from cachelens.inputs.postgres_url import PostgresUrl

TABLE = "LiteLLM_SpendLogs"
PART_BYTES = 192 << 20  # of one scratch file
_IDS_PER_QUERY = 50_000
_CONNECT_SECONDS = "15"
_NEEDED_COLUMNS = ("request_id", "startTime", "spend", "prompt_tokens")
# A copy of the price list, and the reply itself. They are most of a row, and nothing reads them.
_UNUSED_KEYS = {"metadata": ["model_map_information"], "response": ["choices", "content", "data"]}

# Not for the session: behind a pooler, the next transaction may get another one.
_SETTINGS = "SET LOCAL TimeZone = UTC; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3"
_COLUMNS = """
SELECT attname, atttypid = 'jsonb'::regtype
FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = {} AND relname = {} AND attnum > 0 AND NOT attisdropped
"""
# LiteLLM has an index on just these two columns, so the rows themselves are not read.
_DAYS = """
SELECT
    coalesce("startTime"::date::text, 'undated'), count(*),
    abs(coalesce(sum(hashtextextended(request_id::text, 0)), 0)) % 4e18 + 1,
    min("startTime")::text, max("startTime")::text
FROM {} GROUP BY "startTime"::date ORDER BY 1
"""
# Some versions store JSON inside a string.
_TRIMMED = """
CASE jsonb_typeof({column}) WHEN 'object' THEN ({column} - {keys}::text[])::text
ELSE {column} #>> '{{}}' END
"""


class Day(NamedTuple):
    """The rows that started on one day in UTC, whenever they were written."""

    date: str
    rows: int
    digest: int  # of their ids, and above zero
    first_time: str | None
    last_time: str | None


def whole_day(date: str) -> Day:
    return Day(date, 0, 0, date, f"{date} 23:59:59.999999")


class Part(NamedTuple):
    path: Path
    rows: int
    is_last: bool


class SpendTable:
    def __init__(
        self, connection: psycopg.Connection, url: PostgresUrl, wanted_columns: Collection[str]
    ) -> None:
        self._connection, self._table = connection, Identifier(url.schema, TABLE)
        is_jsonb = dict(self._fetch(SQL(_COLUMNS).format(url.schema, TABLE)))
        if not is_jsonb:
            raise CachelensError(
                f"{url.name} has no table {TABLE}; give the database of LiteLLM's DATABASE_URL, "
                "with its ?schema=NAME"
            )
        if lacking := [name for name in _NEEDED_COLUMNS if name not in is_jsonb]:
            raise CachelensError(f"the table {TABLE} in {url.name} has no column {lacking[0]}")
        names = [name for name in wanted_columns if name in is_jsonb]
        self._header = ",".join(names).encode() + b"\n"
        self._cells = SQL(", ").join(_cell(name, is_jsonb[name]) for name in names)

    def days(self) -> list[Day]:
        found = self._fetch(SQL(_DAYS).format(self._table))
        return [Day(date, rows, int(digest), *times) for date, rows, digest, *times in found]

    def write_ids(self, day: Day, path: Path) -> None:
        """As CSV with no header: the id, and the start in epoch seconds."""
        cells = SQL('request_id, extract(epoch FROM "startTime")')
        with path.open("wb") as file:
            file.writelines(self._copy(cells, _during(day)))

    def parts(self, day: Day, ids: Sequence[str] | None, folder: Path) -> Generator[Part]:
        """The day's rows, or those with these ids, in one file or more. The caller deletes them."""
        rows = self._rows(day, ids)
        with closing(rows):
            is_last = False
            while not is_last:
                path, count, size_bytes = folder / f"{os.urandom(8).hex()}.csv", 0, 0
                with path.open("wb", buffering=1 << 20) as file:
                    file.write(self._header)
                    for row in rows:
                        count += 1
                        size_bytes += file.write(row)
                        if size_bytes >= PART_BYTES:
                            break
                    else:
                        is_last = True
                yield Part(path, count, is_last)

    def _rows(self, day: Day, ids: Iterable[str] | None) -> Generator[Buffer]:
        if ids is None:
            yield from self._copy(self._cells, _during(day))
            return
        remaining = iter(ids)
        while some := list(islice(remaining, _IDS_PER_QUERY)):
            chosen = SQL("{} AND request_id::text = ANY({})").format(_during(day), some)
            yield from self._copy(self._cells, chosen)

    def _copy(self, cells: Composable, condition: Composable) -> Iterator[Buffer]:
        """The server sends each row by itself."""
        query = SQL('COPY (SELECT {} FROM {} WHERE {} ORDER BY "startTime") TO STDOUT (FORMAT csv)')
        with (
            self._cursor() as cursor,
            cursor.copy(query.format(cells, self._table, condition)) as copy,
        ):
            yield from copy

    def _fetch(self, query: Composed) -> list[Any]:
        with self._cursor() as cursor:
            return cursor.execute(query).fetchall()

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor]:
        with self._connection.transaction(), self._connection.cursor() as cursor:
            cursor.execute(_SETTINGS)
            yield cursor


@contextmanager
def open_spend_table(url: PostgresUrl, wanted_columns: Collection[str]) -> Iterator[SpendTable]:
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS),
        "fallback_application_name": "cachelens",
    }
    parameters: dict[str, Any] = defaults | url.parameters | {"client_encoding": "utf8"}
    try:
        # A pooler does not keep prepared statements.
        connection = psycopg.connect(make_conninfo(**parameters), prepare_threshold=None)
        with closing(connection):
            connection.read_only = True
            yield SpendTable(connection, url, wanted_columns)
    except psycopg.Error as error:
        raise CachelensError(f"cannot read {url.name}: {_reason(error, url)}") from None


def _reason(error: psycopg.Error, url: PostgresUrl) -> str:
    reason = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return f"{reason}; the role needs USAGE on the schema {url.schema} and SELECT on the table"
    return " ".join(reason.rpartition("failed: ")[2].removeprefix("FATAL:").split())


def _cell(name: str, is_jsonb: bool) -> Composable:
    if is_jsonb and name in _UNUSED_KEYS:
        return SQL(_TRIMMED).format(column=Identifier(name), keys=_UNUSED_KEYS[name])
    return Identifier(name)


def _during(day: Day) -> Composable:
    if day.first_time is None:
        return SQL('"startTime" IS NULL')
    return SQL('"startTime" BETWEEN {} AND {}').format(day.first_time, day.last_time)
