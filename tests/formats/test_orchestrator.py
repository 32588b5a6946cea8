import pytest
from pytest import approx

from tests.conftest import analyze, counts, logs_of, only_miss, run
from tests.scenarios import SharedRun
from tools.simulated.clients import orchestrator_lines
from tools.simulated.provider import Usage

HAIKU = ("--model", "claude-haiku-4-5")
RUN = SharedRun(model="claude-haiku-4-5")
# Published calls of a voice assistant on Claude Haiku 4.5: turns, estimate, input, write, read.
PUBLISHED = [
    ("stream2", 21, 4155, 4038, 0, 0),
    ("stream2", 22, 4316, 3, 4186, 0),
    ("stream2", 23, 4490, 3, 179, 4186),
    ("stream", 41, 4253, 4087, 0, 0),
    ("stream", 42, 4344, 3, 4167, 0),
    ("stream2", 30, 5816, 3, 259, 5409),
    ("stream2", 31, 6182, 3, 332, 5668),
    ("stream2", 24, 4734, 3, 4629, 0),
    ("stream2", 25, 4952, 3, 238, 4629),
]


def published_log():
    return logs_of(
        line
        for stream, turns, estimate, uncached, write, read in PUBLISHED
        for line in (
            f"[{stream}] context: turns={turns} sys_tok~82 hist_tok~{estimate} user_tok~0",
            f"[{stream}] usage: input={uncached} cache_write={write} cache_read={read}",
        )
    )


def log(*calls, **options):
    return [line for turns, usage in calls for line in orchestrator_lines(usage, turns, **options)]


def test_the_published_calls():
    report = analyze(published_log(), *HAIKU)
    assert report["totals"]["cost_usd"] == approx((8146 + 1.25 * 13_990 + 0.1 * 19_892) / 1e6)
    assert {
        miss["line"]: (miss["cause"], miss["rebilled_tokens"]) for miss in report["misses"]
    } == {
        4: ("threshold_crossing", 4038),
        10: ("threshold_crossing", 4087),
        16: ("history_cut", 4632),
    }
    assert report["thresholds"] == [
        {"model": HAIKU[1], "largest_uncached": 4087, "smallest_cached": 4170, "documented": 4096}
    ]
    assert [crossing["turn"] for crossing in report["crossings"]] == [22, 42]
    (cut,) = report["cuts"]
    assert (cut["calls_per_cut"], cut["usd_per_call"]) == (7, approx(0.00532605 / 7))
    assert report["estimates"]["wrongly_above_minimum"] == 2
    assert report["estimates"]["lowest_error"] == approx((4952 + 82) / (3 + 238 + 4629) - 1)


def test_with_no_model_costs_are_in_equivalents():
    report = analyze(published_log())
    assert report["totals"]["cost_usd"] is None
    assert report["totals"]["input_equivalents"] == approx(27_622.7)
    assert len(report["misses"]) == 3
    result = run("analyze", "logs")
    assert "27,623 eq." in result.stdout and "--model" in result.stderr


def after_31_turns(turns):
    calls = (31, Usage("a", 0, write=5000)), (turns, Usage("b", 9, write=5100))
    return RUN.add(log(*calls, stream=f"to{turns}"))


@pytest.mark.parametrize(
    ("scenario", "cause", "evidence"),
    [
        (after_31_turns(24), "history_cut", "7 exchanges dropped, 31 to 24"),
        (after_31_turns(31), "sliding_window", "stays at 31"),
        (after_31_turns(32), "unexplained", "read 0 of 5,000"),
        (after_31_turns(1), None, ""),
        (after_31_turns(35), None, ""),
    ],
)
def test_the_turn_count_tells_what_became_of_the_history(scenario, cause, evidence):
    report = scenario.report
    assert [miss["cause"] for miss in report["misses"]] == ([cause] if cause else [])
    assert all(evidence in miss["evidence"] for miss in report["misses"])


@RUN.scenario
def uncached_window():
    calls = [(6, Usage("a", 0, input=5000)), (6, Usage("b", 9, input=5010))]
    return [log(*calls, cache="off")]


def test_an_uncached_window_has_no_miss():
    assert uncached_window.report["misses"] == []


def test_a_thread_that_asked_and_never_got_caching_is_listed():
    report = analyze(logs_of(log((3, Usage("a", 0, input=700)), (4, Usage("b", 9, input=900)))))
    (thread,) = report["never_cached"]
    assert (thread["largest_prompt_tokens"], thread["minimum_tokens"]) == (900, 1024)


PREFIXES = [
    "2026-11-17T09:{}:00Z",
    "INFO app 2026/11/17 09:{}:00.5",
    "[17/Nov/2026:09:{}:00 +0000]",
    "\x1b[32m17.11.2026 09:{}:00\x1b[0m",
    "11/17/2026 9:{}:00 AM",
]


def prefixed(number, prefix):
    return RUN.add(
        line
        for turn, minute in ((2, 10), (3, 22))
        for start in [f"{prefix.format(minute)} [s{number}]"]
        for line in (
            f"{start} context: cache=ON turns={turn}",
            "memory usage: 80%",
            f"{start} USAGE: Cache_Write=5,000, cache_read=0, input=3 x=y",
        )
    )


@pytest.mark.parametrize("scenario", [prefixed(*each) for each in enumerate(PREFIXES)])
def test_a_timestamp_is_found_in_any_prefix(scenario):
    miss = only_miss(scenario.report)
    assert miss["evidence"] == "idle 12 min, TTL 5 min"
    assert miss["started_at"].startswith("2026-11-17T09:22:00")


def test_a_time_without_a_zone_is_in_the_reports_zone():
    logs = logs_of(log((2, Usage("a", 0, write=5000)), (3, Usage("b", 9, write=5100))))
    miss = only_miss(analyze(logs, "--timezone", "Asia/Tokyo"))
    assert miss["started_at"] == "2026-11-01T15:00:09Z"


BAD_LINES = [
    ("[s] usage: input=-5", "expected a count"),
    ("[s] usage: input=many", "expected a count"),
    ("[s] usage: input=999999999999", "expected a count"),
    ("[s] usage: input=3 cache_read=40 total_input=50", "not the sum"),
    ("01/02/2026 10:00:00 [s] usage: input=5", "day-first or month-first"),
]


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        (RUN.add([f"[s{number}] usage: input=7", line]), reason)
        for number, (line, reason) in enumerate(BAD_LINES)
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(scenario, reason):
    report = scenario.report
    (rejection,) = report["ingest"]["rejections"]
    assert (counts(report)[:2], rejection["line"]) == ((1, 7), 2)
    assert reason in rejection["reason"]
