"""HAR files and cassettes."""

import base64
import gzip
import json
import zlib
from pathlib import Path

import brotli
import duckdb
import pytest
import yaml
from pytest import approx

from cachelens.inputs.streams import zstd
from tests.conftest import analyze, billed, counts, logs_of, only_miss, run
from tools.simulated import sdk
from tools.simulated.provider import Usage

CALL = Usage("msg_01a", 0, input=10, read=2000, write=500, output=70)
COUNTS = (1, 10, 2000, 500, 70)
SENT = sdk.request("Rules.", "Hello")
STREAM = sdk.server_sent(sdk.message_events(CALL))
TEXTS = [
    "Where is the parcel that I ordered on Monday?",
    "It left the depot this morning.",
    "Thanks.",
]
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "zstd": zstd.compress,
}


def cassette(*interactions):
    return [yaml.safe_dump({"interactions": list(interactions), "version": 1})]


def binary_entry(body, url=sdk.MESSAGES_URL):
    return sdk.har_entry(0, SENT, base64.b64encode(body).decode(), url, encoding="base64")


@pytest.mark.parametrize("encoding", PACKERS)
def test_a_streamed_reply_packed_or_unpacked_by_the_recorder(encoding):
    for body in (PACKERS[encoding](STREAM.encode()), STREAM):
        assert billed(logs_of(cassette(sdk.interaction(0, SENT, body, encoding)))) == COUNTS


@pytest.mark.parametrize("indent", [None, 2])
def test_a_har_file_among_other_traffic(indent):
    page = sdk.har_entry(0, {}, "<p>usage: model=x input=5</p>", "https://example.com/")
    failed = sdk.har_entry(0, SENT, "{}")
    failed["response"]["status"] = 529
    entries = [page, failed, binary_entry(gzip.compress(STREAM.encode()))]
    report = analyze(logs_of([sdk.har(entries, indent)]))
    assert (counts(report), report["ingest"]["unbilled"], report["warnings"]) == (COUNTS, 1, [])


def test_bedrocks_binary_streams_and_the_model_in_its_address():
    def framed(events):
        return b"".join(
            b"\0\0\1\x9f:event-type\7" + json.dumps(e).encode() + b"\xfe\1" for e in events
        )

    counted = {"inputTokens": 1000, "outputTokens": 0}
    wrapped = [
        {"bytes": base64.b64encode(json.dumps(e).encode()).decode()}
        for e in sdk.message_events(Usage("b", 0, input=1000, output=0))
    ]
    url = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-sonnet-4-6/"
    entries = [
        binary_entry(
            framed([{"role": "assistant"}, {"metrics": {"latencyMs": 1}, "usage": counted}]),
            f"{url}converse-stream",
        ),
        binary_entry(framed(wrapped), f"{url}invoke-with-response-stream"),
    ]
    for entry in entries:
        entry["request"]["postData"]["text"] = json.dumps({"messages": SENT["messages"]})
    assert analyze(logs_of([sdk.har(entries)]))["totals"]["cost_usd"] == approx(2000 * 3.3 / 1e6)


def test_a_reply_that_shows_no_usage_is_named_by_its_line():
    chunk = {"id": "c", "object": "chat.completion.chunk", "choices": []}
    entries = [
        sdk.har_entry(0, SENT, STREAM),
        sdk.har_entry(0, SENT, ""),
        sdk.har_entry(
            0, SENT, sdk.server_sent([chunk]), "https://api.openai.com/v1/chat/completions"
        ),
    ]
    text = sdk.har(entries)
    rejections = analyze(logs_of([text]))["ingest"]["rejections"]
    assert "no body" in rejections[0]["reason"] and "include_usage" in rejections[1]["reason"]
    assert all("startedDateTime" in text.split("\n")[each["line"]] for each in rejections)


def test_the_first_byte_of_a_reply_shows_a_race():
    def entry(n, at):
        usage = Usage(f"msg_01n{n}", at, input=5, write=2000)
        sent = sdk.request("Rules. " * 1200, f"Part {n}", marks="system")
        return sdk.har_entry(at, sent, json.dumps(sdk.message(usage)))

    misses = analyze(logs_of([sdk.har([entry(0, 0), entry(1, 0.5), entry(2, 2)])]))["misses"]
    found = {miss["request_id"]: miss["cause"] for miss in misses}
    assert found == {"msg_01n1": "concurrent_write", "msg_01n2": "provider_side"}


def test_no_key_and_no_text_is_stored_and_no_key_is_shown():
    calls = [
        (Usage(f"msg_01n{n}", 9 * n, write=5000), sdk.request(f"Canary {n}.", *TEXTS[: 2 * n + 1]))
        for n in range(2)
    ]
    url = f"{sdk.MESSAGES_URL}?key={sdk.KEY}"
    entries = [sdk.har_entry(u.at, sent, json.dumps(sdk.message(u)), url) for u, sent in calls]
    damaged = f"- request:\n    headers: [{sdk.KEY}\n"
    logs = logs_of([sdk.har(entries)], [sdk.cassette(calls).replace("version: 1", damaged)])
    assert only_miss(analyze(logs))["cause"] == "system_changed"
    shown = [
        run(*command, logs, "--db", "ledger").output
        for command in (
            ["analyze", "--html", "page"],
            ["explain", "msg_01n1"],
            ["export", "all.parquet"],
        )
    ]
    assert "damaged YAML" in shown[0] and "Canary 1" in shown[1]
    stored = Path("ledger").read_bytes() + str(duckdb.sql("FROM 'all.parquet'").fetchall()).encode()
    assert b"msg_01n1" in stored and b"Canary" not in stored
    assert sdk.KEY.encode() not in stored + "".join(shown).encode() + Path("page").read_bytes()


def test_yaml_runs_nothing_and_grows_no_further():
    sound = cassette(sdk.interaction(0, SENT, STREAM))[0].replace("version: 1\n", "")
    hostile = [
        "- !!python/object/apply:os.mkdir [made]",
        "- a: &a0 [x, x]",
        *(f"  b{n}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60)),
        "- " + "[" * 101 + "]" * 101,
        "- " + "[" * 50_000,
    ]
    bomb = sdk.interaction(0, SENT, brotli.compress(b"0" * 50_000_000, quality=4), "br")
    report = analyze(logs_of([sound, *hostile], cassette(bomb)))
    reasons = " ".join(each["reason"] for each in report["ingest"]["rejections"])
    assert counts(report) == COUNTS and not Path("made").exists()
    assert "limit of 100 levels" in reasons and "unpacks to over" in reasons


def test_other_recorders_cassettes():
    sent, url = json.dumps(SENT), sdk.MESSAGES_URL
    packed = base64.b64encode(STREAM.encode()).decode()
    rubys = {
        "request": {"method": "post", "uri": url, "body": {"encoding": "UTF-8", "string": sent}},
        "response": {"status": {"code": 200}, "body": {"base64_string": packed}},
        "recorded_at": "Mon, 02 Nov 2026 09:00:00 GMT",
    }
    gos = {
        "id": 0,
        "request": {"method": "POST", "url": url, "body": sent},
        "response": {"status": "200 OK", "code": 200, "body": STREAM},
    }
    indented = "".join(f"    {line}" for line in yaml.safe_dump([gos]).splitlines(keepends=True))
    for text in (
        "---\n" + yaml.safe_dump({"http_interactions": [rubys], "recorded_with": "VCR"}),
        f"---\nversion: 2\ninteractions:\n{indented}",
        json.dumps({"version": 1, "interactions": [sdk.interaction(0, SENT, STREAM)]}, indent=4),
        cassette(sdk.interaction(0, SENT, STREAM))[0].replace("\n", "\r\n"),
    ):
        assert billed(logs_of([text])) == COUNTS


def exchanged(url, body, **headers):
    found = sdk.interaction(0, {}, body if isinstance(body, str) else json.dumps(body))
    found["request"]["uri"] = url
    found["response"]["headers"] |= {
        name.replace("_", "-"): [each] for name, each in headers.items()
    }
    return found


def test_a_cassette_that_keeps_its_bodies_as_yaml():
    found = sdk.interaction(0, SENT, "")
    for side, body in (("request", SENT), ("response", sdk.message(CALL))):
        del found[side]["body"]
        found[side]["parsed_body"] = body
    assert billed(logs_of(cassette(found))) == COUNTS


BEDROCK = "https://bedrock-runtime.us-east-1.amazonaws.com/model/meta.llama3-70b-instruct-v1%3A0"
METRICS = {"inputTokenCount": 120, "outputTokenCount": 30, "invocationLatency": 900}
CHUNK = {"object": "chat.completion.chunk", "model": "llama-3.3-70b-versatile", "choices": []}
OF_GROQ = {"usage": {"prompt_tokens": 120, "completion_tokens": 30, "queue_time": 0.1}}
BILLED_UNITS = {"billed_units": {"input_tokens": 120, "output_tokens": 30}}
OF_GEMINI = {
    "modelVersion": "gemini-2.5-flash",
    "usageMetadata": {"promptTokenCount": 120, "candidatesTokenCount": 30},
}


@pytest.mark.parametrize(
    "found",
    [
        exchanged(
            f"{BEDROCK}/invoke",
            {"generation": "Tea."},
            x_amzn_bedrock_input_token_count="120",
            x_amzn_bedrock_output_token_count="30",
        ),
        exchanged(
            f"{BEDROCK}/invoke-with-response-stream",
            [{"amazon-bedrock-invocationMetrics": METRICS}],
        ),
        exchanged(
            "https://api.groq.com/openai/v1/chat/completions",
            [CHUNK | {"id": "chatcmpl-1"}, CHUNK | {"id": "stub", "x_groq": OF_GROQ}],
        ),
        exchanged("https://api.cohere.com/v2/chat", {"id": "c-1", "usage": BILLED_UNITS}),
        exchanged("https://api.cohere.com/v1/chat", {"meta": BILLED_UNITS}),
        exchanged(
            "https://generativelanguage.googleapis.com/v1beta/batches/b1",
            {"response": {"inlinedResponses": [{"response": OF_GEMINI}]}},
        ),
    ],
)
def test_the_counts_of_other_apis(found):
    assert counts(analyze(logs_of(cassette(found)))) == (1, 120, 0, 0, 30)


def test_a_usage_of_no_known_api_is_named():
    speech = exchanged("https://api.example.com/v1/transcribe", {"usage": {"seconds": 4}})
    report = analyze(logs_of(cassette(speech, sdk.interaction(0, SENT, STREAM))))
    assert [each["name"] for each in report["ingest"]["unknown_counts"]] == ["usage.seconds"]
