"""The records follow Copilot's published types, and a run of 1.0.102 on a simulated provider."""

from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import analyze, billed, counts, logs_of, run
from tools.simulated.agents import copilot_event, copilot_exit, copilot_start
from tools.simulated.clients import write_log
from tools.simulated.databases import write_copilot_store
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
    assert result.stdout.startswith("1 sum of calls cost")
    assert "only sums" in result.stderr and "bills by its own plans" in result.stderr
    assert "session-store.db" in Path("cachelens-report.html").read_text()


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


def test_the_rows_of_the_store_replace_the_sums_that_they_stand_behind(scratch_home):
    """The first stretch was run by a version that kept no rows."""
    second, summary = replace(LATER, at=1000), replace(FIRST, at=1010, input=7, write=0)
    of_subagent = replace(FIRST, at=1005, input=5, write=3000)
    used = {"inputTokens": 7, "outputTokens": 100}
    events = [
        copilot_start("s", 0),
        copilot_exit(60, [FIRST]),
        copilot_event(1011, "session.compaction_complete", compactionTokensUsed=used),
        copilot_exit(1020, [FIRST, second, of_subagent]),
    ]
    write_log(scratch_home / ".copilot/session-state/s/events.jsonl", events)
    rows = [(None, "user", second), ("a1", "sub-agent", of_subagent), (None, "compaction", summary)]
    write_copilot_store(scratch_home / ".copilot/session-store.db", [("s", *each) for each in rows])
    report = analyze()
    assert counts(report) == (4, 10 + 30 + 5 + 7, 40_000, 48_000, 600)
    assert (report["totals"]["sums"], report["misses"]) == (1, [])


def test_the_store_shows_a_miss():
    calls = FIRST, replace(FIRST, at=4000), replace(FIRST, at=4010, write=0, read=20_000)
    store = write_copilot_store(
        Path("logs/store.db"), [("s", None, "user", each) for each in calls]
    )
    assert [(miss["cause"], miss["line"]) for miss in analyze(store)["misses"]] == [("idle_ttl", 2)]
