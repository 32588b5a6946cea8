"""Reads a file that holds logs of several formats, as `cat` joins them.

A file is read by the format of its first record, at full speed. Only what that format makes
nothing of is shown to the others. If one knows it, the file is read again as joined.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call
from cachelens.formats.base import Format, Reader
from cachelens.inputs.cells import find_header
from cachelens.inputs.json_scan import Fields, Found, objects_in
from cachelens.inputs.layouts import Decoded, JsonLines, Layout, claimant, marked_lines
from cachelens.inputs.nesting import Nested
from cachelens.inputs.streams import Block, line_blocks, open_log

_TABLE_MARKER = b"prompt_tokens"
_INSIDE_JSON = re.compile(rb'":|^\s*"|\\n')


class HasStrays(Exception):
    """The file holds records of another format than its first."""


class _AnyObject(Format):
    """A container may wrap each line of a text log in JSON, but gives it no `type`."""

    def claims(self, fields: Fields) -> bool:
        return "type" not in fields


class JoinedJson(Format):
    """A record that no format claims goes with the one before, so decode them in order."""

    def __init__(self, own: Format, layout: Layout, formats: Sequence[Format]) -> None:
        self._is_by_line = isinstance(layout, JsonLines)
        self._own = self._last = own
        self._formats = [own, *(each.loaded() for each in formats if each.loaded() is not own)]
        self._strict_formats = [each for each in self._formats if not each.is_fallback]

    def claims(self, fields: Fields) -> bool:
        return any(each.claims(fields) for each in self._formats)

    def format_of(self, record: bytes) -> Format:
        self._last = claimant([self._last, *self._formats], record) or self._last
        return self._last

    def decode(self, record: bytes) -> list[Any]:
        log_format = self.format_of(record)
        decoded = log_format.decode(record)
        return [_of(log_format, each) for each in (decoded if type(decoded) is list else [decoded])]

    def reader(self, checkpoint: bytes | None) -> Reader:
        return _Readers()

    def has_strays(self, data: bytes) -> bool:
        """Objects of another format, or of the file's own but spread over lines."""
        return any(map(self._is_stray, objects_in(data)))

    def _is_stray(self, found: Found) -> bool:
        own, is_spread = self._own, self._is_by_line and b"\n" in found.data
        # What is left of a damaged record may have the shape that a fallback claims.
        takes_fallback = is_spread if own.is_fallback else found.fills_line
        claimed = claimant(self._formats if takes_fallback else self._strict_formats, found.data)
        return claimed is not None and (is_spread or not own.reads(claimed))


class JoinedText(JoinedJson):
    def text_markers(self) -> list[bytes]:
        return [_TABLE_MARKER, *_markers(self._formats)]

    def decode(self, record: bytes) -> list[Any]:
        if self._is_quoted(record):
            return []
        for log_format in self._formats:
            if find_header([record.decode("utf-8", "replace")], log_format.claims_columns):
                raise BadRecord("a CSV table starts here; give it as a file of its own")
            if log_format.text_markers() and (entry := log_format.decode(record)):
                return [(log_format, entry)]
        return []

    def has_strays(self, data: bytes) -> bool:
        tables = marked_lines(data, [_TABLE_MARKER])
        tables = [span for span in tables if data.find(_TABLE_MARKER + b'":', *span) < 0]
        for start, end in tables + marked_lines(data, list(_markers(self._formats[1:]))):
            line = data[start:end]
            try:
                if any(
                    found is not self._own and found.claims_text(line)
                    for found, _ in self.decode(line)
                ):
                    return True
            except BadRecord:
                if not self._own.claims_text(line):
                    return True
        return False

    def has_strays_in(self, path: Path) -> bool:
        with open_log(path) as stream:
            return any(self.has_strays(block.data) for block in line_blocks(stream))

    def _is_quoted(self, line: bytes) -> bool:
        """A transcript may quote the lines of a text log."""
        lowered = line.lower()
        start = min(at for marker in self.text_markers() if (at := lowered.find(marker)) >= 0)
        wrapper = _AnyObject()
        is_in_json = _INSIDE_JSON.search(line, 0, start) is not None
        return is_in_json and claimant([*self._formats, wrapper], line) is not wrapper


def _of(log_format: Format, event: Any) -> Any:
    if type(event) is Nested:
        return event._replace(event=_of(log_format, event.event))
    return event if event is None or isinstance(event, Exception) else (log_format, event)


def _markers(formats: Sequence[Format]) -> Iterator[bytes]:
    return (marker for each in formats for marker in each.text_markers())


def decode_watching(
    decode: Callable[[Block], Decoded], watchers: Sequence[JoinedJson], block: Block
) -> Decoded:
    decoded = decode(block)
    if decoded.unread:
        data, decoded.unread = b"\n".join(decoded.unread), []
        decoded.has_strays = any(each.has_strays(data) for each in watchers)
    return decoded


class _Readers(Reader):
    """Each format has its own."""

    def __init__(self) -> None:
        super().__init__()
        self._readers: dict[Format, Reader] = {}

    def add(self, event: tuple[Format, Any], line: int, /) -> None:
        log_format, inner = event
        if log_format not in self._readers:
            self._readers[log_format] = log_format.reader(None)
        reader = self._readers[log_format]
        reader.pieces, reader.fields, reader.place = self.pieces, self.fields, self.place
        reader.repeats = reader.unbilled = reader.records_within = 0
        reader.add(inner, line)
        self.repeats += reader.repeats
        self.unbilled += reader.unbilled
        self.records_within += reader.records_within

    def take_settled(self) -> list[Call]:
        return [call for reader in self._readers.values() for call in reader.take_settled()]

    def take_rest(self) -> list[Call]:
        return [call for reader in self._readers.values() for call in reader.take_rest()]
