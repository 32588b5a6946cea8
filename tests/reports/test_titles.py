"""Titles are users' text: shown from the logs, and kept nowhere."""

from pathlib import Path

import pytest

from tests.conftest import logs_of, run, run_json
from tools.simulated.clients import PiSession, Transcript, codex_rollout
from tools.simulated.provider import Usage

TITLE = "Mend <b>the</b> [checkout](x)"


@pytest.fixture
def logs():
    claude = Transcript("c").turns(Usage("msg_01c", 0, 300_000)).records
    claude += [
        {"type": "custom-title", "customTitle": TITLE, "sessionId": "c"},
        {"type": "ai-title", "aiTitle": "A guess", "sessionId": "c"},
        {"type": "custom-title", "customTitle": "Of another session", "sessionId": "d"},
        {"type": "ai-title", "aiTitle": 7, "sessionId": "c"},
        *[{"type": "pr-link", "prNumber": 12, "prRepository": "acme/shop", "sessionId": "c"}] * 2,
    ]
    pi = PiSession().turns(Usage("msg_01p", 0, 200_000))
    for name in ("Draft", "Write the guide"):
        pi.entry("session_info", 5, name=name)
    codex = codex_rollout("x", [Usage("x", 0, 50_000, model="gpt-5.5")])
    naming = {"type": "thread_name_updated", "thread_id": "x", "thread_name": "Port the tests"}
    return logs_of(claude, pi.records, [*codex, codex[-1] | {"payload": naming}])


def test_the_weekly_report_names_sessions_as_their_users_did(logs):
    found = [
        (each["title"], each["pull_requests"]) for each in run_json("weekly", logs)["sessions"]
    ]
    assert found == [(TITLE, ["acme/shop#12"]), ("Write the guide", []), ("Port the tests", [])]
    run("weekly", logs)
    assert "Mend &lt;b&gt;the" in Path("cachelens-weekly.html").read_text()
    text = run("weekly", logs, "--markdown").stdout
    assert "- `Mend 'b'the'/b' [checkout](x)` ·" in text and "- Write the guide ·" in text


def test_titles_are_hidden_under_redact_and_stored_nowhere(logs):
    assert "checkout" in run("weekly", logs, "--db", "kept/ledger.duckdb").stdout
    run("export", "kept/calls.csv", logs)
    redacted = run("weekly", logs, "--redact", "--json", "--html", "kept/page.html").stdout
    kept = [path.read_bytes() for path in Path("kept").rglob("*") if path.is_file()]
    assert len(kept) > 3
    assert not any(
        text in data for text in (b"checkout", b"acme") for data in [*kept, redacted.encode()]
    )
