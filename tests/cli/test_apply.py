"""`cachelens apply`, on a scratch home."""

import json
import os
import pty
from pathlib import Path

import pytest

from cachelens.settings_files.journal import journal_path
from tests.conftest import analyze, installed, logs_of, run
from tests.sections.planted import LONG_TASK, calls_of, planned, twice
from tools.simulated.clients import write_log

OWN = '{\n    "autoCompactWindow": 900000,\n    "env": {"KEY": "sk-ant-0123456789"}\n}\n'


@pytest.fixture
def file(scratch_home):
    """The user's settings, beside logs whose plan is a window of 300,000."""
    for number, records in enumerate(twice(calls_of(LONG_TASK))):
        write_log(scratch_home / f".claude/projects/shop/{number}.jsonl", records)
    return scratch_home / ".claude/settings.json"


@pytest.mark.parametrize(("arguments", "status"), [((), 1), (("--dry-run", "--yes"), 0)])
def test_it_shows_the_diff_and_changes_nothing_unasked(file, arguments, status):
    file.write_text(OWN)
    result = run("apply", *arguments, stdin="y\n")
    assert (result.exit_code, file.read_text()) == (status, OWN)
    assert '-    "autoCompactWindow": 900000,\n+    "autoCompactWindow": 300000,' in result.stdout
    assert "2 more compactions" in result.stdout and "sk-ant" not in result.output


@pytest.mark.parametrize(("answer", "is_changed"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked(file, answer, is_changed):
    keys, terminal = pty.openpty()
    os.write(keys, answer)
    assert installed("apply", stdin=terminal).returncode == 0
    assert file.exists() == is_changed
    os.close(keys)
    os.close(terminal)


def test_it_keeps_other_keys_the_link_and_the_mode(file, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text(OWN)
    target.chmod(0o600)
    file.symlink_to(target)
    run("apply", "--yes")
    assert target.read_text() == OWN.replace("900000", "300000")
    assert file.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    report = analyze()
    assert (planned(report), report["in_force"][0]["value"]) == ([], 300_000)
    assert report["in_force"][0]["undo"].endswith("apply --undo --only autoCompactWindow`")


def test_undo_restores_the_value_after_other_keys_were_edited(file):
    file.write_text(OWN)
    run("apply", "--yes")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"theme": "dark"}))
    run("apply", "--undo", "--yes", "--only", "autoCompactWindow")
    assert json.loads(file.read_text()) == json.loads(OWN) | {"theme": "dark"}
    assert "nothing to undo" in run("apply", "--undo", "--yes").stdout


def test_undo_leaves_a_key_that_has_changed_since(file):
    run("apply", "--yes")
    file.write_text('{"autoCompactWindow": 123000}')
    assert "has changed since" in run("apply", "--undo", "--yes").stdout
    assert file.read_text() == '{"autoCompactWindow": 123000}'


def test_undo_removes_a_file_that_it_made(file):
    run("apply", "--yes")
    run("apply", "--live", "--yes")
    assert set(json.loads(file.read_text())) == {"autoCompactWindow", "statusLine", "hooks"}
    run("apply", "--undo", "--yes")
    assert not file.exists()


@pytest.mark.parametrize(
    "text", ['"autoCompactWindow": 1', '// Claude Code ignores this file.\n{"a": 1}', "[]"]
)
def test_a_file_that_its_client_cannot_parse_is_refused(file, text):
    file.write_text(text)
    result = run("apply", "--yes")
    assert (result.exit_code, file.read_text()) == (1, text) and "not valid JSON" in result.stderr
    assert "cannot parse that file" in planned(analyze())[0]["note"]


def test_a_read_only_file_is_refused(file):
    file.write_text(OWN)
    file.chmod(0o444)
    assert "read-only" in run("apply", "--yes").stderr and file.read_text() == OWN


def test_it_says_what_would_win_over_its_key(scratch_home, monkeypatch):
    logs = logs_of(*twice(calls_of(LONG_TASK)))
    Path(".claude").mkdir()
    Path(".claude/settings.local.json").write_text('{"autoCompactWindow": 900000}')
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "800000")
    shown = run("apply", logs, "--yes").stdout
    assert "settings.local.json, which wins" in shown and "your shell, which wins" in shown
    assert "900000" in Path(".claude/settings.local.json").read_text()
    assert "300000" in (scratch_home / ".claude/settings.json").read_text()


def test_only_must_name_a_change(file):
    result = run("apply", "--only", "2", "--yes")
    assert (result.exit_code, file.exists()) == (2, False)
    run("apply", "--only", "1", "--yes")
    assert file.exists()


def test_live_replaces_no_ones_own(scratch_home):
    own_hook = {"hooks": [{"type": "command", "command": "notify"}]}
    own = {"statusLine": {"command": "mine"}, "hooks": {"SessionStart": [own_hook]}}
    file = scratch_home / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text(text := json.dumps(own, indent=2))
    assert "Your own statusLine stays" in run("apply", "--live", "--yes").stdout
    assert "No file was changed" in run("apply", "--live", "--yes").stdout
    found = json.loads(file.read_text())
    ours, theirs = found["hooks"]["SessionStart"]
    assert (found["statusLine"], theirs) == (own["statusLine"], own_hook)
    assert ours["hooks"][0]["command"].endswith("cachelens hook")
    assert set(found["hooks"]) == {"SessionStart", "UserPromptSubmit", "PreModelSwitch"}
    run("apply", "--undo", "--live", "--yes")
    assert file.read_text() == text


def test_a_journal_of_the_first_version_is_still_undone(file):
    file.write_text('{"autoCompactWindow": 300000}')
    edit = {"action": "Compact", "client": "claude-code", "file": str(file), "at": 1.8e9}
    edit |= {"key": ["autoCompactWindow"], "value": 300_000, "earlier": 500_000, "kept_depth": 1}
    journal_path().parent.mkdir(parents=True)
    journal_path().write_text(json.dumps({"version": 1, "edits": [edit]}))
    run("apply", "--undo", "--yes")
    assert file.read_text() == '{"autoCompactWindow": 500000}'
