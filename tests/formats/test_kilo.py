"""The records follow those of Kilo 7.0.33 and 7.7.9, run against a simulated provider."""

import json
from pathlib import Path

import pytest

import cachelens
from tests.conftest import analyze, billed, counts, read_into
from tools.simulated.agents import OpenCodeSession, write_document, write_opencode_database
from tools.simulated.provider import Usage

FIRST, SECOND = Usage("a", 1, write=20_000), Usage("b", 9, read=20_000, write=500)


def session(version="7.7.9"):
    return OpenCodeSession(version=version).turns(FIRST, SECOND)


def sources(*paths, **options):
    with cachelens.load(*paths, **options) as logs:
        return logs.sql("SELECT source, count(*) FROM requests GROUP BY ALL ORDER BY ALL").rows()


def test_it_is_found_with_no_path_and_under_its_own_name(scratch_home):
    write_opencode_database(scratch_home / ".local/share/kilo/kilo.db", [session()])
    report = analyze()
    assert counts(report) == (2, 0, 20_000, 20_500, 200)
    assert [each["name"] for each in report["sources"]] == ["Kilo"]


@pytest.mark.parametrize(
    ("path", "version", "source"),
    [
        ("copy.db", "7.0.33", "kilo"),
        ("export.json", "7.7.9", "kilo"),
        ("copy/kilo.db", "1.0.22", "kilo"),
        ("kilo/opencode-dev.db", "local", "kilo"),
        ("kilo/export.json", "1.19.6", "opencode"),
        ("kilobytes/opencode.db", "2.2.5", "opencode"),
    ],
)
def test_its_version_or_else_its_place_tells_it_from_opencode(path, version, source):
    if path.endswith(".db"):
        write_opencode_database(Path(path), [session(version)])
    else:
        write_document(Path(path), session(version).export())
    assert sources(path) == [(source, 2)]


def test_kilo_1_0_does_not_count_the_cache_as_input_as_opencode_1_0_did():
    old = OpenCodeSession(version="1.0.22")
    tokens = {"input": 900, "output": 10, "cache": {"read": 800, "write": 0}}
    old.reply(FIRST, providerID="openai", tokens=tokens)
    old.write_storage(Path("kilo/storage"))
    assert billed("kilo") == (1, 900, 800, 0, 10)


def test_a_subagents_cost_on_the_message_that_started_it_disputes_no_price():
    parent = OpenCodeSession(version="7.7.9")
    # 20,000 tokens at $3.75 a million, and 100 at $15.
    parent.reply(FIRST, cost=0.5)["parts"][-1]["cost"] = 0.0765
    assert analyze(write_opencode_database(Path("kilo.db"), [parent]))["warnings"] == []


def test_advice_names_kilos_file_and_never_opencodes():
    sessions = [OpenCodeSession(f"ses_{day}", version="7.7.9") for day in range(6)]
    for day, each in enumerate(sessions):
        for turn in range(80):
            each.turns(Usage("", day * 86_400 + turn * 20, read=turn * 5000, write=5000))
    actions = json.dumps(analyze(write_opencode_database(Path("kilo.db"), sessions))["actions"])
    assert "~/.config/kilo/kilo.jsonc" in actions and "opencode" not in actions.lower()


def test_calls_that_a_ledger_holds_as_opencodes_count_once(monkeypatch):
    write_opencode_database(Path("live/kilo.db"), [session()])
    with monkeypatch.context() as earlier:
        earlier.setattr("cachelens.formats.opencode.kilo.is_kilos", lambda *_: False)
        (listed,) = (each for each in cachelens.formats.BUILT_IN if each.name == "opencode")
        earlier.setattr(listed, "version", 2)
        earlier.setattr(listed, "_loaded", None)
        read_into("ledger", "live")
        assert sources("live", db="ledger") == [("opencode", 2)]
    assert sources("live", db="ledger") == [("kilo", 2)]


def test_only_the_logs_are_opened_in_a_copy_of_its_folder():
    write_opencode_database(Path("copy/kilo.db"), [session()])
    Path("copy/telemetry-id").write_text("1")
    Path("copy/auth.json").write_text('{"kilo": {"access": "login-token"}}')
    ingest = analyze("copy")["ingest"]
    assert (ingest["files"], ingest["skipped_files"]) == (1, 0)
