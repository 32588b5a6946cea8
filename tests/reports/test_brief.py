import json
import re
from pathlib import Path

import pytest

from cachelens.reports.brief import DETAILS, EXCEPTIONS
from tests.conftest import ROOT, SAMPLES, logs_of, run, run_json
from tools.simulated.clients import Transcript
from tools.simulated.provider import Cache

COMMANDS = [
    ("analyze", SAMPLES),
    ("explain", "msg_01bot15c2n3", SAMPLES / "litellm"),
    ("session", "support-15-2", SAMPLES / "litellm"),
    ("usage", SAMPLES / "litellm", "--by", "session"),
    ("weekly", SAMPLES / "litellm"),
    ("postmortem", SAMPLES / "litellm"),
    ("compare", "--at", "2026-11-20", SAMPLES / "litellm"),
    ("whatif", SAMPLES / "voice.log"),
    ("prices", SAMPLES / "litellm"),
    ("alerts", SAMPLES / "litellm", "--until", "2026-11-13"),
    ("reconcile", ROOT / "docs/examples/bill.csv", SAMPLES / "litellm"),
    ("simulate", "--from-logs", SAMPLES / "voice.log"),
]


def brief(*arguments):
    result = run(*arguments, "--brief")
    assert result.exit_code == 0, result.output
    return result.stdout


def expiries(days):
    """Each day is a session of six calls, ten minutes apart: five misses."""
    sessions = []
    for day in range(days):
        cache = Cache(f"d{day}x")
        calls = [cache.call(86_400 * day + 600 * n, 20_000 + 1000 * n, 50) for n in range(6)]
        sessions.append(Transcript(f"s{day}").turns(*calls).records)
    return logs_of(*sessions)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_report_has_a_short_form_and_writes_no_page(command):
    printed = brief(*command)
    assert len(printed) < 10_000 and json.loads(printed)["schema_version"] == 1
    assert ("headline" in printed) == (command[0] not in ("prices", "alerts"))
    assert list(Path().glob("*.html")) == []


def test_ten_times_the_misses_leave_its_size_and_are_counted():
    few = brief("analyze", expiries(6))
    many = brief("analyze", expiries(60), "--json")
    assert len(many) < 1.1 * len(few)
    found = json.loads(many)
    assert (len(found["misses"]), found["misses_omitted"]) == (3, 60 * 5 - 3)
    assert found["misses"][0]["rebilled_tokens"] == 24_000  # the last miss of a session
    whole = run_json("analyze", "logs")["totals"]["cost_usd"]
    assert found["totals"]["cost_usd"] == round(whole, 2)
    assert f"${whole:,.2f}" in found["headline"] and "teams" not in found


def test_a_table_keeps_its_latest_rows():
    logs = expiries(20)
    found, whole = json.loads(brief("usage", logs, "--timezone", "UTC")), run_json("usage", logs)
    assert [row["period"] for row in found["rows"]] == [row["period"] for row in whole["rows"][6:]]
    assert found["rows_omitted"] == 6


def test_an_unknown_cost_is_null_and_not_absent():
    Path("a.log").write_text("usage: input=5000 cache_read=0 cache_write=0 output=10\n")
    totals = json.loads(brief("analyze", "a.log"))["totals"]
    assert totals["cost_usd"] is None and totals["input_equivalents"] == 5000


def test_each_name_that_is_left_out_is_a_field_of_some_report():
    sources = [
        *(ROOT / "cachelens/reports").rglob("*.py"),
        *(ROOT / "cachelens/sections").rglob("*.py"),
    ]
    fields = set(re.findall(r"(?m)^    (\w+): ", "".join(path.read_text() for path in sources)))
    assert (DETAILS | EXCEPTIONS) - fields == set()
