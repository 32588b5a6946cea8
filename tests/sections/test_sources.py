"""One bill for all of a person's agents, from their own folders."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import SAMPLES, analyze, run, run_json
from tools.simulated import agents
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Usage

MILLION = Usage("a", 1, input=1_000_000, output=0, model="claude-haiku-4-5")  # at $1 a million


@pytest.fixture
def home(scratch_home):
    write_log(scratch_home / ".claude/projects/a/a.jsonl", Transcript().turns(MILLION).records)
    data = scratch_home / ".local/share/opencode"
    sessions = [agents.OpenCodeSession(f"ses_{n}", n) for n in range(2)]
    for number, session in enumerate(sessions):
        session.turns(Usage("", 9 + number, input=1_000_000, output=0, model=MILLION.model))
    agents.write_opencode_database(data / "opencode.db", sessions)
    (data / "auth.json").write_text('{"key": "secret", "input_tokens": 5}')
    return scratch_home


def test_the_bill_is_split_by_agent_and_says_where_each_was_found(home):
    report = analyze()
    split = [(each["source"], each["name"], each["cost_usd"]) for each in report["sources"]]
    assert split == [("opencode", "OpenCode", approx(2)), ("claude-code", "Claude Code", approx(1))]
    assert (report["ingest"]["skipped_files"], report["warnings"]) == (0, [])  # not auth.json
    for text in (run("analyze").stdout, Path("cachelens-report.html").read_text()):
        found = "Found Claude Code in ~/.claude/projects; OpenCode in ~/.local/share/opencode."
        assert found in " ".join(text.split())
    assert "No logs of Cline, Codex, " in text
    assert "OpenCode $2.00 and Claude Code $1.00." in run("analyze").stdout
    weekly = run_json("weekly")["groups"]["source"]
    assert [each["name"] for each in weekly] == ["OpenCode", "Claude Code"]


def test_no_folder_is_named_with_a_path_or_with_redact(home):
    assert analyze(home / ".claude")["found_agents"] is None
    assert [each["folders"] for each in analyze("--redact")["found_agents"]] == [[], []]


def test_every_agent_is_found_in_its_own_folder(scratch_home):
    storage = ".config/Code/User/globalStorage"
    for sample, folder in {
        "gemini-cli": ".gemini/tmp",
        "cline/tasks": f"{storage}/saoudrizwan.claude-dev/tasks",
        "cline/sessions": ".cline/data/sessions",
        "roo-code/tasks": f"{storage}/rooveterinaryinc.roo-cline/tasks",
        "copilot-cli": ".copilot/session-state",
    }.items():
        shutil.copytree(SAMPLES / sample, scratch_home / folder)
    report = analyze("--db", "ledger")
    calls = {each["source"]: each["requests"] for each in report["sources"]}
    assert calls == {"gemini-cli": 8, "cline": 16, "roo-code": 8, "copilot-cli": 1}
    assert {each["source"] for each in report["found_agents"]} == calls.keys()
    shutil.rmtree(scratch_home / ".gemini/tmp/atlas")
    assert analyze("--db", "ledger")["ingest"]["gone_requests"] == 8


def test_opencodes_compaction_is_replayed_past_the_cache():
    """The same calls as Claude Code's, whose summarizing call reads 50,000 tokens of it."""
    usages = Usage("a", 0, write=10_000), Usage("b", 9, read=10_000, write=40_000)
    usages += (Usage("c", 19, read=50_000, write=50_001),)
    write_log(Path("claude/a.jsonl"), Transcript().turns(*usages).records)
    agents.write_document(Path("own/a.json"), agents.OpenCodeSession().turns(*usages).export())
    cached, uncached = (
        run_json("whatif", folder, "--policy", "compact:100k")["policies"][0]["cost_usd"]
        for folder in ("claude", "own")
    )
    assert uncached - cached == approx(50_000 * (3 - 0.3) / 1e6)
