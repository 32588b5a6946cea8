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


class Scope(Struct, gc=False, rename="camel"):
    scope: Described = field(default_factory=Described)
    instrumentation_library: Described | None = None  # its older name, which Tempo's page keeps
    spans: Needed[list[OtlpSpan]] = field(default_factory=list)


class Resource(Struct, gc=False, rename="camel"):
    resource: Described = field(default_factory=Described)
    scope_spans: Needed[list[Scope]] = field(default_factory=list)
    instrumentation_library_spans: Needed[list[Scope]] = field(default_factory=list)


class Export(Struct, gc=False):
    """An OTLP batch, or one span from the console."""

    resources: Needed[list[Resource]] = field(default_factory=list, name="resourceSpans")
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
