"""OTLP batches that are not lines of JSON. A batch's number stands in for its line.

A collector's file gives the length of each batch before it, and may pack each with Zstandard. An
object in its bucket is one batch of protobuf. Either is turned into OTLP JSON.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.inputs.layouts import Decoded, Layout, RecordFormat
from cachelens.inputs.streams import BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LARGE, Block, Stream, zstd

_LENGTH_BYTES = 4
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PROTOBUF = rb"\n[\x80-\xff]{0,4}[\x00-\x7f][\n\x12]"  # a resource, its length and its first field
_STARTS_AS_FRAMES = re.compile(
    rb'[\x00-\x07]...(?:%b|\{"resource|%b)' % (_PROTOBUF, re.escape(_ZSTD_MAGIC)), re.DOTALL
)
_STARTS_AS_BATCH = re.compile(_PROTOBUF)
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x12]")
_DAMAGED = "a damaged batch of OTLP"


class OtlpFrames(Layout):
    name = "otlp-frames"

    def blocks(self, stream: Stream) -> Iterator[Block]:
        data = bytearray()
        while length := stream.read(_LENGTH_BYTES):
            size_bytes = int.from_bytes(length)
            frame = stream.read(size_bytes) if size_bytes <= MAX_RECORD_BYTES else b""
            is_whole = len(length) + len(frame) == _LENGTH_BYTES + size_bytes
            if is_whole:
                data += length + frame
            if data and (len(data) >= BLOCK_BYTES or not is_whole):
                yield Block(bytes(data), len(data))
                data.clear()
            if not is_whole:  # nothing marks where the next one begins
                refusal = "a batch is cut off, or its length is damaged; nothing after it is read"
                yield Block(b"", len(length) + len(frame), is_final=True, refusal=refusal)
                return
        if data:
            yield Block(bytes(data), len(data))

    def frames(self, data: bytes) -> Iterator[bytes]:
        end = 0
        while end < len(data):
            start = end + _LENGTH_BYTES
            end = start + int.from_bytes(data[end:start])
            yield data[start:end]

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        for decoded.lines, frame in enumerate(self.frames(data), 1):
            try:
                batch = as_json(frame)
            except BadRecord as error:
                decoded.reject(decoded.lines, str(error))
                continue
            if not decoded.take(log_format, decoded.lines, batch):
                decoded.reject(decoded.lines, _DAMAGED)
        decoded.unread.clear()  # no other log can be joined to this one


class OtlpBatch(OtlpFrames):
    name = "otlp-batch"
    can_resume = False

    def blocks(self, stream: Stream) -> Iterator[Block]:
        data = stream.read(MAX_RECORD_BYTES + 1)
        is_too_large = len(data) > MAX_RECORD_BYTES
        yield Block(b"", len(data), refusal=TOO_LARGE) if is_too_large else Block(data, len(data))

    def frames(self, data: bytes) -> Iterator[bytes]:
        yield data


def otlp_layout(head: bytes) -> OtlpFrames | None:
    """Returns the layout that a file with these first bytes may have."""
    if _STARTS_AS_FRAMES.match(head):
        return OtlpFrames()
    return OtlpBatch() if _STARTS_AS_BATCH.match(head) and _CONTROL_BYTE.search(head) else None


def as_json(frame: bytes) -> bytes:
    if frame.startswith(_ZSTD_MAGIC):
        unpacker = zstd.ZstdDecompressor()
        try:
            frame = unpacker.decompress(frame, MAX_RECORD_BYTES)
        except zstd.ZstdError:
            raise BadRecord(_DAMAGED) from None
        if not unpacker.eof:
            raise BadRecord(_DAMAGED if unpacker.needs_input else TOO_LARGE)
    return frame if frame.startswith(b"{") else msgspec.json.encode(_table(_parsed(frame)))


def _parsed(frame: bytes) -> Any:
    """A batch does not say what it holds. Taken for another kind, its records lack their marks."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    kinds: list[tuple[Any, str, str, tuple[str, ...]]] = [
        (LogsData, "logs", "log_records", ("time_unix_nano", "observed_time_unix_nano")),
        (TracesData, "spans", "spans", ("start_time_unix_nano",)),
        (MetricsData, "metrics", "metrics", ("name",)),
    ]
    for shape, kind, list_name, marks in kinds:
        with suppress(DecodeError):
            batch = shape.FromString(frame)
            resources = getattr(batch, f"resource_{kind}")
            scopes = (scope for each in resources for scope in getattr(each, f"scope_{kind}"))
            first = next((record for each in scopes for record in getattr(each, list_name)), None)
            if first is None or any(getattr(first, mark) for mark in marks):
                return batch
    raise BadRecord(_DAMAGED)


def _table(message: Any) -> dict[str, Any]:
    """The library's own conversion takes ten times as long, and spells ids in another way."""
    table = {}
    for field, value in message.ListFields():
        if field.name == "attributes":
            value = [{"key": each.key, "value": _table(each.value)} for each in value]
        elif field.message_type:
            value = [*map(_table, value)] if field.is_repeated else _table(value)
        elif field.is_repeated:
            value = list(value)
        elif type(value) is bytes:
            value = value.hex()
        table[field.json_name] = value
    return table
