"""OpenTelemetry spans. A collector's file may hold both an application's and LiteLLM's."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.litellm import otel as litellm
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


class Spans(Format):
    """It is listed twice, so that a file is named after whoever wrote its first spans."""

    reader_class = SpanReader

    def __init__(self, is_litellms: bool) -> None:
        self._is_litellms = is_litellms

    def claims(self, fields: Fields) -> bool:
        is_console = all(name in fields for name in ("context", "attributes", "start_time"))
        if not (is_console or _is_batch(fields) or fields.keys() >= {"traceID", "spans"}):
            return False
        with suppress(msgspec.ValidationError):  # which `decode` will report
            spans = _spans(msgspec.json.encode(fields))
            return any(map(litellm.has_written, spans)) == self._is_litellms
        return not self._is_litellms

    def reads(self, other: Format) -> bool:
        return isinstance(other, Spans)

    def decode(self, record: bytes) -> list[Any]:
        spans = _children_first(_spans(record))
        return [event for span in spans for event in or_rejected(partial(_events, span))]

    def requests(self, record: bytes) -> list[Request]:
        found = (
            litellm.request(span) if litellm.has_written(span) else request_of(span)
            for span in _spans(record)
        )
        return [each for each in found if each]


def _is_batch(fields: Fields) -> bool:
    inner = (fields.get(name, b"") for name in ("batches", "trace", "result"))
    return "resourceSpans" in fields or any(_START_OF_BATCH.match(memoryview(e)) for e in inner)


def _spans(record: bytes) -> list[Span]:
    return list(spans_of(record)) or list(jaeger_spans(record))


def _events(span: Span) -> list[Any]:
    return [litellm.event(span) if litellm.has_written(span) else traced(span)]


def _children_first(spans: list[Span]) -> list[Span]:
    parents = {span.span_id: span.parent_id for span in spans if span.span_id}

    def depth(span: Span) -> int:
        parent_id, levels = span.parent_id, 0
        while parent_id in parents and levels < _MAX_NESTING:
            parent_id, levels = parents[parent_id], levels + 1
        return levels

    return sorted(spans, key=depth, reverse=True)
