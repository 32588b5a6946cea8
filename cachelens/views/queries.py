"""Runs a user's own query on the documented views."""

from typing import TYPE_CHECKING

import duckdb

from cachelens.core.database import sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.pipeline import Workspace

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


def run_query(workspace: Workspace, query: str) -> "pl.DataFrame":
    import polars as pl

    check_read_only(query)
    db = workspace.db
    if db.value("SELECT current_setting('enable_external_access')"):
        db.run(sql("views/public_views"))
        db.run("SET allowed_directories = $folders", folders=[str(db.scratch)])
        db.run("SET enable_external_access = false")
    workspace.select(workspace.period)
    db.run("USE cachelens; SET preserve_insertion_order = true")
    try:
        return pl.DataFrame(db.connection.sql(query))
    except duckdb.CatalogException as error:
        raise CachelensError(f"{str(error).splitlines()[0]} ({_VIEWS})") from None
    except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise CachelensError(_one_line(error)) from None
    finally:
        db.run("USE memory; SET preserve_insertion_order = false")


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).partition("\nLINE ")[0].split())
