"""The records follow those of OpenClaw 2026.4 to 2026.9, run against a simulated provider."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import cachelens
from cachelens.core.settings import Settings
from cachelens.inputs.streams import zstd
from cachelens.pipeline import Listener
from cachelens.reading import running
from cachelens.watching import follow
from tests.conftest import analyze, billed, causes, counts, logs_of, read_into
from tests.formats.test_kilo import sources
from tools.simulated.clients import PiSession, Transcript, codex_rollout, write_log
from tools.simulated.databases import write_openclaw_database
from tools.simulated.provider import Usage

FIRST, SECOND = Usage("a", 1, write=20_000), Usage("b", 9, read=20_000, write=500)
BOTH = (2, 0, 20_000, 20_500, 200)
DATABASE = Path("state/agents/main/agent/openclaw-agent.sqlite")


def lines(name="s1", *usages):
    return PiSession(name).turns(*(usages or (FIRST, SECOND))).records


def one_call(name, tokens):
    return lines(name, Usage(name, 1, input=tokens))


def packed(records):
    return zstd.compress(
        "".join(json.dumps(e, separators=(",", ":")) + "\n" for e in records).encode()
    )


def cold(records):
    header = {"kind": "header", "version": 1, "sessionId": records[0]["id"], "generation": "g"}
    events = [{"kind": "event", "row": {"event_json": json.dumps(each)}} for each in records]
    return packed([header, *events, {"kind": "fts", "row": {"text": "Go on."}}])


def change(statement, *values):
    with closing(sqlite3.connect(DATABASE)) as db, db:
        db.execute(statement, values)


def test_every_profile_and_form_is_found_with_no_path(scratch_home):
    main, work = scratch_home / ".openclaw/agents/main", scratch_home / ".openclaw-work/agents/b"
    write_openclaw_database(main / "agent/openclaw-agent.sqlite", [one_call("a", 1)])
    write_log(work / "sessions/b.jsonl", one_call("b", 20))
    write_log(work / "sessions/c.jsonl.reset.2026-11-02T00-00-00.000Z", one_call("c", 300))
    (work / "sessions/d.jsonl.deleted.2026-11-02.zst").write_bytes(packed(one_call("d", 4000)))
    (work / "sessions/cold").mkdir()
    (work / "sessions/cold/e.jsonl.zst").write_bytes(cold(one_call("e", 50_000)))
    write_log(work / "sessions/b.trajectory.jsonl", [{"usage": {"input": 20}}])
    report = analyze()
    assert (counts(report)[:2], report["warnings"]) == ((5, 54_321), [])
    assert [each["name"] for each in report["sources"]] == ["OpenClaw"]


@pytest.mark.parametrize("given", [".", "state", "state/agents", "state/agents/main/agent"])
def test_only_the_logs_are_opened_in_a_copy_of_its_folder(given):
    write_openclaw_database(DATABASE, [lines()])
    for name in ("openclaw.json", "credentials/oauth.json", "agents/main/agent/auth-profiles.json"):
        write_log(Path("state", name), [{"token": "login-token"}])
    ingest = analyze(given)["ingest"]
    assert (ingest["files"], ingest["skipped_files"]) == (1, 0)


def test_a_folder_of_other_logs_in_its_home_is_read_when_given():
    write_openclaw_database(DATABASE, [lines()])
    Path("state/openclaw.json").write_text("{}")
    write_log(Path("state/workspace/pi.jsonl"), one_call("p", 7))
    assert sources("state/workspace") == [("pi", 1)]


@pytest.mark.parametrize(
    ("custom_type", "source"), [("model-snapshot", "openclaw"), ("plan-mode", "pi")]
)
def test_a_transcript_in_any_place_is_told_from_pis_by_its_entries(custom_type, source):
    session = PiSession()
    session.entry("custom", 0, customType=custom_type)
    path = write_log(Path("t.jsonl"), session.turns(FIRST).records)
    read_into("ledger", path)
    write_log(path, session.turns(SECOND).records)
    assert sources(path, db="ledger") == [(source, 2)]


def test_a_call_counts_once_in_the_database_and_in_the_file_that_it_imported():
    records = lines()
    records[-1]["message"]["usage"]["contextUsage"] = {"promptTokens": 20_500}
    write_openclaw_database(DATABASE, [records])
    report = analyze("state", logs_of(records))
    assert (counts(report), report["warnings"]) == (BOTH, [])


def test_the_database_of_2026_8_has_no_compressed_rows():
    with closing(sqlite3.connect("old.sqlite")) as db, db:
        db.execute("CREATE TABLE transcript_events (session_id, seq, event_json, created_at)")
        rows = enumerate(map(json.dumps, lines()))
        db.executemany("INSERT INTO transcript_events VALUES ('s1', ?, ?, 0)", rows)
    assert billed("old.sqlite") == BOTH


def test_deleted_and_cold_sessions_are_read_from_their_blobs():
    write_openclaw_database(DATABASE, [one_call("a", 1)])
    change("INSERT INTO session_transcript_archives VALUES ('b', ?)", packed(one_call("b", 20)))
    embedded = "INSERT INTO session_transcript_cold_archives VALUES ('c', ?, 'c.jsonl.zst', 1)"
    change(embedded, cold(one_call("c", 300)))
    report = analyze(DATABASE)
    assert (counts(report)[:2], report["ingest"]["duplicates"]) == ((3, 321), 0)


@pytest.mark.parametrize(
    ("name", "tokens"), [("c.jsonl.zst", 21), ("gone.jsonl.zst", 1), ("../cold/c.jsonl.zst", 1)]
)
def test_a_cold_file_is_read_with_its_database_or_named_as_absent(name, tokens):
    write_openclaw_database(DATABASE, [one_call("a", 1)])
    change("INSERT INTO session_transcript_cold_archives VALUES ('c', NULL, ?, 1)", name)
    (folder := Path("state/agents/main/sessions/cold")).mkdir(parents=True)
    (folder / "c.jsonl.zst").write_bytes(cold(one_call("c", 20)))
    report = analyze(DATABASE)
    assert counts(report)[1] == tokens
    assert any("is in cold storage" in each for each in report["warnings"]) == (tokens == 1)


@pytest.mark.parametrize("payload", ["substr(event_zstd, 1, 30)", "NULL", "7"])
def test_a_damaged_row_is_named_and_the_rest_is_read(payload):
    write_openclaw_database(DATABASE, [lines()])
    change(f"UPDATE transcript_events SET event_zstd = {payload} WHERE seq = 2")
    report = analyze(DATABASE)
    (rejection,) = report["ingest"]["rejections"]
    assert (Path(rejection["file"]).name, rejection["line"]) == ("s1", 3)
    assert counts(report) == (1, 0, 20_000, 500, 100)


def test_a_table_of_an_unknown_version_is_named_as_unread():
    write_openclaw_database(DATABASE, [lines()])
    change("ALTER TABLE transcript_events RENAME event_json TO body")
    (warning,) = analyze("state", logs_of(one_call("p", 7)))["warnings"]
    assert "`transcript_events` is of a version" in warning


def test_only_a_session_that_changed_is_read_again_and_removed_calls_stay(monkeypatch):
    write_openclaw_database(DATABASE, [lines(), one_call("other", 7)])
    read_into("ledger", DATABASE)
    read, read_file = [], running.read_file
    monkeypatch.setattr(
        running, "read_file", lambda job, *rest: read.append(job.name) or read_file(job, *rest)
    )
    change("DELETE FROM transcript_events WHERE session_id = 's1' AND seq > 2")
    assert billed(DATABASE, db="ledger") == (3, 7, 20_000, 20_500, 300)
    assert [Path(name).name for name in read] == ["s1"]


def test_watch_sees_the_write_ahead_log_in_a_home_that_is_given(monkeypatch):
    monkeypatch.setattr("cachelens.watching.watch", lambda *roots, **options: range(1))
    write_openclaw_database(DATABASE, [lines()])
    Path("state/openclaw.json").write_text("{}")
    with closing(sqlite3.connect(DATABASE)) as client:
        client.execute("SELECT * FROM transcript_events").fetchall()
        updates = follow(["state"], Settings(), Listener())
        next(updates)
        write_openclaw_database(DATABASE, [one_call("new", 7)])
        assert [update.running.requests for update in updates] == [1]


@pytest.mark.parametrize(("kind", "found"), [("reset", {}), ("compaction", {"b": "compaction"})])
def test_a_reset_begins_a_new_conversation_in_the_same_session(kind, found):
    session = PiSession().turns(FIRST)
    session.entry(kind, 5)
    session.turns(Usage("b", 9, write=9000))
    assert causes(analyze(write_openclaw_database(DATABASE, [session.records]))) == found


def test_a_subagent_is_known_by_its_briefing():
    child, parent = one_call("child", 7), one_call("parent", 9)
    child[1]["message"]["content"] = "[Subagent Context] You are running as a subagent (depth 1/1)."
    parent[1]["message"]["content"] = "[Subagent Context] Child completion delivery is internal."
    with cachelens.load(write_openclaw_database(DATABASE, [child, parent])) as logs:
        assert logs.sql("SELECT input_tokens FROM requests WHERE agent_id NOTNULL").rows() == [(7,)]


def mirror(usage, **fields):
    records = lines("mirror", usage)
    del records[-1]["message"]["responseId"]
    records[-1]["message"] |= fields
    return write_openclaw_database(DATABASE, [records])


@pytest.mark.parametrize(
    ("thread", "expected"),
    [("t1", (2, 12_000, 10_000, 0, 200)), ("t2", (3, 24_000, 20_000, 0, 400))],
)
def test_a_turn_of_codex_counts_by_its_rollout_or_else_as_a_sum(thread, expected):
    calls = Usage("", 1, 10_000, model="gpt-5.5"), Usage("", 9, 2000, 10_000, model="gpt-5.5")
    rollout = codex_rollout(thread, [*calls], originator="openclaw")
    write_log(DATABASE.parent / "codex-home/sessions/rollout.jsonl", rollout)
    notes = {"__openclaw": {"mirrorOrigin": "codex-app-server"}}
    whole = Usage("", 20, 12_000, 10_000, output=200, model="gpt-5.5")
    mirror(whole, idempotencyKey="codex-app-server:t1:turn:assistant", **notes)
    report = analyze("state")
    assert counts(report) == expected
    assert [each["name"] for each in report["sources"]] == ["OpenClaw"]
    assert any("as one figure" in each for each in report["warnings"]) == (thread == "t2")


@pytest.mark.parametrize(("ended_at", "requests"), [(20, 2), (4000, 3)])
def test_a_turn_of_claude_code_counts_by_its_transcript_of_that_time(ended_at, requests):
    mirror(Usage("", ended_at, read=20_000, write=500), api="cli")
    assert billed("state", logs_of(Transcript().turns(FIRST, SECOND).records))[0] == requests


def test_calls_that_a_ledger_holds_as_pis_count_once_after_an_upgrade():
    file = write_log(Path("state/agents/main/sessions/s1.jsonl"), lines())
    assert sources("state", db="ledger") == [("pi", 2)]
    file.unlink()
    write_openclaw_database(DATABASE, [lines()])
    assert sources("state", db="ledger") == [("openclaw", 2)]


def test_advice_names_openclaws_file_and_never_pis():
    sessions = [
        lines(
            f"s{day}",
            *(Usage(f"{day}-{n}", day * 86_400 + n * 600, write=80_000) for n in range(12)),
        )
        for day in range(6)
    ]
    actions = json.dumps(analyze(write_openclaw_database(DATABASE, sessions))["actions"])
    assert "~/.openclaw/openclaw.json" in actions and "cacheRetention" in actions
    assert "PI_" not in actions and ".pi/" not in actions
