"""What coding agents report of themselves through OpenTelemetry, as calls of those agents."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call
from cachelens.formats.otel.batches import Export
from cachelens.formats.otel.events import Event, events_of
from cachelens.formats.otel.spans import Span
from cachelens.formats.sightings import Sighted, Unbilled
from cachelens.formats.telemetry import claude_code, codex, gemini_cli
from cachelens.formats.telemetry.metrics import series_of, summary
from cachelens.formats.telemetry.rows import note_unknown_counts

T = TypeVar("T")
Reported = Sighted | Unbilled | BadRecord | None  # None is a record that is of no interest

_HANDLERS = claude_code.HANDLERS | codex.HANDLERS | gemini_cli.HANDLERS
_WRITERS = {each.PREFIX: each.has_written for each in (claude_code, codex, gemini_cli)}
_PREFIXES = tuple(_WRITERS)


def reported(export: Export) -> Iterator[Reported]:
    """Yields one item for each log record of a batch, and for each sum in its metrics."""
    for event in events_of(export):
        if _is_agents(event):
            yield of_agent(event)
        else:
            note_unknown_counts(event)
            yield None
    for series in series_of(export):
        yield _row(summary, series)


def agents_span(span: Span) -> Event | None:
    """Returns the span as an event at its end, if an agent wrote it."""
    event = Event(span.name, span.scope, span.attributes, span.resource, span.ended_at)
    return event if _is_agents(event) else None


def of_agent(event: Event) -> Reported:
    handler = _HANDLERS.get(event.name)
    return _row(handler, event) if handler else None


def _is_agents(event: Event) -> bool:
    """If it is, this puts the agent's name before the event's, where that is missing."""
    if event.name.startswith(_PREFIXES):
        return True
    for prefix, has_written in _WRITERS.items():
        if has_written(event):
            event.name = prefix + event.name
            return True
    return False


def _row(make: Callable[[T], Call | Unbilled | None], record: T) -> Reported:
    """A bad record costs only itself, and not its batch."""
    try:
        found = make(record)
    except BadRecord as error:
        return error
    return Sighted(found, {}) if type(found) is Call else found  # type: ignore[return-value]
