"""OpenTelemetry spans. A collector's file may hold both an application's and LiteLLM's."""

from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.litellm import otel as litellm
from cachelens.formats.otel.genai import traced
from cachelens.formats.otel.reader import SpanReader
from cachelens.formats.otel.requests import request_of
from cachelens.formats.otel.spans import Span, spans_of
from cachelens.formats.sdk.calls import or_rejected
from cachelens.formats.wire.requests import Request
from cachelens.inputs.json_scan import Fields

_MAX_NESTING = 32  # by which a batch is sorted


class Spans(Format):
    """It is listed twice, so that a file is named after whoever wrote its first spans."""

    reader_class = SpanReader

    def __init__(self, is_litellms: bool) -> None:
        self._is_litellms = is_litellms

    def claims(self, fields: Fields) -> bool:
        is_console = all(name in fields for name in ("context", "attributes", "start_time"))
        if not (is_console or "resourceSpans" in fields):
            return False
        with suppress(msgspec.ValidationError):  # which `decode` will report
            spans = spans_of(msgspec.json.encode(fields))
            return any(map(litellm.has_written, spans)) == self._is_litellms
        return not self._is_litellms

    def reads(self, other: Format) -> bool:
        return isinstance(other, Spans)

    def decode(self, record: bytes) -> list[Any]:
        spans = _children_first(list(spans_of(record)))
        return [event for span in spans for event in or_rejected(partial(_events, span))]

    def requests(self, record: bytes) -> list[Request]:
        found = (
            litellm.request(span) if litellm.has_written(span) else request_of(span)
            for span in spans_of(record)
        )
        return [each for each in found if each]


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
