"""OpenTelemetry. A collector's file may hold what applications, LiteLLM and agents report."""

import re
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import msgspec

from cachelens.formats import telemetry
from cachelens.formats.base import Format
from cachelens.formats.litellm import otel as litellm
from cachelens.formats.otel.batches import Export, decode_export
from cachelens.formats.otel.genai import traced
from cachelens.formats.otel.jaeger import jaeger_spans
from cachelens.formats.otel.reader import SpanReader
from cachelens.formats.otel.requests import request_of
from cachelens.formats.otel.spans import Span, spans_of
from cachelens.formats.sdk.calls import or_rejected
from cachelens.formats.wire.requests import Request
from cachelens.inputs.json_scan import Fields

_START_OF_BATCH = re.compile(
    rb'\[?\s*\{\s*"(?:resource|resourceSpans|scopeSpans|instrumentationLibrarySpans)"'
)
_MAX_NESTING = 32  # by which a batch is sorted
# Only agents' events and metrics are read. The last two are records of Gemini CLI's `outfile`.
_OF_AGENTS = (
    *({"resourceLogs"}, {"resourceMetrics"}),
    *({"resource", "instrumentationScope"}, {"resource", "scopeMetrics"}),
)

Writer = Literal["application", "litellm", "agent"]


class Otlp(Format):
    """It is listed three times, so that a file is named after whoever wrote its first batch."""

    reader_class = SpanReader

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def claims(self, fields: Fields) -> bool:
        if any(fields.keys() >= names for names in _OF_AGENTS):
            return self._writer == "agent"
        is_console = all(name in fields for name in ("context", "attributes", "start_time"))
        if not (is_console or _is_batch(fields) or fields.keys() >= {"traceID", "spans"}):
            return False
        with suppress(msgspec.ValidationError):  # which `decode` will report
            record = msgspec.json.encode(fields)
            return _writer_of(_spans(decode_export(record), record)) == self._writer
        return self._writer == "application"

    def reads(self, other: Format) -> bool:
        return isinstance(other, Otlp)

    def decode(self, record: bytes) -> list[Any]:
        export = decode_export(record)
        events: list[Any] = list(telemetry.reported(export))
        spans = [] if events else _spans(export, record)
        by_id = {span.span_id: span for span in spans if span.span_id}
        for span in _children_first(spans):
            events += or_rejected(partial(_events, span, by_id.get(span.parent_id or "")))
        return events

    def requests(self, record: bytes) -> list[Request]:
        found = (
            litellm.request(span) if litellm.has_written(span) else request_of(span)
            for span in _spans(decode_export(record), record)
        )
        return [each for each in found if each]


def _is_batch(fields: Fields) -> bool:
    inner = (fields.get(name, b"") for name in ("batches", "trace", "result"))
    return "resourceSpans" in fields or any(_START_OF_BATCH.match(memoryview(e)) for e in inner)


def _spans(export: Export, record: bytes) -> list[Span]:
    return list(spans_of(export)) or list(jaeger_spans(record))


def _writer_of(spans: list[Span]) -> Writer:
    if any(map(litellm.has_written, spans)):
        return "litellm"
    return "agent" if any(map(telemetry.agents_span, spans)) else "application"


def _events(span: Span, parent: Span | None) -> list[Any]:
    if event := telemetry.agents_span(span):
        return [telemetry.of_agent(event)]
    return [litellm.event(span) if litellm.has_written(span) else traced(span, parent)]


def _children_first(spans: list[Span]) -> list[Span]:
    parents = {span.span_id: span.parent_id for span in spans if span.span_id}

    def depth(span: Span) -> int:
        parent_id, levels = span.parent_id, 0
        while parent_id in parents and levels < _MAX_NESTING:
            parent_id, levels = parents[parent_id], levels + 1
        return levels

    return sorted(spans, key=depth, reverse=True)
