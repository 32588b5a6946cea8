"""Runs a user's own query on the documented views."""

import os
import re
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

import duckdb

from cachelens.core.database import Database, literal_path, quoted, sql
from cachelens.core.errors import CachelensError, UsageError, check_text
from cachelens.results.calls import Calls

if TYPE_CHECKING:
    import polars as pl

# Types that polars lacks.
_AS_TEXT = re.compile(r"\b(INTERVAL|UNION|BIT|BIGNUM|VARIANT|GEOMETRY|TIME WITH TIME ZONE)\b")
_POLL_SECONDS = 0.1  # once polars is loaded, a signal no longer ends a wait
_VIEWS = "the views are requests, misses, sessions and daily"


def check_read_only(query: str) -> None:
    check_text(query)
    try:
        statements = duckdb.extract_statements(query)
    except duckdb.Error as error:
        raise UsageError(_one_line(error)) from None
    kinds = [each.type.name for each in statements]
    if kinds != ["SELECT"] and not (kinds == ["MULTI"] and _is_subquery(query)):
        raise UsageError(f"expected one query that only reads, such as SELECT; {_VIEWS}")


def _is_subquery(query: str) -> bool:
    """A PIVOT makes a type for its columns first. So does a statement that stores one."""
    try:
        return len(duckdb.extract_statements(f"FROM (\n{query.rstrip().rstrip(';')}\n)")) == 1
    except duckdb.Error:
        return False


class Views:
    """A database of its own, with a copy of the selected calls: a query sees nothing else."""

    def __init__(self, calls: Calls) -> None:
        self._db = db = Database()
        for name in ("requests", "misses", "sums"):
            copy = quoted(str(db.scratch / name))
            calls.run(f"COPY (\n{sql(f'views/{name}')}) TO {copy} (FORMAT parquet)")
        folder = quoted(f"{literal_path(db.scratch)}{os.sep}")
        rows = f"read_parquet({folder} || name, hive_partitioning = false)"
        db.run(f"CREATE MACRO copied(name) AS TABLE FROM {rows}")
        db.run(sql("views/public_views"))
        db.run("SET TimeZone = $name", name=calls.period.zone.key)
        db.run("SET allowed_directories = $folders", folders=[str(db.scratch)])
        db.run("SET preserve_insertion_order = true; SET enable_external_access = false")

    def close(self) -> None:
        self._db.close()

    def _finished(self, query: str) -> duckdb.DuckDBPyRelation:
        """In a thread, because DuckDB does not always stop for Ctrl-C."""
        connection = self._db.connection
        self._db.run("CREATE SCHEMA IF NOT EXISTS own; DROP TABLE IF EXISTS own.answer")
        with ThreadPoolExecutor(1) as pool:
            # The projection numbers a repeated name.
            running = pool.submit(lambda: connection.sql(query).project("*").to_table("own.answer"))
            try:
                while wait([running], _POLL_SECONDS).not_done:
                    pass
            finally:
                if not running.done():
                    connection.interrupt()
        running.result()
        return connection.table("own.answer")

    def frame(self, query: str) -> "pl.DataFrame":
        import polars as pl

        check_read_only(query)
        try:
            frame = pl.DataFrame(_for_polars(self._finished(query)))
        except duckdb.CatalogException as error:
            raise CachelensError(f"{str(error).splitlines()[0]} ({_VIEWS})") from None
        except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise CachelensError(_one_line(error)) from None
        for column in frame.select(pl.selectors.date() | pl.selectors.datetime()):
            if not column.drop_nulls().dt.year().fill_null(0).is_between(1, 9999).all():
                raise CachelensError(f"`{column.name}` holds a date outside the years 1 to 9999")
        return frame


def _for_polars(found: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    columns = []
    for number, (name, kind) in enumerate(
        zip(found.columns, map(str, found.types), strict=True), 1
    ):
        column = f"#{number}::VARCHAR" if _AS_TEXT.search(kind) else f"#{number}"
        columns.append(f'{column} AS "{name.replace(chr(34), 2 * chr(34))}"')
    return found.project(", ".join(columns))


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).partition("\nLINE ")[0].split())
