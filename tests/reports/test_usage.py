"""Sonnet 4.6 costs $3 a million tokens, $3.75 written, and $15 of output."""

import csv
import io
import time
from math import fsum
from pathlib import Path

import pytest

import cachelens
from tests.conftest import SAMPLES, analyze, logs_of, run, run_json
from tools.simulated import gateway
from tools.simulated.clients import Transcript, codex_rollout, orchestrator_lines
from tools.simulated.provider import DAY, MONDAY, Usage

HOUR = 3600
SUMMED = (
    *("requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"),
    *("cost_usd", "waste_usd"),
)


def spent(at, usd=3, **fields):
    return Usage(f"msg_01at{at}", at, input=round(usd / 3 * 1e6), output=0, **fields)


def sessions(*usages):
    return logs_of(*(Transcript(each.id).turns(each).records for each in usages))


def costs(report, *keys):
    names = keys or ("period",)
    return [(*(row[n] for n in names), pytest.approx(row["cost_usd"])) for row in report["rows"]]


@pytest.fixture(scope="module")
def samples():
    with cachelens.load(SAMPLES, timezone="Asia/Kolkata") as logs:
        yield logs, logs.analyze().to_dict()["totals"]


@pytest.mark.parametrize("per", ["day", "week", "month", "block"])
@pytest.mark.parametrize(
    "by", ["", "model,project,branch,session", "source,team,user,key,tag,labels"]
)
def test_every_table_sums_to_the_bill(samples, per, by):
    logs, bill = samples
    rows = logs.usage(per, by).to_dict()["rows"]
    assert list(rows[0])[: -len(SUMMED) - 3] == ["period", *filter(None, by.split(","))]
    for name in SUMMED:
        assert fsum(row[name] for row in rows) == pytest.approx(bill[name])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [("2026-11-29", 3), ("2026-11-30", 6)]),
        (["--timezone", "Europe/Paris"], [("2026-11-30", 3), ("2026-12-01", 6)]),
        (["--per", "week"], [("2026-W48", 3), ("2026-W49", 6)]),
        (["--per", "Monthly"], [("2026-11", 9)]),
    ],
)
def test_periods_follow_the_calendar_of_the_time_zone(options, expected):
    logs = sessions(spent(28 * DAY - 60), spent(29 * DAY - 60, 6))
    assert costs(run_json("usage", logs, *options)) == expected


def test_an_agents_call_is_on_the_day_of_its_reply_in_every_report():
    logs = logs_of(
        Transcript().turns(spent(DAY - 1)).records, [gateway.payload(spent(DAY - 0.5, 6))]
    )
    assert costs(run_json("usage", logs)) == [("2026-11-02", 6), ("2026-11-03", 3)]
    assert analyze(logs, "--since", "2026-11-03")["totals"]["cost_usd"] == pytest.approx(3)


def test_a_row_has_its_waste_and_hit_rate():
    calls = [
        Usage("msg_01a", 0, write=100_000, output=0),
        Usage("msg_01b", 9, read=100_000, output=0),
        Usage("msg_01c", 900, write=100_000, output=0),
    ]
    (row,) = run_json("usage", logs_of(Transcript().turns(*calls).records))["rows"]
    assert (row["cost_usd"], row["waste_usd"], row["hit_rate"]) == pytest.approx(
        (0.78, 0.345, 1 / 3)
    )


def test_undated_and_unpriced_calls_stay_in_the_table():
    undated = orchestrator_lines(spent(0), turns=0, is_dated=False)
    dated = Transcript().turns(spent(0, 6), spent(9, 1, model="unknown")).records
    assert costs(
        run_json("usage", logs_of(undated, dated), "--per", "block"), "period", "unpriced_requests"
    ) == [
        ("2026-11-02T00:00:00+00:00", 1, 6),
        (None, 0, 3),
    ]
    shown = run("usage", "logs").stdout
    assert "No date" in shown and "$9.00+" in shown


def test_a_call_with_several_tags_counts_once():
    tags = (["b", "a"], 3), (["a"], 6), ([], 12)
    logs = logs_of([gateway.payload(spent(n, n), request_tags=each) for each, n in tags])
    report = run_json("usage", logs, "--by", "tag")
    assert costs(report, "tag") == [(None, 12), ("a", 6), ("a,b", 3)]
    assert [(tag["name"], tag["cost_usd"]) for tag in report["tags"]] == [("a", 9), ("b", 3)]
    assert "do not sum to the bill" in run("usage", logs, "--by", "tag").stdout


@pytest.mark.parametrize("key", ["cost.center'", "Label:Cost.Center'"])
def test_a_label_is_a_key(key):
    cachelens.export("calls.parquet", sessions(spent(0)), labels={"cost.center'": "sales"})
    assert costs(run_json("usage", "calls.parquet", "--by", key), key) == [("sales", 3)]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--by", "modle"], "expected one of model, project"),
        (["--per", "year"], "expected one of day, week"),
        (["--csv", "--json"], "not both"),
    ],
)
def test_a_wrong_option_names_the_right_ones(options, words):
    result = run("usage", sessions(spent(0)), *options)
    assert result.exit_code == 2 and words in result.output


def test_a_block_lasts_five_hours_from_the_full_hour_whatever_is_selected():
    times = 21.5 * HOUR, 25.9 * HOUR, 26.1 * HOUR, 40.5 * HOUR
    logs = sessions(*map(spent, times))
    later = [("2026-11-03T02:00:00+00:00", 3), ("2026-11-03T16:00:00+00:00", 3)]
    report = run_json("usage", logs, "--per", "block")
    assert costs(report) == [("2026-11-02T21:00:00+00:00", 6), *later]
    assert report["open_blocks"] == []
    report = run_json("usage", logs, "--per", "block", "--since", "2026-11-03")
    assert costs(report) == [("2026-11-02T21:00:00+00:00", 3), *later]


def test_calls_with_no_time_are_in_no_block():
    usages = [Usage("", 0, input=9000 + n) for n in range(2)]
    logs = logs_of(
        [line for each in usages for line in orchestrator_lines(each, 1, is_dated=False)]
    )
    (row,) = run_json("usage", logs, "--per", "block")["rows"]
    assert (row["period"], row["input_tokens"]) == (None, 18_001)


def test_by_source_each_has_its_own_blocks():
    logs = logs_of(Transcript().turns(spent(0)).records, codex_rollout("c", [spent(2 * HOUR)]))
    rows = run_json("usage", logs, "--per", "block", "--by", "source")["rows"]
    assert [(row["period"][11:16], row["source"]) for row in rows] == [
        ("00:00", "claude-code"),
        ("02:00", "codex"),
    ]


def test_the_open_block_has_a_rate_and_a_projection(monkeypatch):
    logs = sessions(spent(0.5 * HOUR), spent(HOUR, 6))
    monkeypatch.setattr(time, "time", lambda: MONDAY + 2 * HOUR)
    (block,) = run_json("usage", logs, "--per", "block")["open_blocks"]
    assert (block["usd_per_hour"], block["projected_usd"]) == pytest.approx((6, 27))
    shown = run("usage", logs, "--per", "block", "--timezone", "UTC").stdout
    assert "has 3 h left: $9.00 so far, at $6.00 an hour" in shown and "$27.00 by 05:00" in shown


def test_log_text_stays_text_in_every_form():
    team = "=1+1 | [a](b) `\x1b[2J"
    logs = logs_of([gateway.payload(spent(0), team=team)])
    options = "usage", logs, "--by", "team", "--timezone", "UTC"
    header, row = csv.reader(io.StringIO(run(*options, "--csv").stdout))
    assert header[:3] == ["period", "team", "requests"]
    assert row[:3] == ["2026-11-02", "'=1+1 | [a](b) `\ufffd[2J", "1"]
    assert "| 2026-11-02 | `=1+1 ¦ [a](b) '\ufffd[2J` | 1 |" in run(*options, "--markdown").stdout
    assert "\x1b" not in run(*options).stdout
    assert "=1+1" not in run(*options, "--redact").stdout


def test_a_narrow_terminal_keeps_the_dollars_on_one_line(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    lines = run("usage", sessions(spent(0)), "--by", "model").stdout.splitlines()
    (row,) = (line for line in lines if "claude-sonnet-4-6" in line)
    assert "$3.00" in row and len(row) <= 80 and "1.0M" not in row
    assert "1.0M" in run("usage", "logs").stdout  # with no key, the tokens fit too


def test_it_says_which_of_its_calls_come_from_files_that_are_gone():
    days = [Usage(f"msg_01d{n}", n * DAY, input=1_000_000, output=0) for n in range(3)]
    logs = logs_of(*(Transcript(each.id).turns(each).records for each in days))
    command = "usage", logs, "--db", "ledger", "--timezone", "UTC"
    assert "gone" not in run(*command).output
    Path("logs/0.log").unlink(), Path("logs/1.log").unlink()
    for form in ([], ["--markdown"]):
        assert "adds 2 calls ($6.00) from 2 files now gone" in run(*command, *form).stdout
    assert run_json(*command, "--since", "2026-11-03")["gone_requests"] == 1
