import os
from importlib.util import find_spec

import duckdb
import pytest

import cachelens


def need(is_there, what):
    if not is_there:
        stop = pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip
        stop(f"{what} is not installed")


def need_packages(*names):
    for name in names:
        need(find_spec(name), f"the package {name}")


def findings(*paths, **options):
    """Each call's counts, price and verdict, without the place where it was read."""
    with cachelens.load(*paths, **options) as logs:
        return [
            logs.sql(f"SELECT * EXCLUDE (file, line) FROM {view} ORDER BY ALL").rows()
            for view in ("requests", "misses")
        ]


def stored_bytes(folder):
    """Of the ledger, its results and the reports, with the ledger's packed text spelt out."""
    with duckdb.connect(folder / "ledger", read_only=True) as ledger:
        rows = [
            ledger.sql(f"FROM {table}").fetchall() for table in ("files", "sightings", "pieces")
        ]
    files = (path for path in folder.rglob("*") if path.is_file())
    return repr(rows).encode() + b"".join(path.read_bytes() for path in files)
