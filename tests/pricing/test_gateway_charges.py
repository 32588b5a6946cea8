"""What LiteLLM logs outside `usage`, in each of its forms. Amounts are millionths of a dollar."""

import json

import pytest
from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of, run_json
from tests.scenarios import SharedRun
from tools.simulated import gateway
from tools.simulated.clients import headless_run
from tools.simulated.provider import Usage

RUN = SharedRun(marks_ids=False)
GPT = 10_000 * 2.5 + 100 * 15
SEARCH = {"type": "web_search_call", "action": {"type": "search"}}
OPENED = {"type": "web_search_call", "action": {"type": "open_page"}}
CHARGES = {
    "flex": ({"breakdown": {"service_tier": "flex"}}, GPT / 2),
    "priority": ({"response": {"service_tier": "priority"}}, 2 * GPT),
    "downgraded": (
        {"breakdown": {"service_tier": "priority"}, "response": {"service_tier": "default"}},
        GPT,
    ),
    "residency": ({"breakdown": {"data_residency": "eu"}}, 1.1 * GPT),
    "host": ({"api_base": "https://eu.api.openai.com/v1"}, 1.1 * GPT),
    "global": ({"breakdown": {"vertex_location": "global"}, "model": "claude-sonnet-4-6"}, 31_500),
    "fee": ({"breakdown": {"tool_usage_cost": 0.025}}, GPT + 25_000),
    "searches": ({"response": {"output": [SEARCH, OPENED, SEARCH]}}, GPT + 20_000),
    "batch": ({"call_type": "aretrieve_batch", "prompt": 10**6}, (10**6 * 2.5 + 1500) / 2),
    "audio": ({"model": "gpt-audio", "audio": (4000, 60)}, 15_000 + 128_000 + 400 + 3840),
    "older audio": ({"model": "gpt-4o-audio-preview", "audio": (4000, 60)}, 175_000 + 400 + 4800),
}


def logged(name, prompt=10_000, model="gpt-5.4", breakdown=None, audio=None, **fields):
    record = gateway.payload(Usage(name, 0, input=prompt, model=model), **fields)
    if audio:
        usage = record["metadata"]["usage_object"]
        usage["prompt_tokens_details"]["audio_tokens"] = audio[0]
        usage["completion_tokens_details"] = {"audio_tokens": audio[1]}
    return record | {"cost_breakdown": breakdown}


def as_row(record):
    row = gateway.spend_row(record) | {name: record.get(name) for name in ("response", "api_base")}
    return row | {"metadata": row["metadata"] | {"cost_breakdown": record["cost_breakdown"]}}


FORMS = {"payload": dict, "row": as_row, "csv": lambda record: gateway.spend_csv([as_row(record)])}


@pytest.mark.parametrize(
    ("scenario", "cost"),
    [
        pytest.param(RUN.add([write(logged(name + form, **fields))]), cost, id=f"{name}-{form}")
        for name, (fields, cost) in CHARGES.items()
        for form, write in FORMS.items()
    ],
)
def test_charge(scenario, cost):
    assert scenario.report["totals"]["cost_usd"] == approx(cost / 1e6)


@RUN.scenario
def span_with_a_fee():
    batch = gateway.otlp_batch([logged("span")])
    (span,) = batch["resourceSpans"][0]["scopeSpans"][0]["spans"]
    span["attributes"].append({"key": "litellm.cost.tool_usage", "value": {"doubleValue": 0.01}})
    return [[batch]]


def test_a_span_has_its_fee():
    assert span_with_a_fee.report["totals"]["cost_usd"] == approx(GPT / 1e6 + 0.01)


@RUN.scenario
def payload_without_cache_counts():
    return [[logged("blind", response_cost=0.004, metadata={})]]


def test_a_payload_without_cache_counts_keeps_its_logged_cost():
    assert payload_without_cache_counts.report["totals"]["cost_usd"] == approx(0.004)


def no_number(name, cost=float("nan")):
    return logged(name, response_cost=cost)


@pytest.mark.parametrize(
    "scenario",
    [
        RUN.add([no_number("n1")]),
        RUN.add([no_number("n2", "NaN")]),
        RUN.add([no_number("n5", "n/a")]),
        RUN.add([json.dumps([as_row(no_number("n3", float("inf")))], indent=1)]),
        RUN.add([gateway.spend_csv([as_row(no_number("n4"))])]),
        RUN.add(["[", as_row(logged("alone")), "]"]),
    ],
)
def test_a_row_with_good_counts_is_kept(scenario):
    assert counts(scenario.report)[:2] == (1, 10_000) and not scenario.report["ingest"]["rejected"]


@RUN.scenario
def responses():
    rows = [as_row(logged(f"resp{n}", 3000 + n, session="r")) for n in range(2)]
    for number, row in enumerate(rows):
        row["startTime"] = row["completionStartTime"] = f"2026-11-02T10:00:{number}0"
        said = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
        request = {
            "instructions": f"It is 10:00:{number}0. Be brief.",
            "input": said if number else "Hi",
        }
        row["proxy_server_request"] = request
    return [rows]


def test_a_request_of_the_responses_api_is_compared():
    assert causes(responses.report) == {"resp1": "system_changed"}


def test_a_logged_cost_that_differs_is_named_once_with_both_figures():
    dearer = [logged(f"d{n}", response_cost=0.03) for n in range(4)]
    near = logged("near", response_cost=0.0135, breakdown={"service_tier": "flex"})
    run = headless_run("s", [Usage("msg_01a", 0, input=50_000, output=10_000)])
    run[-1]["modelUsage"]["claude-sonnet-4-6"]["costUSD"] = 0.33
    report = analyze(logs_of([*dearer, near], run))
    assert [each.partition(". If")[0] for each in report["warnings"]] == [
        "Prices differ for claude-sonnet-4-6: the log states $0.33 for 1 call, and this report "
        "counts $0.30",
        "Prices differ for gpt-5.4: the log states $0.12 for 4 calls, and this report counts $0.11",
    ]


def test_many_unpriced_models_give_few_warnings_and_a_rejection_is_in_plain_words():
    records = [logged(f"u{n}", model=f"own-{n}") for n in range(30)]
    warnings = run_json("analyze", logs_of([*records, logged("big", 10**9)]))["warnings"]
    assert len(warnings) == 2 and "27 calls to 27 more models" in warnings[0]
    assert warnings[1].endswith("`prompt_tokens` is over the limit of 100,000,000")
