"""Claude Code's `stream-json`. Sonnet 4.6 costs $3, $0.30, $3.75 and $15; Haiku 4.5 $1 and $5."""

import json
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import analyze, billed, counts, logs_of
from tests.scenarios import SharedRun
from tools.simulated.clients import Transcript, headless_run, write_log
from tools.simulated.provider import Usage

RUN = SharedRun()
FIRST = [
    Usage("msg_01a", 0, input=2, write=8000, output=3000),
    Usage("msg_01b", 9, input=2, read=8000, write=1000, output=1000),
]
SECOND = [Usage("msg_01c", 60, input=2, read=9000, write=2000, output=500)]
SIDE = Usage("", 0, input=600, output=200, model="claude-haiku-4-5-20251001")
EVENTS = headless_run("s", FIRST, [SIDE])
FIRST_USD = (4 * 3 + 8000 * 0.3 + 9000 * 3.75 + 4000 * 15 + 600 + 200 * 5) / 1e6
SECOND_USD = (2 * 3 + 9000 * 0.3 + 2000 * 3.75 + 500 * 15) / 1e6


def asking_for(alias):
    result = json.loads(json.dumps(EVENTS[-1]).replace("claude-sonnet-4-6", alias))
    return [*EVENTS[:-1], result]


@pytest.mark.parametrize(
    "scenario",
    [
        RUN.add(EVENTS),
        RUN.add([json.dumps(EVENTS, indent=2)]),  # the GitHub Action's file
        RUN.add(EVENTS, EVENTS[-2:], EVENTS + EVENTS),
        RUN.add(EVENTS, Transcript("s").turns(*FIRST).records),
        RUN.add(asking_for("claude-sonnet-4-6[1m]")),
        RUN.add(asking_for("smart")),
        RUN.add(EVENTS[-1:]),  # --output-format json
    ],
)
def test_a_run_costs_what_its_result_states(scenario):
    assert counts(scenario.report)[1:] == (604, 8000, 9000, 4200)
    assert scenario.report["totals"]["cost_usd"] == approx(FIRST_USD)
    assert scenario.report["misses"] == []


@pytest.mark.parametrize(
    "scenario",
    [
        RUN.add(EVENTS + headless_run("s", SECOND, [*FIRST, SIDE])),
        RUN.add(headless_run("s", SECOND, [*FIRST, SIDE]), EVENTS),
        RUN.add(EVENTS, headless_run("s", SECOND)),
        RUN.add(EVENTS + headless_run("t", SECOND)),
        RUN.add(EVENTS, Transcript("s").turns(*FIRST, *SECOND).records),
    ],
)
def test_a_total_that_is_carried_over_counts_once(scenario):
    assert counts(scenario.report) == (4, 606, 17_000, 11_000, 4700)
    assert scenario.report["totals"]["cost_usd"] == approx(FIRST_USD + SECOND_USD)


def test_a_run_is_too_low_and_says_so_until_its_result_is_written():
    report = analyze(logs_of(EVENTS[:-1]), "--db", "ledger")
    assert [each[:30] for each in report["warnings"]] == ["Too low: the output of 2 calls"]
    report = analyze(logs_of(EVENTS), "--db", "ledger", "--project", "app")
    assert report["warnings"] == [] and report["totals"]["cost_usd"] == approx(FIRST_USD)


def test_the_requests_of_an_export_hold_their_further_passes():
    transcript = Transcript().turns(Usage("msg_01x", 0, input=10))
    steps = [{"type": "message", "input_tokens": 10, "output_tokens": 100}]
    steps += [{"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 7000}]
    transcript.records[-1]["message"]["usage"]["iterations"] = steps
    run = write_log(Path("run"), EVENTS)
    cachelens.export("all.parquet", logs_of(transcript.records), run)
    for paths in (["all.parquet"], ["all.parquet", run]):
        assert billed(*paths) == (4, 7614, 8000, 9000, 4300)


def test_a_first_call_with_no_time_stays_in_its_period():
    without_prompt = [EVENTS[0], *EVENTS[2:]]
    assert billed(logs_of(without_prompt), since="2026-11-01") == (3, 604, 8000, 9000, 4200)
