"""What a newcomer meets: the help, the demo, and the error where there are no logs."""

import gzip
import json
import re
from pathlib import Path

import pytest

from cachelens.cli import main
from cachelens.cli.help import TASKS
from cachelens.core.assets import DEMO_LOGS
from tests.conftest import ROOT, SAMPLES, run, run_json
from tools import make_demo_logs


def test_the_help_lists_each_command_once_under_its_task():
    listed = re.findall(r"(?m)^  (\w+)  +[A-Z].*\.$", run("--help").stdout)
    assert sorted(listed) == sorted(main.commands)
    assert listed[0] == "analyze" and all(f"\n{task}:\n" in run("-h").stdout for task in TASKS)


@pytest.mark.parametrize("name", main.commands)
def test_a_command_shows_an_example_and_then_at_most_five_options(name):
    about, _, options = run(name, "--help").stdout.partition("ptions:\n")
    assert f"Example:\n    cachelens {name}" in about
    assert 1 <= len(re.findall(r"(?m)^  -", options.partition("More options:")[0])) <= 5


@pytest.mark.parametrize("command", [("prices",), ("reconcile", ROOT / "docs/examples/bill.csv")])
def test_an_option_that_a_command_ignores_is_not_listed_and_still_accepted(command):
    assert "--min-" not in run(command[0], "--help").stdout
    sizes = "--min-tokens", "90000", "--min-share", "99%"
    logs = SAMPLES / "litellm"
    assert run_json(*command, logs, *sizes) == run_json(*command, logs)


def test_with_no_logs_the_error_says_where_it_looked_and_offers_the_demo(monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "/srv/codex")
    result = run("analyze")
    assert result.exit_code == 1
    assert re.search(r"Claude Code +~/.claude/projects\n", result.stderr)
    assert re.search(r"Codex +/srv/codex/sessions, ", result.stderr)
    assert "cachelens analyze --demo\n" in result.stderr
    assert "/srv" not in run("analyze", "--redact").stderr


def test_the_demo_tells_one_story_and_says_that_it_is_simulated():
    report = run_json("analyze", "--demo")
    assert [each["cause"] for each in report["causes"]] == ["idle_ttl"]
    assert [each["policy"] for each in report["actions"] if each["is_in_plan"]] == ["ttl:1h"]
    lines = (line for log in DEMO_LOGS.iterdir() for line in gzip.open(log))  # noqa: SIM115
    usages = [e["message"]["usage"] for e in map(json.loads, lines) if e["type"] == "assistant"]
    rates = {"cache_read_input_tokens": 0.2, "cache_creation_input_tokens": 5, "output_tokens": 20}
    listed_usd = sum(each[name] * rate for each in usages for name, rate in rates.items()) / 1e6
    assert report["totals"]["cost_usd"] == pytest.approx(listed_usd)
    assert "Simulated" in run("analyze", "--demo").stderr
    summary = Path("cachelens-report.html").read_text().partition("<script")[0]
    assert summary.index("Simulated") < summary.index("1-hour cache")
    assert "cachelens apply --demo<" in summary and str(DEMO_LOGS) not in summary


def test_the_demo_changes_no_setting_and_enters_no_ledger(scratch_home, monkeypatch):
    monkeypatch.delenv("CACHELENS_DB")
    result = run("apply", "--demo", "--yes")
    assert '+  "promptCacheTtl": "1h"' in result.stdout and "No file was changed" in result.stdout
    assert [path for path in scratch_home.rglob("*") if path.is_file()] == []


def test_the_demo_does_not_mix_with_real_logs():
    assert run("analyze", "--demo", SAMPLES).exit_code == 2


def test_the_demos_logs_are_those_that_their_generator_makes(tmp_path):
    make_demo_logs.write_sessions(tmp_path / "made", make_demo_logs.DAYS, ttl=300)
    made, shipped = (
        {path.name: gzip.decompress(path.read_bytes()) for path in folder.iterdir()}
        for folder in (tmp_path / "made", DEMO_LOGS)
    )
    assert made == shipped
