"""Records that hold a provider's response. The shapes follow each provider's SDK types."""

import json
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import analyze, billed, causes, counts, logs_of, only_miss, run
from tools.simulated import gateway, sdk
from tools.simulated.clients import orchestrator_lines
from tools.simulated.provider import MONDAY, Usage, iso

CALL = Usage("msg_01a", 0, input=10, read=2000, write=500, output=70)
CLAUDE_USD = (10 * 3 + 2000 * 0.3 + 500 * 3.75 + 70 * 15) / 1e6
GPT = Usage("chatcmpl-a", 0, input=510, read=2000, output=70, model="gpt-4.1")
GPT_USD = (510 * 2 + 2000 * 0.5 + 70 * 8) / 1e6
GEMINI_USD = (510 * 0.3 + 2000 * 0.03 + 70 * 2.5) / 1e6
REGIONAL_ID = "us.anthropic.claude-sonnet-4-6"
TEXTS = [
    "Where is the parcel that I ordered on Monday?",
    "It left the depot this morning.",
    "Thanks.",
]


def response(usage, **fields):
    """Of the Responses API."""
    counted = {
        "input_tokens": usage.prompt,
        "input_tokens_details": {"cached_tokens": usage.read},
        "output_tokens": usage.output,
    }
    return {"id": usage.id, "object": "response", "model": usage.model, "usage": counted} | fields


def gemini(prompt=2510, read=2000, **fields):
    usage = {
        "promptTokenCount": prompt,
        "candidatesTokenCount": 30,
        "thoughtsTokenCount": 40,
    } | ({"cachedContentTokenCount": read} if read else {})
    candidates = [{"finishReason": "STOP"}]
    return {
        "candidates": candidates,
        "usageMetadata": usage,
        "modelVersion": "gemini-2.5-flash",
    } | fields


def converse(usage, **extra):
    counted = {
        "inputTokens": usage.input,
        "outputTokens": usage.output,
        "cacheReadInputTokens": usage.read,
        "cacheWriteInputTokens": usage.write,
    }
    return {"output": {}, "stopReason": "end_turn", "usage": counted | extra}


def invocation(body):
    counted = {
        "inputTokenCount": 10,
        "cacheReadInputTokenCount": 2000,
        "cacheWriteInputTokenCount": 500,
    }
    return {
        "schemaType": "ModelInvocationLog",
        "timestamp": iso(0),
        "requestId": "r",
        "modelId": f"arn:aws:bedrock:us-east-1:1:inference-profile/{REGIONAL_ID}",
        "input": counted,
        "output": {"outputTokenCount": 70} | ({"outputBodyJson": body} if body else {}),
    }


SNAKE_GEMINI = {
    "response_id": "g",
    "model_version": "gemini-2.5-flash",
    "usage_metadata": {
        "prompt_token_count": 2500,
        "tool_use_prompt_token_count": 10,
        "cached_content_token_count": 2000,
        "candidates_token_count": 70,
        "thoughts_token_count": None,
    },
}
CHUNKS = [
    {
        "id": "c",
        "object": "chat.completion.chunk",
        "model": "gpt-4.1",
        "choices": [],
        "usage": usage,
    }
    for usage in (None, sdk.completion(GPT)["usage"])
]
HOUR_WRITE = converse(CALL, cacheDetails=[{"ttl": "1h", "inputTokens": 500}])
SHAPES = {
    "bare": (sdk.message(CALL), CLAUDE_USD),
    "nested": ({"a": {"b": {"antwort": sdk.message(CALL)}}}, CLAUDE_USD),
    "in a string": ({"msg": json.dumps({"out": json.dumps(sdk.message(CALL))})}, CLAUDE_USD),
    "in a list": ({"calls": [{"got": sdk.message(CALL)}]}, CLAUDE_USD),
    "events": ({"stream": sdk.message_events(CALL)}, CLAUDE_USD),
    "server-sent": ({"body": sdk.server_sent(sdk.message_events(CALL))}, CLAUDE_USD),
    "usage alone": ({"model": CALL.model, "usage": sdk.message(CALL)["usage"], "n": 1}, CLAUDE_USD),
    "usage beside": (sdk.message(CALL, type=None, id=None, reply=sdk.message(CALL)), CLAUDE_USD),
    "chat": ({"r": sdk.completion(GPT)}, GPT_USD),
    "chunks": ({"r": CHUNKS}, GPT_USD),
    "responses": ({"r": response(GPT)}, GPT_USD),
    "gemini": ({"r": gemini()}, GEMINI_USD),
    "gemini's sdk": ({"r": SNAKE_GEMINI}, GEMINI_USD),
    "gemini's stream": ({"r": [gemini(candidates=[], read=0), gemini(responseId="g")]}, GEMINI_USD),
    "converse": ({"model_id": REGIONAL_ID, "r": converse(CALL)}, 1.1 * CLAUDE_USD),
    "converse, 1 h": ({"model": CALL.model, "r": HOUR_WRITE}, CLAUDE_USD + 500 * 2.25 / 1e6),
    "invocation": (invocation(converse(Usage("", 0, input=10, output=70))), 1.1 * CLAUDE_USD),
    "invocation, streamed": (invocation(sdk.message_events(CALL)), 1.1 * CLAUDE_USD),
    "invocation, no body": (invocation(None), 1.1 * CLAUDE_USD),
    "anthropic's batch": (
        {"custom_id": "1", "result": {"type": "succeeded", "message": sdk.message(CALL)}},
        CLAUDE_USD / 2,
    ),
    "openai's batch": (
        {"id": "batch_req_1", "custom_id": "1", "response": {"body": sdk.completion(GPT)}},
        GPT_USD / 2,
    ),
    "gemini's batch": ({"key": "1", "response": gemini()}, GEMINI_USD / 2),
}


@pytest.mark.parametrize(("record", "cost_usd"), SHAPES.values(), ids=SHAPES)
def test_a_response_is_found_by_its_shape(record, cost_usd):
    with cachelens.load(logs_of([record])) as logs:
        (call,) = logs.requests().to_dicts()
    names = "prompt_tokens", "cache_read_tokens", "output_tokens", "cost_usd"
    assert [call[name] for name in names] == approx([2510, 2000, 70, cost_usd])


def test_a_response_in_a_history_is_no_call_and_a_list_of_calls_is_no_stream():
    sent = sdk.request("Rules.", "Hello") | {
        "messages": [sdk.message(Usage("msg_01old", 0, input=9))]
    }
    listed = {"results": [gemini(responseId="a"), gemini(responseId="b")]}
    assert billed(logs_of([sdk.line(CALL, sent)], [listed]))[0] == 3


def test_a_table_of_calls_by_name_pairs_each_with_its_own_request_and_time():
    turns = list(gemini_turns(("ab", "ab"), ("At 09:00.", "At 09:01.")))
    logs = logs_of([{"chat_id": "c", "by_name": dict(zip("xy", turns, strict=True))}])
    miss = only_miss(analyze(logs))
    assert (miss["cause"], miss["started_at"]) == ("system_changed", "2026-11-02T00:00:20Z")
    assert "+ At 09:01." in run("explain", miss["request_id"], logs).stdout


def test_calls_with_no_id_count_once_in_any_copy_and_an_applications_id_is_not_theirs():
    undated = [{"id": "user-1", "model": "gpt-4.1", "usage": sdk.completion(GPT)["usage"]}] * 2
    dated = [{"ts": iso(at), "r": gemini()} for at in (0, 5)]
    assert billed(logs_of(undated, undated, dated, [json.dumps(dated, indent=2)]))[0] == 4


def test_a_call_counts_once_beside_its_gateways_log_and_its_applications():
    renamed = gateway.payload(CALL) | {"id": "chatcmpl-of-the-gateway"}
    own = [{"ts": iso(0), "r": sdk.message(CALL)}]
    assert billed(logs_of(own, orchestrator_lines(CALL, 0)))[0] == 1
    assert billed(logs_of(own, orchestrator_lines(CALL, 0), [renamed]))[0] == 1


def paused(place):
    calls = Usage("msg_01a", 0, write=5000), Usage("msg_01b", 900, write=5000)
    return logs_of([{"out": sdk.message(each)} | place(each.at) for each in calls])


@pytest.mark.parametrize(
    ("place", "timestamp", "session"),
    [
        (
            lambda at: {"@timestamp": iso(at), "threadId": 7, "thread": "main"},
            "@timestamp",
            "threadId",
        ),
        (
            lambda at: {"time": 1.5, "Created_At": (MONDAY + at) * 1000, "meta": {"chat-id": "c"}},
            "Created_At",
            "meta.chat-id",
        ),
        (
            lambda at: {"user": {"ts": iso(0)}, "extra": {"at": iso(at)}, "session": {"id": "s"}},
            "extra.at",
            "session.id",
        ),
    ],
)
def test_the_time_and_the_conversation_are_found_and_named(place, timestamp, session):
    report = analyze(paused(place))
    assert only_miss(report)["evidence"] == "idle 15 min, TTL 5 min"
    fields = {"response": "out", "request": None, "timestamp": timestamp, "session": session}
    assert report["ingest"]["fields"] == [{"files": 1, **fields}]
    assert f"time from `{timestamp}`" in " ".join(run("analyze", "logs").stdout.split())


def test_a_definition_overrules_the_usual_names():
    logs = paused(lambda at: {"ts": iso(0), "zeit": iso(at), "session_id": at, "fall": "f"})
    assert not analyze(logs, "--db", "ledger")["misses"]
    Path("own.toml").write_text(
        'name = "bot"\ntype = "json"\n[fields]\ntimestamp = "zeit"\nsession = "fall"'
    )
    report = analyze(logs, "--format", "own.toml", "--db", "ledger")
    assert (causes(report), report["ingest"]["fields"][0]["timestamp"]) == (
        {"msg_01b": "idle_ttl"},
        "zeit",
    )


def test_a_definition_chooses_among_responses():
    Path("own.toml").write_text('name = "bot"\ntype = "json"\n[fields]\nresponse = "new"')
    logs = logs_of([{"old": sdk.completion(GPT), "new": sdk.message(CALL)}])
    assert billed(logs, formats=["own.toml"]) == (1, 10, 2000, 500, 70)


def test_a_bad_response_is_named_and_the_rest_is_read():
    bad = sdk.message(Usage("msg_01b", 0, input=-1)), sdk.completion(GPT) | {"usage": None}
    report = analyze(logs_of([sdk.message(CALL), *bad, '{"cut": {"usage": {"inp']))
    assert counts(report)[0] == 1
    assert [each["line"] for each in report["ingest"]["rejections"]] == [2, 3, 4]


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("print.log", "Usage(input_tokens=1200, output_tokens=7)", True),
        ("sums.csv", "day,prompt_tokens,cost\n1,1200,3", True),
        ("own.jsonl", '{"input_tokens": 1200}', True),
        ("notes.md", "We saw input_tokens=1200.", False),
        ("sums.json", '{"totals": {"input_tokens": 1200}}', False),
    ],
)
def test_a_file_with_usage_that_cannot_be_read_is_named(name, text, is_named):
    logs = logs_of([sdk.message(CALL)])
    Path(logs, name).write_text(text)
    warnings = " ".join(analyze(logs)["warnings"])
    assert (f"{name}: it holds token counts" in warnings) == is_named


def exchange(n, sent, reply):
    return {"ts": iso(20 * n), "sent": sent, "got": reply}


def bedrock_turns(tools, systems):
    point = {"cachePoint": {"type": "default"}}
    for n in range(2):
        messages = [
            {"role": ("user", "assistant")[i % 2], "content": [{"text": text}]}
            for i, text in enumerate(TEXTS[: 2 * n + 1])
        ]
        messages[-1]["content"].append(point)
        specs = [{"toolSpec": {"name": name}} for name in tools[n]]
        sent = {
            "modelId": REGIONAL_ID,
            "system": [{"text": systems[n]}, point],
            "messages": messages,
            "toolConfig": {"tools": [*specs, point]},
        }
        yield exchange(n, sent, converse(Usage("", 0, write=3000 + n)))


def gemini_turns(tools, systems, through_sdk=False):
    for n in range(2):
        contents = [
            {"role": ("user", "model")[i % 2], "parts": [{"text": text}]}
            for i, text in enumerate(TEXTS[: 2 * n + 1])
        ]
        declared = [{"functionDeclarations": [{"name": name} for name in tools[n]]}]
        sent = {
            "contents": contents,
            "systemInstruction": {"parts": [{"text": systems[n]}]},
            "tools": declared,
        }
        if through_sdk:
            config = {"system_instruction": systems[n], "tools": declared}
            sent = {"contents": contents if n else TEXTS[0], "config": config}
        yield exchange(n, sent, gemini(3000 + n, read=0))


def chained_turns(tools, systems):
    for n in range(2):
        opening = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
        sent = {
            "model": "gpt-4.1",
            "instructions": systems[n],
            "tools": [{"name": name} for name in tools[n]],
        }
        sent |= {"input": "More", "previous_response_id": "resp_0"} if n else {"input": opening}
        yield exchange(n, sent, response(Usage(f"resp_{n}", 0, input=3000 + n, model="gpt-4.1")))


@pytest.mark.parametrize(
    "turns", [bedrock_turns, gemini_turns, lambda *a: gemini_turns(*a, True), chained_turns]
)
@pytest.mark.parametrize(
    ("tools", "systems", "evidence"),
    [
        (("ab", "ab"), ("Rules.", "Rules."), "the same prefix, on the same route, 20 s later"),
        (("ab", "ba"), ("Rules.", "Rules."), "tools reordered: `b` moved from position 2 to 1"),
        (
            ("ab", "ab"),
            ("At 09:00.", "At 09:01."),
            "changes at character 4, in what looks like a timestamp",
        ),
    ],
)
def test_each_apis_requests_are_compared(turns, tools, systems, evidence):
    assert only_miss(analyze(logs_of(turns(tools, systems))))["evidence"].endswith(evidence)


def test_one_question_to_two_models_is_no_switch():
    same = ("ab", "ab"), ("At 09:00.", "At 09:01.")
    records = [*gemini_turns(*same), *bedrock_turns(*same)]
    assert list(causes(analyze(logs_of(records))).values()) == ["system_changed"] * 2


def test_a_chain_of_responses_is_one_conversation():
    calls = [Usage(f"resp_{n}", 0, input=3000, model="gpt-4.1") for n in range(3)]
    records = [
        response(each, previous_response_id=(n and f"resp_{n - 1}") or None)
        for n, each in enumerate(calls)
    ]
    with cachelens.load(logs_of(records)) as logs:
        assert logs.sessions()["requests"].to_list() == [3]


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("tools_changed", "tools_changed"),
        ("verbosity_changed", "params_changed"),
        ("context_compacted", "compaction"),
    ],
)
def test_openais_verdict_is_reported(reason, cause):
    first, second = (Usage(f"resp_{n}", 0, input=3000, model="gpt-4.1") for n in range(2))
    verdict = {"type": "cache_miss", "reason": reason, "cache_missed_tokens": 7}
    judged = response(
        second,
        prompt_cache_diagnostics=verdict,
        prompt_cache_options={"comparison_response_id": "resp_0"},
    )
    miss = only_miss(analyze(logs_of([response(first), judged])))
    assert (miss["cause"], miss["confidence"], miss["rebilled_tokens"]) == (cause, "reported", 3000)


def test_anthropics_verdict_is_reported_also_through_a_gateway():
    first, second = Usage("msg_01a", 0, write=5000), Usage("msg_01b", 9, write=5000)
    verdict = {"diagnostics": {"cache_miss_reason": {"type": "system_changed"}}}
    own = [
        {"chat_id": "c", "r": each} for each in (sdk.message(first), sdk.message(second, **verdict))
    ]
    for records in (
        own,
        [gateway.payload(first, "c"), gateway.payload(second, "c", response=verdict)],
    ):
        miss = only_miss(analyze(logs_of(records)))
        assert (miss["cause"], miss["confidence"]) == ("system_changed", "reported")


def test_some_of_a_requests_arguments_prove_nothing_of_the_rest():
    records = [
        {"ts": iso(9 * n), "messages": sdk.request("", *TEXTS[: 2 * n + 1], marks="")["messages"]}
        | {"response": sdk.message(Usage(f"msg_01n{n}", 0, write=5000))}
        for n in range(2)
    ]
    miss = only_miss(analyze(logs_of(records)))
    assert miss["cause"] == "unexplained" and "only some of the request" in miss["evidence"]
