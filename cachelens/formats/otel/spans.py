"""OpenTelemetry spans, from OTLP JSON and from the console exporter, in one shape."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from cachelens.core.timestamps import epoch_seconds


class Span(NamedTuple):
    span_id: str | None
    parent_id: str | None
    started_at: float | None
    ended_at: float | None
    is_failure: bool
    attributes: dict[str, Any]

    def text(self, *names: str) -> str | None:
        """The first of these attributes that it has."""
        return next((str(self.attributes[n]) for n in names if self.attributes.get(n)), None)


class Attribute(Struct, gc=False):
    key: str
    value: dict[str, Any] | None = None


class OtlpSpan(Struct, gc=False, rename="camel"):
    span_id: str | None = None
    parent_span_id: str | None = None
    start_time_unix_nano: float | None = None
    end_time_unix_nano: float | None = None
    status: dict[str, Any] = field(default_factory=dict)
    attributes: list[Attribute] = field(default_factory=list)


class Scope(Struct, gc=False):
    spans: list[OtlpSpan] = field(default_factory=list)


class Resource(Struct, gc=False, rename="camel"):
    scope_spans: list[Scope] = field(default_factory=list)


class Export(Struct, gc=False):
    """An OTLP batch, or one span from the console."""

    resources: list[Resource] = field(default_factory=list, name="resourceSpans")
    context: dict[str, Any] = field(default_factory=dict)
    parent_id: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    status: dict[str, Any] = field(default_factory=dict)
    attributes: dict[str, Any] | None = None


_decode = msgspec.json.Decoder(Export, strict=False).decode


def spans_of(record: bytes) -> Iterator[Span]:
    export = _decode(record)
    if export.attributes:
        yield Span(
            str(export.context.get("span_id")),
            export.parent_id,
            epoch_seconds(export.start_time),
            epoch_seconds(export.end_time),
            export.status.get("status_code") == "ERROR",
            export.attributes,
        )
    for resource in export.resources:
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            yield Span(
                span.span_id,
                span.parent_span_id,
                epoch_seconds(span.start_time_unix_nano),
                epoch_seconds(span.end_time_unix_nano),
                span.status.get("code") in (2, "STATUS_CODE_ERROR"),
                {
                    each.key: next(iter(each.value.values()))
                    for each in span.attributes
                    if each.value
                },
            )
