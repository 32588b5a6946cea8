"""Runs a user's own query on the documented views."""

import os
from typing import TYPE_CHECKING

import duckdb

from cachelens.core.database import Database, literal_path, quoted, sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.results.calls import Calls

if TYPE_CHECKING:
    import polars as pl

_VIEWS = "the views are requests, misses, sessions and daily"


def check_read_only(query: str) -> None:
    try:
        statements = duckdb.extract_statements(query)
    except duckdb.Error as error:
        raise UsageError(_one_line(error)) from None
    if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
        raise UsageError(f"expected one query that only reads, such as SELECT; {_VIEWS}")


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

    def frame(self, query: str) -> "pl.DataFrame":
        import polars as pl

        check_read_only(query)
        try:
            return pl.DataFrame(self._db.connection.sql(query))
        except duckdb.CatalogException as error:
            raise CachelensError(f"{str(error).splitlines()[0]} ({_VIEWS})") from None
        except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise CachelensError(_one_line(error)) from None


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).partition("\nLINE ")[0].split())
