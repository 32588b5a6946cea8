"""OpenTelemetry's log records, each as an event with a name."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_TOKENS
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.otel.batches import Export, flat_table, printed_resource

MAX_NAME_CHARS = 200


class Event(Struct, gc=False):
    """An attribute may be of any type, and numbers are often written as text."""

    name: str
    scope: str  # the library that wrote it
    attributes: dict[str, Any]
    resource: dict[str, Any]
    logged_at: float | None = None  # in any unit of `epoch_seconds`

    @property
    def at(self) -> float | None:
        """The agents' own timestamp is the same in every encoding of the event."""
        return epoch_seconds(self.text("event.timestamp")) or epoch_seconds(self.logged_at)

    def text(self, *names: str) -> str | None:
        """Returns the first of these that the event or its resource has."""
        for name in names:
            value = self.attributes.get(name) or self.resource.get(name)
            if value and type(value) in (str, int):
                return str(value)[:MAX_NAME_CHARS]
        return None

    def count(self, name: str) -> int | None:
        """Returns a count that the bill needs, so a wrong one rejects the event."""
        value = self.attributes.get(name)
        if value is None or value == "NaN":
            return None
        if (count := _whole_number(value)) is None:
            raise BadRecord(f"`{name}` is not a count from 0 to {MAX_TOKENS:,}")
        return count

    def size(self, name: str) -> int | None:
        """Returns a number that the bill does not need, so a wrong one is unknown."""
        value = self.attributes.get(name)
        return None if value is None else _whole_number(value)


def _whole_number(value: Any) -> int | None:
    with suppress(msgspec.ValidationError):
        number: int = value if type(value) is int else msgspec.convert(value, int, strict=False)
        return number if 0 <= number <= MAX_TOKENS else None
    return None


def events_of(export: Export) -> Iterator[Event]:
    if export.attributes and not export.context and (name := export.attributes.get("event.name")):
        yield Event(str(name), "", export.attributes, printed_resource(export.resource))
    for resource in export.resource_logs:
        described = flat_table(resource.resource.attributes)
        for scope in resource.scope_logs:
            for record in scope.log_records:
                attributes = flat_table(record.attributes)
                name = attributes.get("event.name") or record.event_name
                # Claude Code's body is the event's whole name, where the attribute is only its end.
                body = record.body and record.body.get("stringValue")
                if type(body) is str and type(name) is str and body.endswith(f".{name}"):
                    name = body
                logged_at = record.time_unix_nano or record.observed_time_unix_nano
                yield Event(str(name or body), scope.scope.name, attributes, described, logged_at)
