"""OTLP as a collector writes it to a file or a bucket. Protobuf's own library encodes the input."""

import gzip
import json
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from cachelens.inputs.streams import zstd
from tests.conftest import analyze, billed, counts, logs_of
from tools.simulated.provider import DAY, Usage
from tools.simulated.telemetry import ClaudeCode

KINDS = {"resourceLogs": LogsData, "resourceSpans": TracesData, "resourceMetrics": MetricsData}
BATCHES = [
    ClaudeCode("a").turns(Usage("msg_01a", 0, input=1, write=10_000)).batch(),
    ClaudeCode("b").span(Usage("msg_01b", 0, input=20, write=10_000)),
    ClaudeCode("c").sums([Usage("", DAY, input=300, read=10_000)], DAY, DAY + 60),
]
BILLED = 3, 321, 10_000, 20_000, 300


def protobuf(batch):
    return ParseDict(batch, KINDS[next(iter(batch))]()).SerializeToString()


def framed(frames):
    return b"".join(len(each).to_bytes(4) + each for each in frames)


def saved(data, name="otel"):
    Path("logs").mkdir(exist_ok=True)
    Path("logs", name).write_bytes(data)
    return "logs"


@pytest.mark.parametrize(
    "encode",
    [
        protobuf,
        lambda batch: zstd.compress(protobuf(batch)),
        lambda batch: zstd.compress(json.dumps(batch).encode()),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_collectors_file(encode, pack):
    assert billed(saved(pack(framed(map(encode, BATCHES))))) == BILLED


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_buckets_objects_hold_one_batch_each(pack):
    for number, batch in enumerate(BATCHES):
        saved(pack(protobuf(batch)), f"{number}.binpb")
    assert billed("logs") == BILLED


def test_a_batch_that_is_still_being_written_is_read_when_it_is_whole():
    data = framed(map(protobuf, BATCHES))
    report = analyze(saved(data[:-9]), "--db", "ledger")
    assert counts(report)[:2] == (2, 21)
    assert [each["line"] for each in report["ingest"]["rejections"]] == [3]
    report = analyze(saved(data), "--db", "ledger")
    assert (counts(report), report["ingest"]["rejected"]) == (BILLED, 0)


@pytest.mark.parametrize(
    "damaged",
    [b"\xff" * 40, zstd.compress(b"\n" * 40)[:-3], zstd.compress(b" " * (129 << 20)), b"{]"],
    ids=["no protobuf", "cut off", "too large", "no JSON"],
)
def test_a_damaged_batch_costs_only_itself(damaged):
    first, *rest = map(protobuf, BATCHES)
    report = analyze(saved(framed([first, damaged, *rest])))
    assert counts(report) == BILLED
    assert [each["line"] for each in report["ingest"]["rejections"]] == [2]


def test_a_text_log_that_begins_as_protobuf_would_is_text():
    assert billed(logs_of(["", "", "", "\x01", *BATCHES])) == BILLED
