"""The records follow Copilot's published types. No real log was at hand."""

from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import analyze, billed, counts, logs_of, run
from tools.simulated.agents import copilot_event, copilot_exit, copilot_start
from tools.simulated.clients import write_log
from tools.simulated.provider import DAY, Usage

FIRST = Usage("", 0, input=10, write=20_000, model="claude-sonnet-4.6")
LATER = replace(FIRST, input=30, read=40_000, write=25_000, output=300)


def test_a_sum_is_priced_at_the_lowest_tier_and_claims_no_miss():
    calls = [Usage("", 0, input=100_000, output=1000, model="gemini-2.5-pro")] * 10
    logs = logs_of([copilot_start("s", 0), copilot_exit(60, calls)])
    report = analyze(logs)
    assert report["totals"]["cost_usd"] == approx(1.25 + 0.1)
    assert (report["misses"], report["actions"]) == ([], [])
    result = run("analyze", logs)
    assert "The logs hold only sums" in result.stdout and "log each request" not in result.stdout
    assert "A sum counts as one call" in result.stderr and "not what you paid" in result.stderr


@pytest.mark.parametrize(
    ("version", "at", "second_exit"),
    [("1.0.80", 0, [FIRST, LATER]), ("1.0.30", 0, [FIRST, LATER]), ("1.0.30", -200 * DAY, [LATER])],
)
def test_a_resumed_session_counts_each_stretch_once(version, at, second_exit):
    exits = copilot_exit(at + 60, [FIRST]), copilot_exit(at + 600, second_exit)
    assert billed(logs_of([copilot_start("s", at, version), *exits])) == (
        2,
        40,
        40_000,
        45_000,
        400,
    )


@pytest.mark.parametrize(
    "used",
    [
        {"input": 9000, "cachedInput": 8000, "output": 500},
        {"inputTokens": 9000, "cacheReadTokens": 8000, "outputTokens": 500},
    ],
)
def test_a_compaction_is_added_to_the_sums(used):
    compaction = copilot_event(30, "session.compaction_complete", compactionTokensUsed=used)
    logs = logs_of([copilot_start("s", 0), compaction, copilot_exit(60, [FIRST])])
    assert billed(logs) == (2, 1010, 8000, 20_000, 600)


def test_an_open_session_shows_only_its_output_until_it_ends():
    reply = copilot_event(5, "assistant.message", outputTokens=100, model=FIRST.model)
    events = [copilot_start("s", 0), reply]
    write_log(Path("logs/events.jsonl"), events)
    report = analyze("logs", "--db", "ledger")
    assert counts(report) == (1, 0, 0, 0, 100)
    assert any(each.startswith("Too low") for each in report["warnings"])
    write_log(Path("logs/events.jsonl"), [*events, copilot_exit(60, [FIRST])])
    report = analyze("logs", "--db", "ledger")
    assert counts(report) == (1, 10, 0, 20_000, 100)
    assert not any(each.startswith("Too low") for each in report["warnings"])
