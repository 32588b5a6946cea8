from dataclasses import replace

from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tests.scenarios import SharedRun
from tools.simulated.gateway import payload
from tools.simulated.provider import Cache, Usage

RUN = SharedRun()
FIRST = Usage("a", 0, input=3, write=20_000)


def test_failures_and_the_gateways_own_cache_are_not_billed():
    report = analyze(
        logs_of(
            [
                payload(FIRST),
                payload(replace(FIRST, id="a_cache_hit1"), cache_hit=True),
                payload(replace(FIRST, id="b"), status="failure"),
            ]
        )
    )
    assert (counts(report), report["ingest"]["unbilled"]) == ((1, 3, 0, 20_000, 100), 2)


@RUN.scenario
def out_of_order():
    late = Usage("b", 400, write=21_000)
    records = [payload(late, "s"), payload(replace(late, id="c")), payload(FIRST, "s")]
    return [records]


def test_calls_are_threaded_by_session_in_order_of_time():
    assert causes(out_of_order.report) == {"b": "idle_ttl"}


@RUN.scenario
def with_subagents():
    main, first, second = Cache("main"), Cache("one"), Cache("two")
    calls = [
        main.call(0, 50_000),
        first.call(10, 12_000),
        first.call(20, 14_000),
        second.call(30, 9000),
        second.call(40, 11_000),
        main.call(50, 52_000),
        main.call(500, 53_000),
    ]
    return [[payload(call, "s") for call in calls]]


def test_an_agent_and_its_subagents_under_one_session_are_not_compared():
    miss = only_miss(with_subagents.report)
    assert (miss["request_id"], miss["previous_request_id"]) == ("msg_01mainn3", "msg_01mainn2")


@RUN.scenario
def overlapping():
    records = [payload(FIRST, "s"), payload(Usage("b", 0.5, write=23_000), "s")]
    return [records]


def test_a_call_that_had_not_answered_yet_is_no_predecessor():
    assert overlapping.report["misses"] == []


@RUN.scenario
def redeployed():
    records = [payload(FIRST, "s"), payload(Usage("b", 9, write=21_000), "s", model_id="b")]
    return [records]


def test_another_deployment_is_a_likely_route_change():
    miss = only_miss(redeployed.report)
    assert (miss["cause"], miss["confidence"]) == ("route_change", "likely")


OLDER_VERSION = RUN.add([payload(FIRST, prompt_tokens=3)])


def test_older_versions_leave_writes_out_of_the_prompt_count():
    assert counts(OLDER_VERSION.report) == (1, 3, 0, 20_000, 100)


PASSED_THROUGH = RUN.add([payload(Usage("a", 0, input=3, read=20_000, write=500), prompt_tokens=3)])


def test_a_prompt_count_that_the_provider_gave_leaves_out_reads_too():
    assert counts(PASSED_THROUGH.report) == (1, 3, 20_000, 500, 100)


LONG_WRITE_USD = (3 * 3 + 20_000 * 6 + 100 * 15) / 1e6


def without_a_tier(*later):
    first = payload(FIRST, "s", response_cost=LONG_WRITE_USD)
    first["cost_breakdown"] = {"cache_creation_cost": 20_000 * 6 / 1e6}
    del first["metadata"]["usage_object"]["prompt_tokens_details"]
    return RUN.add([first, *later])


ALONE, FOLLOWED = without_a_tier(), without_a_tier(payload(Usage("b", 900, write=21_000), "s"))


def test_the_write_tier_is_recovered_from_the_logged_cost_of_the_write():
    assert ALONE.report["totals"]["cost_usd"] == approx(LONG_WRITE_USD)
    assert causes(FOLLOWED.report) == {"b": "unexplained"}  # inside the hour
