from dataclasses import replace

from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tools.simulated.gateway import payload
from tools.simulated.provider import Cache, Usage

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


def test_calls_are_threaded_by_session_in_order_of_time():
    late = Usage("b", 400, write=21_000)
    records = [payload(late, "s"), payload(replace(late, id="c")), payload(FIRST, "s")]
    assert causes(analyze(logs_of(records))) == {"b": "idle_ttl"}


def test_an_agent_and_its_subagents_under_one_session_are_not_compared():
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
    miss = only_miss(analyze(logs_of([payload(call, "s") for call in calls])))
    assert (miss["request_id"], miss["previous_request_id"]) == ("msg_01mainn3", "msg_01mainn2")


def test_a_call_that_had_not_answered_yet_is_no_predecessor():
    records = [payload(FIRST, "s"), payload(Usage("b", 0.5, write=23_000), "s")]
    assert analyze(logs_of(records))["misses"] == []


def test_another_deployment_is_a_likely_route_change():
    records = [payload(FIRST, "s"), payload(Usage("b", 9, write=21_000), "s", model_id="b")]
    miss = only_miss(analyze(logs_of(records)))
    assert (miss["cause"], miss["confidence"]) == ("route_change", "likely")


def test_older_versions_leave_writes_out_of_the_prompt_count():
    assert counts(analyze(logs_of([payload(FIRST, prompt_tokens=3)]))) == (1, 3, 0, 20_000, 100)


def test_the_write_tier_is_recovered_from_the_logged_cost():
    cost = (3 * 3 + 20_000 * 6 + 100 * 15) / 1e6
    first = payload(FIRST, "s", response_cost=cost)
    del first["metadata"]["usage_object"]["prompt_tokens_details"]
    assert analyze(logs_of([first]))["totals"]["cost_usd"] == approx(cost)
    report = analyze(logs_of([first, payload(Usage("b", 900, write=21_000), "s")]))
    assert causes(report) == {"b": "unexplained"}  # inside the hour
