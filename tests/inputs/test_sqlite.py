"""OpenCode's database is live, and holds login tokens."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cachelens.core.settings import Settings
from cachelens.formats.opencode import OpenCode
from cachelens.inputs.sqlite_layout import sessions_in
from cachelens.inputs.streams import RefusedFile
from cachelens.pipeline import Listener
from cachelens.reading import running
from cachelens.watching import follow
from tests.conftest import analyze, billed, counts, run
from tools.simulated.agents import OpenCodeSession, store_sessions, write_opencode_database
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Usage

DATABASE = Path("live/opencode.db")


def session(name, *tokens):
    return OpenCodeSession(name).turns(*(Usage("", n, input=each) for n, each in enumerate(tokens)))


@pytest.fixture
def client():
    """Its connection stays open, so what it writes stays in the write-ahead log."""
    DATABASE.parent.mkdir()
    with closing(sqlite3.connect(DATABASE)) as db:
        store_sessions(db, [session("ses_a", 10, 20), session("ses_b", 300)])
        db.executescript("CREATE TABLE credential AS SELECT 'sk-login-token' AS value")
        yield db


def test_a_closed_database_is_left_as_it_was():
    write_opencode_database(DATABASE, [session("ses_a", 10)])
    before = DATABASE.read_bytes()
    assert billed(DATABASE)[:2] == (1, 10)
    assert [*DATABASE.parent.iterdir()] == [DATABASE] and DATABASE.read_bytes() == before


def test_only_a_session_that_changed_is_read_again(client, monkeypatch):
    first = analyze("live", "--db", "ledger")
    assert (counts(first)[:2], first["ingest"]["skipped_files"]) == ((3, 330), 0)
    read, read_file = [], running.read_file
    monkeypatch.setattr(
        running, "read_file", lambda job, *rest: read.append(job.name) or read_file(job, *rest)
    )
    analyze("live", "--db", "ledger")
    store_sessions(client, [session("ses_b", 300, 4000)])
    client.execute("INSERT INTO credential VALUES ('in an open transaction')")
    report = analyze("live", "--db", "ledger")
    assert [Path(name).name for name in read] == ["ses_b"]
    assert (counts(report)[:2], report["ingest"]["gone_requests"]) == ((4, 4330), 0)


def test_calls_that_an_undo_deleted_stay_in_the_ledger(client):
    analyze("live", "--db", "ledger")
    client.executescript("DELETE FROM message WHERE id > 'msg_a_000001'")
    report = analyze("live", "--db", "ledger")
    assert (counts(report)[:2], report["ingest"]["gone_requests"]) == ((3, 330), 2)


def test_watch_sees_rows_that_are_only_in_the_write_ahead_log(client, monkeypatch):
    monkeypatch.setattr("cachelens.watching.watch", lambda *roots, **options: range(1))
    updates = follow([str(DATABASE)], Settings(), Listener())
    next(updates)
    store_sessions(client, [session("ses_c", 50)])
    assert [update.running.requests for update in updates] == [1]


def test_no_other_table_can_be_read_even_through_a_view(client):
    client.executescript(
        "DROP TABLE message; CREATE VIEW message AS SELECT value AS id, value AS session_id, "
        "1 AS time_created, 1 AS time_updated, value AS data FROM credential"
    )
    with pytest.raises(RefusedFile, match=r"credential\.value is prohibited"):
        sessions_in(DATABASE, OpenCode.tables)
    result = run("analyze", "live")
    assert result.exit_code == 1 and "sk-login" not in result.output


def test_a_damaged_row_is_named_and_the_rest_is_read(client):
    client.executescript("UPDATE message SET data = substr(data, 1, 40) WHERE id = 'msg_a_000001'")
    report = analyze("live")
    (rejection,) = report["ingest"]["rejections"]
    assert (Path(rejection["file"]).name, rejection["line"]) == ("ses_a", 3)
    assert counts(report)[:2] == (2, 320)


def test_tables_of_an_unknown_version_are_named_as_unread(client):
    client.executescript("CREATE TABLE session_v2 (id)")
    report = analyze("live")
    assert counts(report)[0] == 3 and "`session_v2` is of a version" in report["warnings"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[: len(data) // 1024 * 512], "database cannot be read"),
        (gzip.compress, "unpack it first"),
    ],
)
def test_a_database_that_cannot_be_opened_is_named(change, message):
    write_opencode_database(DATABASE, [session("ses_a", *range(1, 60))])
    DATABASE.write_bytes(change(DATABASE.read_bytes()))
    result = run("analyze", "live")
    assert result.exit_code == 1 and message in result.stderr


def test_it_is_told_by_content_and_another_database_is_skipped():
    odd = write_opencode_database(Path("live/copy #1?.bak"), [session("ses_a", 10, 20)])
    with closing(sqlite3.connect("live/opencode.db")) as db:
        db.executescript("CREATE TABLE message (id)")
    report = analyze("live")
    assert (counts(report)[:2], report["warnings"]) == ((2, 30), [])
    assert report["ingest"]["skipped"][0]["reason"] == "a SQLite database of no known client"
    assert counts(analyze("-", stdin=odd.read_bytes()))[:2] == (2, 30)


def test_a_folder_or_log_that_is_named_like_a_databases_index_is_read():
    for name in ("posix-shm/session.jsonl", "app-shm"):
        write_log(Path("logs", name), Transcript(name).turns(Usage(name, 0, input=7)).records)
    assert billed("logs")[:2] == (2, 14)
