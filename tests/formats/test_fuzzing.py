"""Mutates valid samples. A reader may reject a record, but not crash or lose count of one."""

import gzip
import json
import re
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.formats import known_formats
from cachelens.inputs.streams import RefusedFile
from cachelens.reading.detection import detect
from cachelens.reading.file_reading import FileReading
from tests.conftest import SAMPLES, run
from tests.formats import test_cursor
from tools.simulated.clients import write_log
from tools.simulated.provider import Cache
from tools.simulated.telemetry import ClaudeCode, Codex, GeminiCli


def telemetry(reporter, model):
    cache, sums = Cache(model, model, is_automatic="claude" not in model), []
    for number in range(12):
        usage = cache.call(400 * number, 9000 + 500 * number)
        if not isinstance(reporter, GeminiCli):
            reporter.prompt(usage.at)
        if isinstance(reporter, ClaudeCode) and not number % 3:
            reporter.result(usage.at, "Read", 9000)
            reporter.event("compaction", usage.at, trigger="auto", pre_tokens=9000, duration_ms=9)
            sums += reporter.span(usage), reporter.sums([usage], usage.at, usage.at + 9)
        reporter.call(usage)
    batches = reporter.one_by_one()
    return [json.dumps(each, separators=",:") for each in (*batches[:6], *sums, *batches[6:])]


FORMATS = known_formats()
MADE = {  # the forms that `sample_logs/` lacks
    "claude-code-events": telemetry(ClaudeCode("a"), "claude-sonnet-4-6"),
    "codex-events": telemetry(Codex("b"), "gpt-5.5"),
    "gemini-events": telemetry(GeminiCli("c"), "gemini-3.5-flash"),
    "cursor": [test_cursor.HEADER, *3 * test_cursor.ROWS],
}
NAMES = [
    f"claude-code/{min((SAMPLES / 'claude-code').iterdir()).name}",
    *("pi/session-0.jsonl", "codex/rollout-0.jsonl", "voice.log", "litellm/spend.csv"),
    *("litellm/spans.jsonl", "litellm/payloads-week-47.jsonl.gz"),
    *("sdk/classifier.jsonl.gz", "sdk/traces.jsonl"),
    *("gemini-cli/atlas/chats/session-1.jsonl", "copilot-cli/copilot-1/events.jsonl"),
    "cline/tasks/1793977200000/ui_messages.json",
    *MADE,
]
VALUE = re.compile(rb'(?<=[:=~])(?:"[^"]*"|[\w.-]+|\{[^{}]*\}|\[[^][]*\])|(?<=,)[\w.:-]+(?=,)')
ODD_VALUES = [
    *(b"null", b"true", b"-1", b"1e400", b"0.5", b"9" * 30, b"2147483648", b"99999999", b"0"),
    *(
        b'""',
        b'"\\ud800"',
        b'"\\u0000"',
        b'"NaN"',
        b"[]",
        b"{}",
        b"[null]",
        b'[{"type":[]}]',
        b"\xff",
    ),
]
MUTATIONS = st.lists(
    st.tuples(
        st.sampled_from(["value", "value", "value", "cut", "drop", "repeat"]),
        st.integers(0, 11),
        st.integers(0, 999),
        st.sampled_from(ODD_VALUES),
    ),
    min_size=1,
    max_size=6,
)


def mutated(name, mutations, stretch=0):
    """The first line, which may be a header, and a stretch of up to eleven more."""
    data = "\n".join(MADE[name]).encode() if name in MADE else (SAMPLES / name).read_bytes()
    first, *rest = (gzip.decompress(data) if name.endswith(".gz") else data).splitlines()
    lines = [first, *rest[11 * stretch :][:11]]
    for kind, number, place, odd in mutations:
        number %= len(lines)
        line = lines[number]
        if kind == "value" and (values := list(VALUE.finditer(line))):
            value = values[place % len(values)]
            lines[number] = line[: value.start()] + odd + line[value.end() :]
        elif kind == "cut":
            lines[number] = line[: len(line) * place // 1000]
        else:
            lines[number] = b"" if kind == "drop" else lines[place % len(lines)]
    return lines


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=120)
@given(MUTATIONS)
def test_every_line_is_accounted_for(name, mutations):
    lines, path = mutated(name, mutations), Path("log")
    path.write_bytes(b"\n".join([*lines, b""]))
    try:
        log_format, layout = detect(path, FORMATS)
    except RefusedFile:
        return
    reading = FileReading(path, log_format, layout)
    calls = [call for batch, _ in reading for call in batch]
    tally = reading.tally
    assert len(calls) + tally.repeats + tally.unbilled + tally.rejected <= tally.records
    assert tally.rejected == len(tally.rejections)
    if layout.name == "json-lines":
        assert tally.records >= sum(bool(line.strip()) for line in lines)
    if layout.name == "text":
        used = {call.line for call in calls} | {line for line, _ in tally.rejections}
        assert sum(b"usage: model=" in line for line in lines) <= len(used) + tally.repeats


# Each file has calls of its own, so that no sound copy stands in for a mutated one.
STRETCHES = list(product(NAMES, range(2)))


@settings(max_examples=8)
@given(st.tuples(*[MUTATIONS] * len(STRETCHES)))
def test_the_whole_flow_survives(mutation_lists):
    write_log(Path("logs/sound.log"), ["[s] usage: input=5"])
    for number, (name, stretch) in enumerate(STRETCHES):
        lines = mutated(name, mutation_lists[number], stretch)
        Path(f"logs/{number}").write_bytes(b"\n".join(lines))
    report = json.loads(run("analyze", "logs", "--json").stdout)
    assert report["ingest"]["ignored"] >= 0
    assert report["ingest"]["files"] + report["ingest"]["skipped_files"] == len(STRETCHES) + 1


DOCUMENTS = [
    *("opencode/export.json", "cline/sessions/cline-1/cline-1.messages.json"),
    "roo-code/tasks/roo-1/ui_messages.json",
]


@settings(max_examples=4)
@given(
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD_VALUES)), min_size=60, max_size=60)
)
def test_the_whole_flow_survives_documents(changes):
    write_log(Path("logs/sound.log"), ["[s] usage: input=5"])
    for number, (place, odd) in enumerate(changes):
        data = json.dumps(
            json.loads((SAMPLES / DOCUMENTS[number % 3]).read_bytes()), separators=",:"
        )
        values = list(VALUE.finditer(data.encode()))
        start, end = values[(place + number) % len(values)].span()
        Path(f"logs/{number}").write_bytes(data[:start].encode() + odd + data[end:].encode())
    assert json.loads(run("analyze", "logs", "--json").stdout)["ingest"]["ignored"] >= 0
