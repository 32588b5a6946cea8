"""A trace as Jaeger's page and API give it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from cachelens.core.records import Needed
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.otel.spans import Span
from cachelens.inputs.lenient import decoder


class _Tag(Struct, gc=False):
    key: str
    value: Any = None


class _Reference(Struct, gc=False):
    kind: str = field(default="", name="refType")
    span_id: str | None = field(default=None, name="spanID")


class _Span(Struct, gc=False):
    span_id: str | None = field(default=None, name="spanID")
    name: str = field(default="", name="operationName")
    references: list[_Reference] = field(default_factory=list)
    start_us: Needed[float | None] = field(default=None, name="startTime")
    duration_us: float = field(default=0, name="duration")
    tags: Needed[list[_Tag] | None] = None
    process_id: str = field(default="", name="processID")


class _Process(Struct, gc=False, rename="camel"):
    service_name: str | None = None


class _Trace(Struct, gc=False):
    spans: Needed[list[_Span]] = field(default_factory=list)
    processes: dict[str, _Process] = field(default_factory=dict)


_decode = decoder(_Trace, strict=False)


def jaeger_spans(record: bytes) -> Iterator[Span]:
    trace = _decode(record)
    for span in trace.spans:
        tags = {each.key: each.value for each in span.tags or ()}
        yield Span(
            span.span_id,
            next((each.span_id for each in span.references if each.kind == "CHILD_OF"), None),
            epoch_seconds(span.start_us),
            epoch_seconds(span.start_us and span.start_us + span.duration_us),
            tags.get("error") is True or tags.get("otel.status_code") == "ERROR",
            tags,
            span.name,
            str(tags.get("otel.scope.name") or tags.get("otel.library.name") or ""),
            {"service.name": trace.processes.get(span.process_id, _Process()).service_name},
        )
