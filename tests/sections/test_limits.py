"""In each scenario a call is as large as the last, so its cost follows from hit or miss."""

import json
import time
from pathlib import Path

import pytest

from tests.conftest import analyze, billed, logs_of, run, run_json
from tools.simulated.clients import PiSession, Transcript, codex_rollout, write_log
from tools.simulated.provider import DAY, MONDAY, Usage

HOUR = 3600
approx = pytest.approx


def window(used, minutes=300, opens_at=0):
    resets_at = MONDAY + opens_at + 60 * minutes
    return {"used_percent": used, "window_minutes": minutes, "resets_at": resets_at}


def rollout(name, calls, **meta):
    """`calls` are (time, tokens read of 100,000, the limits after it). A miss costs ten hits."""
    usages = [
        Usage("", at, input=100_000 - read, read=read, output=0, model="gpt-5.4")
        for at, read, _ in calls
    ]
    records = codex_rollout(name, usages, **meta)
    counts = (each["payload"] for each in records if each["payload"].get("type") == "token_count")
    for payload, (*_, limits) in zip(counts, calls, strict=True):
        is_window = isinstance(limits, dict) and "used_percent" in limits
        payload["rate_limits"] = {"limit_id": "codex", "primary": limits} if is_window else limits
    return records


def limits(*arguments):
    return run_json("usage", *arguments)["limits"]


def shares(found):
    return {each["session_id"]: each["estimated_percent"] for each in found["sessions"]}


def test_a_windows_use_is_split_among_sessions_and_misses():
    # 10 + 1 + 10 parts in one session, of which 9 are waste, and 10 + 1 in the other.
    one = [(0, 0, window(20)), (60, 100_000, window(22)), (120, 0, window(42, opens_at=4))]
    other = [(200, 0, window(62)), (260, 100_000, window(64))]
    logs = logs_of(rollout("one", one), rollout("other", other), rollout("by key", [(9, 0, None)]))
    (found,) = limits(logs)
    assert (found["used_percent"], found["window_minutes"], found["is_open"]) == (64, 300, False)
    assert shares(found) == approx({"one": 42, "other": 22})
    assert found["estimated_waste_percent"] == approx(18)
    shown = " ".join(run("usage", logs, "--timezone", "UTC").stdout.split())
    assert "Codex 5 h 2026-11-02 05:00 64% ~18% billing one ~42%, billing other ~22%" in shown


def test_a_window_goes_by_its_length_and_not_by_its_place():
    week = window(7, minutes=10_080)
    both = {"primary": window(30, minutes=299, opens_at=60), "secondary": week}
    found = limits(logs_of(rollout("a", [(0, 0, both), (60, 0, window(9, minutes=10_080))])))
    assert [(each["window_minutes"], each["used_percent"]) for each in found] == [
        (300, 30),
        (10_080, 9),
    ]


def test_use_outside_the_logs_is_not_blamed_on_them():
    # Steady work shows at most (9 + 1) points for 10 parts, so each opening call explains 10.
    calls = [(DAY, 0, 30), (DAY + 60, 0, 39), (3 * DAY, 0, 90)]
    logs = logs_of(rollout("a", [(at, read, window(n, 10_080)) for at, read, n in calls]))
    (found,) = limits(logs)
    assert (found["used_percent"], found["estimated_percent"]) == approx((90, 29))
    assert "other use ~61%" in run("usage", logs).stdout
    (found,) = limits(logs, "--since", "2026-11-05")
    assert (found["used_percent"], found["estimated_percent"]) == approx((90, 29 / 3))


def test_after_an_early_reset_a_call_is_in_one_window():
    calls = [(0, 0, window(10)), (900, 0, window(20, opens_at=900))]
    first, second = limits(logs_of(rollout("a", calls)))
    assert first["sessions"][0]["cost_usd"] == second["sessions"][0]["cost_usd"] == approx(0.25)


def test_an_early_clients_relative_reset_is_understood():
    early = {"used_percent": 5, "window_minutes": 300, "resets_in_seconds": 5 * HOUR - 2}
    (found,) = limits(logs_of(rollout("a", [(0, 0, early)])))
    assert found["resets_at"] == "2026-11-02T05:00:00Z"


@pytest.mark.parametrize("odd", ["soon", {"primary": 5}, window(-1), window(5, minutes=0)])
def test_odd_limits_cost_no_call(odd):
    report = run_json("usage", logs_of(rollout("a", [(0, 0, odd)])))
    assert (report["totals"]["requests"], report["limits"], report["warnings"]) == (1, [], [])


def test_nor_does_a_bad_byte_in_them():
    path = write_log(Path("rollout"), rollout("a", [(0, 0, window(5))]))
    path.write_bytes(path.read_bytes().replace(b'"codex"', b'"\xff"'))
    assert billed(path)[0] == 1


def test_readings_are_no_calls_and_outlive_a_log_that_grew():
    records = rollout("a", [(0, 0, window(1)), (60, 0, window(1)), (120, 0, window(3))])
    for end in (5, 9, 13):
        assert billed(write_log(Path("logs/a"), records[:end]), db="ledger")[0] == end // 4
    Path("logs/a").unlink()
    assert limits("logs", "--db", "ledger")[0]["used_percent"] == 3


def test_a_fork_does_not_repeat_its_parents_readings():
    forked = rollout("fork", [(0, 0, window(50))], forked_from_id="parent")
    for record in forked:
        record["timestamp"] = forked[0]["timestamp"]
    assert run_json("usage", logs_of(forked))["subscriptions"] == []


def claude(name, at, **fields):
    return Transcript(name).turns(Usage(f"msg_01{name}", at, input=100_000, output=0, **fields))


def test_the_status_line_keeps_claude_codes_readings_until_they_are_forgotten(monkeypatch):
    logs = logs_of(claude("seen", 60).records, claude("headless", 30).records)
    monkeypatch.setattr(time, "time", lambda: MONDAY + 70)
    for session_id, used in (("seen", 8), ("seen", 8), ("in other logs", 50)):
        five_hour = {"used_percentage": used, "resets_at": MONDAY + 5 * HOUR}
        given = {"session_id": session_id, "rate_limits": {"five_hour": five_hour}}
        run("statusline", "--db", "ledger", stdin=json.dumps(given))
    assert len(Path("ledger.limits").read_text().splitlines()) == 2
    (found,) = limits(logs, "--db", "ledger")
    assert found["is_open"] and shares(found) == approx({"seen": 4, "headless": 4})
    run("forget", logs, "--db", "ledger", "--yes")
    (left,) = Path("ledger.limits").read_text().splitlines()
    assert "in other logs" in left


def test_a_lockout_in_a_transcript_is_a_full_window():
    locked = claude("locked", 3 * HOUR)
    quota = {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": int(MONDAY) + 5 * HOUR}
    error = Usage("error", 3 * HOUR + 9, output=0, model="<synthetic>")
    locked.reply(error, isApiErrorMessage=True, quotaLimits=quota)
    early = claude("early", 1800, model="claude-haiku-4-5")
    (found,) = limits(logs_of(locked.records, early.records))
    assert shares(found) == approx({"locked": 75, "early": 25})


PLAN_ONLY = {"primary": None, "plan_type": "business"}
PI_CALL = Usage("resp_1", 0, input=900, model="gpt-5.4")


@pytest.mark.parametrize(
    ("records", "sources"),
    [
        (rollout("a", [(0, 0, PLAN_ONLY)]), ["codex"]),
        (rollout("a", [(0, 0, {"primary": None, "plan_type": None})]), []),
        (PiSession().turns(PI_CALL, provider="openai-codex").records, ["pi"]),
        (PiSession().turns(PI_CALL, provider="openai").records, []),
    ],
)
def test_a_subscription_is_said_only_where_the_logs_show_one(records, sources):
    assert analyze(logs_of(records))["subscriptions"] == sources
    outputs = (
        run("analyze", "logs").stdout,
        Path("cachelens-report.html").read_text(),
        run("weekly", "logs", "--markdown").stdout,
    )
    assert {"not a bill: logs show" in each for each in outputs} == {bool(sources)}
