"""An application's OpenTelemetry spans. Each call counts once."""

import json
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import analyze, billed, counts, logs_of, only_miss
from tools.simulated import gateway, sdk
from tools.simulated.provider import Usage, iso

CALL = Usage("msg_01a", 0, input=3000, read=2000, write=500, output=70)
COUNTS = (1, 3000, 2000, 500, 70)
ID, INPUT, OUTPUT = "gen_ai.response.id", "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"
TEXTS = [
    "Where is the parcel that I ordered on Monday?",
    "It left the depot this morning.",
    "Thanks.",
]


def one_by_one(spans, scope="simulated"):
    return [sdk.otlp_batch([each], scope) for each in spans]


def openinference(usage):
    return {
        "openinference.span.kind": "LLM",
        "llm.model_name": usage.model,
        "llm.token_count.prompt": usage.prompt,
        "llm.token_count.completion": usage.output,
        "llm.token_count.prompt_details.cache_read": usage.read,
        "llm.token_count.prompt_details.cache_write": usage.write,
    }


def test_the_three_spans_of_a_call_count_once_in_any_order():
    spans = [
        sdk.span("own", 0, sdk.genai(CALL), parent="wrap"),
        sdk.span("wrap", 0, openinference(CALL), parent="run"),
        sdk.agent_span("run", [CALL]),
    ]
    for order in permutations(spans):
        assert billed(logs_of(one_by_one(order))) == COUNTS
    assert billed(logs_of(*([each] for each in one_by_one(spans)))) == COUNTS


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.booleans(), st.booleans())
def test_calls_with_no_id_count_once_however_often_they_are_wrapped(depths, is_batched, has_sum):
    spans = []
    for number, depth in enumerate(depths):
        names = [*(f"{number}-{level}" for level in range(depth)), "chain"]
        spans += [
            sdk.span(names[n], number, openinference(CALL), names[n + 1]) for n in range(depth)
        ]
    if has_sum:  # that calls itself a model's span
        many = len(depths)
        whole = replace(
            CALL, input=3000 * many, read=2000 * many, write=500 * many, output=70 * many
        )
        spans.append(sdk.span("chain", 0, openinference(whole)))
    records = [sdk.otlp_batch(spans[::-1])] if is_batched else one_by_one(spans)
    assert billed(logs_of(records)) == tuple(len(depths) * each for each in COUNTS)


def test_a_call_inside_another_is_its_own():
    inner = replace(CALL, id="msg_01b", output=5)
    spans = sdk.span("in", 0, sdk.genai(inner), "out"), sdk.span("out", 0, sdk.genai(CALL))
    assert billed(logs_of(one_by_one(spans)))[0] == 2


def test_input_that_leaves_out_the_cached_tokens():
    def exclusive(usage, **more):
        return sdk.span(usage.id, usage.at, sdk.genai(usage) | {INPUT: usage.input} | more)

    totalled = exclusive(CALL, **{"gen_ai.usage.total_tokens": 5570})
    assert billed(logs_of(one_by_one([totalled]))) == COUNTS
    beside_the_sdks = exclusive(CALL), sdk.span("own", 0, sdk.genai(CALL), name="create")
    for order in permutations(beside_the_sdks):
        assert billed(logs_of(one_by_one(order))) == COUNTS
    telling = exclusive(Usage("msg_01b", 0, input=3, write=900, output=0))
    assert billed(logs_of(one_by_one([telling, exclusive(CALL)]))) == (2, 3003, 2000, 1400, 70)


def test_the_sdks_count_of_the_output_holds_against_openllmetrys():
    padded = sdk.span("wrap", 0, sdk.genai(CALL) | {OUTPUT: 71}, name="anthropic.chat")
    assert billed(logs_of(one_by_one([padded, sdk.span("own", 0, sdk.genai(CALL))]))) == COUNTS


def test_the_console_exporter_beside_litellms_spans():
    shown = {
        "name": "chat",
        "context": {"span_id": "0x1"},
        "start_time": iso(0),
        "attributes": sdk.genai(CALL),
    }
    litellms = gateway.otlp_batch([gateway.payload(Usage("b", 0, input=5, output=0))])
    report = analyze(logs_of([json.dumps(shown, indent=4), litellms]))
    assert (counts(report), report["ingest"]["formats"]) == (
        (2, 3005, 2000, 500, 70),
        {"otel-spans": 1},
    )


def chat(n, system):
    turns = [
        ("system", system),
        *zip(("user", "assistant", "user"), TEXTS[: 2 * n + 1], strict=False),
    ]
    return [{"role": role, "content": text} for role, text in turns]


def in_parts(messages):
    listed = [
        {"role": m["role"], "parts": [{"type": "text", "content": m["content"]}]} for m in messages
    ]
    return {"gen_ai.input.messages": json.dumps(listed)}


def numbered(prefix, infix=""):
    return lambda messages: {
        f"{prefix}.{n}.{infix}{name}": value
        for n, each in enumerate(messages)
        for name, value in each.items()
    }


def whole(messages):
    return {"input.value": json.dumps({"model": "gpt-4.1", "messages": messages})}


def conversation(content):
    for n in range(2):
        counted = {ID: f"c{n}", INPUT: 3000, OUTPUT: 9, "gen_ai.request.model": "gpt-4.1"}
        yield sdk.span(str(n), 9 * n, counted | content(chat(n, f"It is 09:0{n}.")))


@pytest.mark.parametrize(
    "content",
    [in_parts, numbered("gen_ai.prompt"), numbered("llm.input_messages", "message."), whole],
)
def test_content_in_each_convention_proves_a_change(content):
    miss = only_miss(analyze(logs_of(one_by_one(conversation(content), "pydantic-ai"))))
    assert (miss["cause"], miss["confidence"]) == ("system_changed", "proven")


def test_a_writer_that_may_not_log_cache_counts_shows_no_miss():
    report = analyze(logs_of(one_by_one(conversation(in_parts))))
    assert (
        not report["misses"] and "No cache counts in the spans of 2 calls" in report["warnings"][0]
    )


def test_a_failure_is_unbilled_and_a_call_with_no_usage_is_named():
    asked = {"gen_ai.operation.name": "chat"}
    spans = [
        sdk.span("own", 0, sdk.genai(CALL), "wrap"),
        sdk.span("wrap", 0, asked),
        sdk.span("failed", 0, asked) | {"status": {"code": 2}},
        sdk.span("streamed", 0, asked),
        sdk.span("bad", 0, sdk.genai(CALL) | {OUTPUT: "many"}),
    ]
    ingest = analyze(logs_of(one_by_one(spans)))["ingest"]
    assert (ingest["stored"], ingest["unbilled"]) == (1, 1)
    assert [each["line"] for each in ingest["rejections"]] == [4, 5]


NESTED = [sdk.span("outer", 0, openinference(CALL)), sdk.span("inner", 0, sdk.genai(CALL), "outer")]


@pytest.mark.parametrize(
    "download",
    [
        {"data": [sdk.jaeger_trace(NESTED)], "total": 0},
        {"result": sdk.otlp_batch(NESTED)},
        {"trace": sdk.otlp_batch(NESTED)},
        {"batches": sdk.otlp_batch(NESTED)["resourceSpans"]},
        {"batches": [{"resource": {}, "instrumentationLibrarySpans": [{"spans": NESTED}]}]},
    ],
)
def test_a_download_from_jaeger_or_tempo(download):
    assert billed(logs_of([download], [json.dumps(download, indent=2)])) == COUNTS


@pytest.mark.parametrize(
    "attributes",
    [
        {
            INPUT: 5500,
            OUTPUT: 70,
            "gen_ai.usage.input_cached_tokens": 2000,
            "gen_ai.usage.input_cache_creation": 500,
        },
        {
            "langfuse.observation.usage_details": json.dumps(
                {
                    "input": 3000,
                    "output": 70,
                    "total": 5570,
                    "input_cache_read": 2000,
                    "cache_creation_input_tokens": 500,
                }
            )
        },
        {
            INPUT: 3000,
            OUTPUT: 70,
            "ai.response.providerMetadata": json.dumps(
                {"anthropic": {"usage": sdk.message(CALL)["usage"]}}
            ),
        },
        {
            "ai.usage.inputTokens": 5500,
            "ai.usage.outputTokens": 30,
            "ai.usage.totalTokens": 5570,
            "ai.usage.cachedInputTokens": 2000,
            "ai.response.providerMetadata": '{"anthropic": {"cacheCreationInputTokens": 500}}',
        },
    ],
)
def test_the_names_of_langfuse_and_the_vercel_ai_sdk(attributes):
    span = sdk.span("a", 0, {"gen_ai.request.model": CALL.model} | attributes)
    report = analyze(logs_of([sdk.otlp_batch([span])]))
    assert (counts(report), report["warnings"]) == (COUNTS, [])


def test_the_counts_of_langfuse_do_not_overlap():
    buckets = {"input": 3000, "cache_read_input_tokens": 2000, "output": 30, "output_reasoning": 40}
    buckets |= {"input_cache_creation_5m": 100, "input_cache_creation_1h": 400}
    attributes = {
        "langfuse.observation.type": "generation",
        "langfuse.observation.model.name": CALL.model,
        "langfuse.observation.usage_details": json.dumps(buckets),
    }
    report = analyze(logs_of([sdk.otlp_batch([sdk.span("a", 0, attributes)])]))
    assert (counts(report), report["warnings"]) == (COUNTS, [])
    assert report["totals"]["cache_write_usd"] == pytest.approx((100 * 3.75 + 400 * 6) / 1e6)
