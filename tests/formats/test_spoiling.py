"""Spoils each field of each sample in turn. Only one that the bill needs may cost a call."""

import base64
import gzip
import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cachelens.formats import known_formats
from cachelens.reading.detection import detect
from cachelens.reading.file_reading import FileReading
from tests.conftest import SAMPLES
from tests.formats.test_registry import FORMATS_BY_SAMPLE
from tools.simulated import gateway, sdk
from tools.simulated.clients import write_log
from tools.simulated.databases import opencode_2_export, opencode_2_reply
from tools.simulated.provider import Usage

ABSENT = object()
COUNTS = r"(?i:.*(?:usage|token|metrics)\w*)(?:\..*)?"
SPAN = r"resourceSpans.scopeSpans.spans.(?:(?:span|parentSpan)Id|startTimeUnixNano|attributes\..*)"
# What gives a call's counts, model, time or identity, or says what kind of record it is.
NEEDED = {
    "claude-code": r"type|timestamp|message.(?:id|model)",
    "codex": r"type|timestamp|payload.(?:type|model)",
    "pi": r"type|timestamp|message.(?:role|model|timestamp|responseId)",
    "gemini-cli": r"id|type|timestamp|model",
    "opencode": r"info.id|messages.info.(?:role|modelID|time.created)"
    r"|messages.(?:id|type|model.id|time.created)",
    "cline-tasks": r"ts|say|text|modelInfo.modelId",
    "cline-sessions": r"sessionId|agent|messages.(?:role|ts|id|modelInfo.id)",
    "copilot-cli": r"type|timestamp|id",
    "litellm-payloads": r"id|model|startTime|status|cache_hit",
    "litellm-spend": r"request_id|model|startTime|status|cache_hit",
    "litellm-spans": SPAN,
    "otel-spans": SPAN + r"|spans.(?:startTime|tags\..*)",
    "sdk-responses": r"ts|response.(?:id|type|model)",
    "har": r"startedDateTime|response.(?:status|content.(?:text|encoding))",
    "vcr-cassette": r"response.(?:body.string.*|status.code|headers.[Dd]ate)",
}
MAX_RECORDS = 12
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e30, 1e30)
    | st.text("ab1 ", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "type"]), inner)
    ),
    max_leaves=3,
)


def in_base64(data):
    return {"base64_string": base64.b64encode(data).decode()}


def records_of(path):
    text = (
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    ).decode()
    if path.suffix == ".yaml":
        return json.loads(json.dumps(yaml.safe_load(text)["interactions"], default=in_base64))
    if ".jsonl" in path.suffixes:
        return [json.loads(line) for line in text.splitlines()[:MAX_RECORDS]]
    whole = json.loads(text)
    return whole if type(whole) is list else whole["log"]["entries"] if "log" in whole else [whole]


def fields_of(value, path=()):
    if type(value) is list:
        return {field for each in value for field in fields_of(each, path)}
    members = value.items() if type(value) is dict else ()
    return {path} | {field for name, each in members for field in fields_of(each, (*path, name))}


def spoiled(value, path, odd):
    if type(value) is list:
        return [spoiled(each, path, odd) for each in value]
    if type(value) is not dict or path[0] not in value:
        return value
    inner = spoiled(value[path[0]], path[1:], odd) if path[1:] else odd
    return {name: each for name, each in (value | {path[0]: inner}).items() if each is not ABSENT}


def bill(records, log_format):
    path = Path("log")
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    reading = FileReading(path, log_format, LINES)
    calls = [call for batch, _ in reading for call in batch if call.kind != "limit_total"]
    billed = [
        (
            c.input_tokens,
            c.cache_read_tokens,
            c.cache_write_tokens,
            c.output_tokens,
            c.model,
            c.started_at is None,
        )
        for c in calls
    ]
    return billed, reading.tally.rejections


FORMATS = known_formats()
LINES = detect(SAMPLES / "pi/session-0.jsonl", FORMATS)[1]
JSON_SAMPLES = [
    pattern for pattern in FORMATS_BY_SAMPLE if pattern not in ("voice.log", "litellm/spend.csv")
]
CALL = Usage("msg_01a", 0, input=10, read=2000, write=500)
TOOL = {"name": "shell", "state": {"content": [{"text": "Done."}]}, "time": {"completed": 1}}
MADE = {  # the forms that `sample_logs/` lacks
    "opencode-2.jsonl": opencode_2_export(
        "ses_a", [opencode_2_reply(CALL, agent="build", content=[TOOL])]
    ),
    "jaeger.jsonl": sdk.jaeger_trace([sdk.span("a", 0, sdk.genai(CALL), "b")]),
    "spend.jsonl": gateway.spend_row(gateway.payload(CALL, "s", team="search")),
}


@pytest.mark.parametrize("pattern", [*JSON_SAMPLES, *MADE])
@settings(max_examples=3)
@given(VALUES)
@example(ABSENT)
@example(None)
@example("text")
@example(-0.5)
@example([1])
@example({"type": []})
def test_a_field_that_the_bill_does_not_need_may_be_anything(pattern, odd):
    sample = (
        write_log(Path(pattern), [MADE[pattern]]) if pattern in MADE else min(SAMPLES.glob(pattern))
    )
    records, log_format = records_of(sample), detect(sample, FORMATS)[0]
    sound, rejections = bill(records, log_format)
    fields = fields_of(records)
    rule = re.compile(f"{COUNTS}|{NEEDED[log_format.name]}")
    needed = {path for path in fields if rule.fullmatch(".".join(path))}
    spare = fields - {path[:depth] for path in needed for depth in range(len(path) + 1)}
    assert sound
    assert spare
    assert not rejections
    changed = {
        ".".join(path): found[1] or found[0][:2]
        for path in sorted(spare)
        if (found := bill(spoiled(records, path, odd), log_format)) != (sound, [])
    }
    assert not changed, str(changed)[:900]
