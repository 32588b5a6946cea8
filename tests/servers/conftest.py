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


@pytest.fixture(scope="module")
def s3_server():
    need_packages("moto", "s3fs")
    from tests.servers.s3 import serving

    with serving() as server, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "7")  # so that most listings have pages
        yield server


@pytest.fixture
def bucket(s3_server, monkeypatch):
    monkeypatch.setenv("CACHELENS_DB", "ledger")
    for name, value in s3_server.variables.items():
        monkeypatch.setenv(name, value)
    return s3_server.new_bucket()


def calls(number):
    """What `counts` gives for so many of the usual calls."""
    return number, 10 * number, 0, 2000 * number, 5 * number


def stored(query):
    with duckdb.connect("ledger", read_only=True) as ledger:
        return ledger.sql(query).fetchall()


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
