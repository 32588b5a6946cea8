"""OpenTelemetry spans, from OTLP JSON, Tempo and the console exporter, in one shape."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.otel.batches import Attribute, Export, printed_resource


class Span(NamedTuple):
    span_id: str | None
    parent_id: str | None
    started_at: float | None
    ended_at: float | None
    is_failure: bool
    attributes: dict[str, Any]
    name: str
    scope: str  # the library that wrote it; the console does not say
    resource: dict[str, Any]

    @property
    def service(self) -> Any:
        return self.resource.get("service.name")

    @property
    def answered_at(self) -> float | None:
        """When the reply began, or failing that when it ended."""
        with suppress(ValueError):
            seconds = float(self.text("gen_ai.response.time_to_first_chunk") or 0)
            if self.started_at and 0 < seconds < 86400:
                return self.started_at + seconds
        return self.ended_at

    def text(self, *names: str) -> str | None:
        """The first of these attributes that it has."""
        return next((str(self.attributes[n]) for n in names if self.attributes.get(n)), None)


def spans_of(export: Export) -> Iterator[Span]:
    export = export.trace or export.result or export
    if export.attributes is not None and export.context:
        yield Span(
            str(export.context.get("span_id")),
            export.parent_id,
            epoch_seconds(export.start_time),
            epoch_seconds(export.end_time),
            export.status.get("status_code") == "ERROR",
            export.attributes,
            str(export.name),
            "",
            printed_resource(export.resource),
        )
    for resource in export.resources or export.batches:
        described = _table(resource.resource.attributes)
        for scope in resource.scope_spans or resource.instrumentation_library_spans:
            for span in scope.spans:
                yield Span(
                    span.span_id,
                    span.parent_span_id,
                    epoch_seconds(span.start_time_unix_nano),
                    epoch_seconds(span.end_time_unix_nano),
                    span.status.get("code") in (2, "STATUS_CODE_ERROR"),
                    _table(span.attributes),
                    span.name,
                    (scope.instrumentation_library or scope.scope).name,
                    described,
                )


def _table(attributes: list[Attribute]) -> dict[str, Any]:
    return {each.key: _plain(each.value) for each in attributes if each.value}


def _plain(value: Any) -> Any:
    match value:
        case {"arrayValue": {"values": list(values)}}:
            return [_plain(each) for each in values]
        case {"kvlistValue": {"values": list(pairs)}}:
            tables = (each for each in pairs if isinstance(each, dict))
            return {str(each.get("key")): _plain(each.get("value")) for each in tables}
    return next(iter(value.values()), None) if isinstance(value, dict) else None
