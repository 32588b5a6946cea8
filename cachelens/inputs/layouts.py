"""How records lie in a file. A layout cuts the file into blocks, and decodes each on its own."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Protocol, TypeVar

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.tomlfile import plain_validation_error
from cachelens.inputs.cells import Row
from cachelens.inputs.json_scan import (
    DAMAGED,
    TOO_DEEP,
    Fields,
    Found,
    ObjectScanner,
    objects_in,
    repaired,
    top_level_fields,
)
from cachelens.inputs.nesting import Nested
from cachelens.inputs.streams import BLOCK_BYTES, CACHED_BLOCK_BYTES, Block, Stream, line_blocks
from cachelens.inputs.unknown_counts import collected_in

_UNPARSABLE = (msgspec.DecodeError, UnicodeDecodeError)
_IS_FALLBACK = attrgetter("is_fallback")


class RecordFormat(Protocol):
    """What a layout asks of a format. `formats.base.Format` describes each method."""

    is_fallback: bool

    def claims(self, fields: Fields) -> bool: ...

    def text_markers(self) -> list[bytes]: ...

    def decode(self, record: Any) -> Any: ...


F = TypeVar("F", bound=RecordFormat)


@dataclass
class Decoded:
    """One block's events and rejected records, by line within the block."""

    size_bytes: int = 0
    is_final: bool = False
    taken_calls: int = 0
    lines: int = 0
    records: int = 0
    events: list[tuple[int, Any]] = field(default_factory=list)
    rejections: list[tuple[int, str]] = field(default_factory=list)
    unread: list[bytes] = field(default_factory=list)  # may be another format's
    has_strays: bool = False  # and is
    unknown_counts: set[str] = field(default_factory=set)

    def reject(self, line: int, reason: str) -> None:
        self.records += 1
        self.rejections.append((line, reason))

    def take(self, log_format: RecordFormat, line: int, record: bytes | Row) -> bool:
        """Account for one record. False, with nothing counted, if it cannot be parsed at all."""
        event = None
        try:
            event = log_format.decode(record)
        except (BadRecord, msgspec.ValidationError) as error:
            self.reject(line, plain_validation_error(error))
        except RecursionError:
            self.reject(line, TOO_DEEP)
        except _UNPARSABLE:
            return False
        else:
            self.add(line, event)
        if (event in (None, []) or log_format.is_fallback) and isinstance(record, bytes):
            self.unread.append(record)
        return True

    def add(self, line: int, event: Any) -> None:
        events = event if type(event) is list else [event]
        self.records += len(events) or 1
        for each in events:
            lines_in, found = each if type(each) is Nested else (0, each)
            if isinstance(found, Exception):
                self.rejections.append((line + lines_in, plain_validation_error(found)))
            elif found is not None:
                self.events.append((line + lines_in, found))


class Layout:
    name: str
    can_resume = True
    is_whole_file = True  # else its other bytes are none of our business
    complete_until: float | None = None  # the file's own word, once its blocks have been read

    def blocks(self, stream: Stream) -> Iterator[Block]:
        return line_blocks(stream)

    def decode(self, log_format: RecordFormat, block: Block) -> Decoded:
        decoded = Decoded(block.size_bytes, block.is_final, block.taken_calls)
        if block.refusal:
            decoded.lines = 1
            decoded.reject(1, block.refusal)
        elif block.data.isspace():
            decoded.lines = block.data.count(b"\n")
        else:
            with collected_in(decoded.unknown_counts):
                self._fill(decoded, log_format, block.data)
        return decoded

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        raise NotImplementedError


class JsonLines(Layout):
    name = "json-lines"

    def blocks(self, stream: Stream) -> Iterator[Block]:
        return line_blocks(stream, CACHED_BLOCK_BYTES)

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        line = 0
        decode, add_event, plain_records = log_format.decode, decoded.events.append, 0
        for line, record in enumerate(io.BytesIO(data), 1):
            try:  # the common case of `take`, without its call
                event = decode(record)
            except (BadRecord, RecursionError, *_UNPARSABLE):
                if not decoded.take(log_format, line, record):
                    self._salvage(decoded, log_format, line, repaired(record))
            else:
                if event is None or type(event) is list:
                    decoded.add(line, event)
                    if not event or log_format.is_fallback:
                        decoded.unread.append(record)
                else:
                    plain_records += 1
                    add_event((line, event))
        decoded.lines = line
        decoded.records += plain_records

    def _salvage(
        self, decoded: Decoded, log_format: RecordFormat, line: int, record: bytes
    ) -> None:
        """Keep the whole records of a line that is padded, spliced or cut off."""
        if not record.strip() or decoded.take(log_format, line, record):
            return
        records_before = decoded.records
        decoded.unread.append(record)
        for found in objects_in(record):
            if found.fault:
                decoded.reject(line, found.fault)
            elif claimant([log_format], found.data) and not decoded.take(
                log_format, line, found.data
            ):
                decoded.reject(line, DAMAGED)
        if decoded.records == records_before:
            decoded.reject(line, "not a JSON record")


class JsonDocuments(Layout):
    """Objects in arrays or API pages, or spread over lines among other output."""

    name = "json-documents"
    can_resume = False

    def blocks(self, stream: Stream) -> Iterator[Block]:
        scanner = ObjectScanner(stream)
        batch: list[Found] = []
        size_bytes = lines_before = 0
        for found in scanner:
            batch.append(found._replace(line=found.line - lines_before))
            size_bytes += len(found.data) + 1
            if size_bytes >= BLOCK_BYTES:
                yield Block(msgspec.msgpack.encode(batch), size_bytes)
                batch, size_bytes, lines_before = [], 0, found.line - 1
        if batch:
            yield Block(msgspec.msgpack.encode(batch), size_bytes)

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        for line, record, fault, _ in msgspec.msgpack.decode(data):
            decoded.lines = line - 1  # the next block may start on this line
            if fault or not (
                decoded.take(log_format, line, record)
                or decoded.take(log_format, line, repaired(record))
            ):
                decoded.reject(line, fault or DAMAGED)


class TextLines(Layout):
    name = "text"

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        line, counted = 1, 0
        for start, end in marked_lines(data, log_format.text_markers()):
            line += data.count(b"\n", counted, start)
            counted = start
            decoded.take(log_format, line, data[start:end])
        decoded.lines = line - 1 + data.count(b"\n", counted)
        decoded.unread = [data]


def marked_lines(data: bytes, markers: list[bytes]) -> list[tuple[int, int]]:
    """Spans of the lines that hold a lower-case marker, without a step for every other line."""
    lowered = data.lower()
    spans = set()
    for marker in markers:
        position = lowered.find(marker)
        while position >= 0:
            end = lowered.find(b"\n", position) + 1 or len(data)
            spans.add((lowered.rfind(b"\n", 0, position) + 1, end))
            position = lowered.find(marker, end)
    return sorted(spans)


def claimant(formats: Iterable[F], record: bytes) -> F | None:
    """The first format that takes the object for one of its records."""
    try:
        fields = top_level_fields(record)
    except (*_UNPARSABLE, RecursionError):
        return None
    for log_format in sorted(formats, key=_IS_FALLBACK):
        try:
            if log_format.claims(fields):
                return log_format
        except (*_UNPARSABLE, RecursionError):
            continue
    return None
