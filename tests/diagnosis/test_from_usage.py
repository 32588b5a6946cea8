from dataclasses import replace

import pytest
from pytest import approx

from tests.conftest import analyze, logs_of, only_miss
from tests.scenarios import SharedRun
from tools.simulated.clients import PiSession, Transcript
from tools.simulated.provider import DAY, Usage

RUN = SharedRun()
FIRST = Usage("msg_01a", 0, write=20_000)
HAIKU, GPT = "claude-haiku-4-5", "gpt-4.1"


def second(at=30, **usage):
    return Usage("msg_01b", at, **usage)


def transcript(*usages):
    return Transcript().turns(*usages).records


PAIRS = [
    (FIRST, second(301, write=21_000), "idle_ttl"),
    (FIRST, second(300, write=21_000), "unexplained"),
    (FIRST, second(400, read=9000, write=12_000), "idle_ttl"),
    (FIRST, second(400, read=20_000, write=1000), None),
    (replace(FIRST, ttl=3600), second(3000, write=21_000), "unexplained"),
    (replace(FIRST, ttl=3600), second(3700, write=21_000), "idle_ttl"),
    (FIRST, second(400, write=21_000, model=HAIKU), "model_switch"),
    (FIRST, second(write=21_000, model="anthropic/claude-sonnet-4.6"), "unexplained"),
    (FIRST, replace(second(write=21_000), id="msg_vrtx_01b"), "route_change"),
    (FIRST, second(read=18_976, write=2000), "unexplained"),
    (FIRST, second(read=18_977, write=2000), None),
    (replace(FIRST, write=0, input=20_000), second(input=21_000), "cache_not_requested"),
    (replace(FIRST, input=5000), second(read=20_000, input=6000), "cache_not_requested"),
    (
        Usage("msg_01a", 0, input=3000, model=HAIKU),
        second(input=4095, model=HAIKU),
        "below_minimum",
    ),
    (
        Usage("msg_01a", 0, input=3000, model=HAIKU),
        second(write=4096, model=HAIKU),
        "threshold_crossing",
    ),
    (Usage("msg_01a", 0, input=3000, model=HAIKU), second(input=5000, model=HAIKU), None),
    (Usage("msg_01a", 0, input=9000, model="local"), second(input=9500, model="local"), None),
    (Usage("msg_01a", 0, input=9000, model=GPT), second(input=9500, model=GPT), "unexplained"),
    (
        Usage("msg_01a", 0, input=9000, model=GPT),
        second(400, input=9500, model=GPT),
        "idle_ttl",
    ),
]


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [(RUN.add(transcript(first, then)), cause) for first, then, cause in PAIRS],
)
def test_cause_from_usage_alone(scenario, cause):
    assert [miss["cause"] for miss in scenario.report["misses"]] == ([cause] if cause else [])


PARTLY_READ = RUN.add(transcript(FIRST, second(760, read=4000, input=2000, write=18_000)))


def test_a_miss_costs_the_rate_paid_less_the_read_rate():
    miss = only_miss(PARTLY_READ.report)
    mean_paid = (2000 * 3 + 18_000 * 3.75) / 20_000
    assert (miss["rebilled_tokens"], miss["evidence"]) == (16_000, "idle 12 min 40 s, TTL 5 min")
    assert miss["rebilled_usd"] == approx(16_000 * (mean_paid - 0.3) / 1e6)


@RUN.scenario
def read_only_between():
    usages = replace(FIRST, ttl=3600), second(read=20_000), Usage("msg_01c", 1200, write=21_000)
    return [PiSession().turns(*usages).records]


def test_a_call_that_writes_nothing_keeps_the_threads_ttl():
    assert only_miss(read_only_between.report)["cause"] == "unexplained"


def after_blocks(kinds):
    session = Transcript().turns(FIRST)
    session.records[-1]["message"]["content"] = [{"type": kind} for kind in kinds]
    return RUN.add(session.turns(second(write=25_000)).records)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (after_blocks(["text", "tool_use"] * 10), "lookback_overflow"),
        (after_blocks(["text", "tool_use"] * 9), "unexplained"),
        (after_blocks(["tool_use"] * 25), "unexplained"),  # a run of tool calls is one position
    ],
)
def test_over_twenty_new_positions_overflow_the_lookback(scenario, cause):
    assert only_miss(scenario.report)["cause"] == cause


def test_the_period_is_cut_after_the_diagnosis():
    report = analyze(logs_of(transcript(FIRST, second(DAY, write=21_000))), "--since", "2026-11-03")
    assert (report["totals"]["requests"], only_miss(report)["cause"]) == (1, "idle_ttl")


def test_shortfalls_under_the_floor_add_up_to_a_leak():
    stuck = [Usage(f"msg_01n{n}", 10 * n, read=20_000, write=300 * n) for n in range(1, 5)]
    report = analyze(logs_of(transcript(FIRST, *stuck)))
    (leak,) = report["leaks"]
    assert (report["misses"], leak["shortfall_tokens"]) == ([], 300 + 600 + 900)
    assert leak["cost_usd"] == approx(1800 * 3.45 / 1e6)
    assert len(analyze("logs", "--min-tokens", 500)["misses"]) == 2


def test_two_shortfalls_are_no_leak_though_they_pass_the_floor_together():
    stuck = [Usage(f"msg_01n{n}", 10 * n, read=20_000, write=600) for n in range(1, 4)]
    report = analyze(logs_of(transcript(FIRST, *stuck)))
    assert (report["misses"], report["leaks"]) == ([], [])


def test_gaps_are_banded_against_the_ttl():
    usages = FIRST, second(read=20_000), Usage("msg_01c", 630, write=20_000)
    gaps = analyze(logs_of(transcript(*usages)))["gaps"]
    assert (gaps["median_seconds"], gaps["ttl_seconds"]) == (315, [300])
    bands = {
        b["up_to_seconds"]: (b["past_ttl"], b["rebilled_usd"]) for b in gaps["bands"] if b["gaps"]
    }
    assert bands == {60: (0, 0), 900: (1, approx(0.069))}
