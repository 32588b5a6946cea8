"""A batch of OTLP JSON, or one record as an SDK prints it."""

from typing import Any

from msgspec import Struct, field

from cachelens.core.records import Needed
from cachelens.inputs.lenient import decoder


class Attribute(Struct, gc=False):
    key: str
    value: dict[str, Any] | None = None


class OtlpSpan(Struct, gc=False, rename="camel"):
    name: str = ""
    span_id: str | None = None
    parent_span_id: str | None = None
    start_time_unix_nano: Needed[float | None] = None
    end_time_unix_nano: float | None = None
    status: dict[str, Any] = field(default_factory=dict)
    attributes: Needed[list[Attribute]] = field(default_factory=list)


class Described(Struct, gc=False):
    name: str = ""
    attributes: list[Attribute] = field(default_factory=list)


class LogRecord(Struct, gc=False, rename="camel"):
    time_unix_nano: float | None = None
    observed_time_unix_nano: float | None = None
    body: dict[str, Any] | None = None
    attributes: Needed[list[Attribute]] = field(default_factory=list)
    event_name: str = ""


class Point(Struct, gc=False, rename="camel"):
    attributes: Needed[list[Attribute]] = field(default_factory=list)
    start_time_unix_nano: float | None = None
    time_unix_nano: Needed[float | None] = None
    as_double: Needed[float | None] = None
    as_int: Needed[int | None] = None
    sum: Needed[float | None] = None  # of a histogram


class Points(Struct, gc=False, rename="camel"):
    data_points: Needed[list[Point]] = field(default_factory=list)
    aggregation_temporality: int | str | None = None


class Metric(Struct, gc=False):
    name: str = ""
    sum: Needed[Points | None] = None
    histogram: Needed[Points | None] = None


class Scope(Struct, gc=False, rename="camel"):
    scope: Described = field(default_factory=Described)
    instrumentation_library: Described | None = None  # its older name, which Tempo's page keeps
    spans: Needed[list[OtlpSpan]] = field(default_factory=list)
    log_records: Needed[list[LogRecord]] = field(default_factory=list)
    metrics: Needed[list[Metric]] = field(default_factory=list)


class Resource(Struct, gc=False, rename="camel"):
    resource: Described = field(default_factory=Described)
    scope_spans: Needed[list[Scope]] = field(default_factory=list)
    instrumentation_library_spans: Needed[list[Scope]] = field(default_factory=list)
    scope_logs: Needed[list[Scope]] = field(default_factory=list)
    scope_metrics: Needed[list[Scope]] = field(default_factory=list)


class Export(Struct, gc=False):
    """An OTLP batch, one span from the console, or one record of Gemini CLI's `outfile`."""

    resources: Needed[list[Resource]] = field(default_factory=list, name="resourceSpans")
    resource_logs: Needed[list[Resource]] = field(default_factory=list, name="resourceLogs")
    resource_metrics: Needed[list[Resource]] = field(default_factory=list, name="resourceMetrics")
    batches: list[Resource] = field(default_factory=list)  # Tempo's name
    trace: "Export | None" = None  # around it, in Tempo's API
    result: "Export | None" = None  # and in Jaeger's
    name: Any = None
    resource: Any = None
    context: dict[str, Any] = field(default_factory=dict)
    parent_id: str | None = None
    start_time: Needed[str | None] = None
    end_time: str | None = None
    status: dict[str, Any] = field(default_factory=dict)
    attributes: Needed[dict[str, Any] | None] = None


decode_export = decoder(Export, strict=False)


def flat_table(attributes: list[Attribute]) -> dict[str, Any]:
    """Lists and tables stay as OTLP spells them, which makes this twice as quick."""
    return {each.key: plain for each in attributes if each.value for plain in each.value.values()}


def printed_resource(resource: Any) -> dict[str, Any]:
    """Returns the attributes of a resource, as Python's SDK or JavaScript's prints it."""
    match resource:
        case {"attributes": dict(attributes)} | {"_attributes": dict(attributes)}:
            return attributes
        case {"_rawAttributes": list(pairs)}:  # the first of two with one name holds
            return {str(e[0]): e[1] for e in reversed(pairs) if type(e) is list and len(e) == 2}
    return {}
