"""Finds JSON objects in arrays, among other output, and in damaged lines."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from cachelens.inputs.streams import BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LARGE, Stream

TOO_DEEP = "nested more deeply than the limit of about 1,000 levels"
DAMAGED = "damaged JSON: cut off, or mixed with other output"

_OBJECT_START = re.compile(rb'\{\s{0,256}"')
# An API's page, a HAR file or a cassette. The objects in it are the records, however large it is.
_ENVELOPE_START = re.compile(
    rb'\{\s*(?:"data"\s*:\s*\['
    rb'|"log"\s*:\s*\{(?=\s*"(?:version|creator|browser|pages|entries|comment)")'
    rb'|(?:"version"\s*:\s*\d+\s*,\s*)?"(?:http_)?interactions"\s*:\s*\[)'
)
_ERROR_POSITION = re.compile(r"\(byte (\d+)\)")
_ESCAPE = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)
_NON_NUMBER = re.compile(rb'(?<!\\)": ?(?:NaN|-?Infinity)(?=\s*[,}])')
_IN_ARRAY = re.compile(rb"\s{0,256}\]|,")
_FIRST_READ_BYTES = 1 << 14
# Each object that encloses a damaged spot fails in turn. The cap keeps that work linear.
_MAX_FAILURES_PER_SPOT = 32

Fields = Mapping[str, msgspec.Raw]
check_json = msgspec.json.Decoder(msgspec.Raw).decode
top_level_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def text_field(fields: Fields, name: str, max_bytes: int = 64) -> str:
    """A short string field, undecoded, for telling formats apart."""
    return (
        bytes(memoryview(fields.get(name, b""))[:max_bytes]).decode("ascii", "replace").strip('"')
    )


def is_object(value: msgspec.Raw) -> bool:
    return bytes(memoryview(value)[:1]) == b"{"


def without_lone_surrogates(data: bytes) -> bytes:
    """JavaScript clients write half a character when they shorten text. Keeps the length."""
    if b"\\u" not in data or (b"\\ud" not in data and b"\\uD" not in data):
        return data
    return _ESCAPE.sub(lambda match: b"\\ufffd" if match[1] else match[0], data)


def without_non_numbers(data: bytes) -> bytes:
    """Python writes NaN and Infinity into JSON, which has neither."""
    return _NON_NUMBER.sub(b'":null', data)


def repaired(data: bytes) -> bytes:
    text = data.replace(b"\0", b"").decode("utf-8", "replace").encode()
    return without_non_numbers(without_lone_surrogates(text))


class Found(NamedTuple):
    line: int  # counted from 1
    data: bytes
    fault: str | None = None
    fills_line: bool = False


def _value_end(buffer: bytes, start: int) -> tuple[int, str | None]:
    """Where the value ends, or where it fails and why."""
    try:
        check_json(memoryview(buffer)[start:])
    except RecursionError:
        return buffer.find(b"\n", start) + 1 or len(buffer), TOO_DEEP
    except msgspec.DecodeError as error:
        # msgspec has no call that decodes a prefix, but its error says where the value ended,
        # several times faster than the standard library builds it.
        position = _ERROR_POSITION.search(str(error))
        if position is None:
            return len(buffer), DAMAGED
        if "trailing characters" in str(error):
            return start + int(position[1]) - 1, None
        return start + int(position[1]), DAMAGED
    return len(buffer), None


class ObjectScanner:
    """Iterates over the outermost whole objects of a stream, in bounded memory.

    A damaged object is reported once. Whole objects inside it follow, since one of them may be a
    record that was written over its end.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._buffer = b""
        self._position = 0
        self._counted = 0  # newlines before this position are in `line`
        self._damaged_until = 0
        self._is_exhausted = False
        self._read_bytes = _FIRST_READ_BYTES
        self.line = 1

    def __iter__(self) -> Iterator[Found]:
        failures = 0
        while (start := self._next_start()) is not None:
            end, fault = _value_end(self._buffer, start)
            if fault and _NON_NUMBER.search(self._buffer, max(start, end - 8), end + 64):
                self._buffer = self._buffer[:start] + without_non_numbers(self._buffer[start:])
                continue
            may_go_on = fault == DAMAGED and end >= len(self._buffer) - 16
            if may_go_on and not self._is_exhausted:
                if end - start <= MAX_RECORD_BYTES:
                    self._refill(keep_from=start)
                    continue
                fault = TOO_LARGE
            self._count_lines(start)
            if fault is None:
                self._position = end
                yield self._found(start, end)
                continue
            if start >= self._damaged_until:
                failures = 0
                self._damaged_until = end - 1
                yield Found(self.line, b"", fault)
            failures += 1
            gives_up = failures > _MAX_FAILURES_PER_SPOT or fault == TOO_LARGE
            self._position = max(start + 1, end - 1 if gives_up else 0)
        self._count_lines(len(self._buffer))

    def _found(self, start: int, end: int) -> Found:
        data = self._buffer[start:end].rstrip()
        stop = start + len(data)
        fills_line = (
            self._buffer[max(0, start - 1) : start] in (b"", b"\n", b"\0")
            and not _IN_ARRAY.match(self._buffer, stop)
            and b"\n" not in data
        )
        return Found(self.line, data, fills_line=fills_line)

    def _next_start(self) -> int | None:
        while True:
            match = _OBJECT_START.search(self._buffer, self._position)
            if match is None:
                if self._is_exhausted:
                    return None
                self._refill(keep_from=max(self._position, len(self._buffer) - 260))
            elif envelope := _ENVELOPE_START.match(self._buffer, match.start()):
                self._position = envelope.end()
            else:
                return match.start()

    def _count_lines(self, position: int) -> None:
        self.line += self._buffer.count(b"\n", self._counted, position)
        self._counted = position

    def _refill(self, keep_from: int) -> None:
        self._count_lines(keep_from)
        dropped = max(0, keep_from - 1)  # the byte before a record shows whether it starts a line
        kept = self._buffer[dropped:]
        room = MAX_RECORD_BYTES + BLOCK_BYTES - len(kept)
        more = self._stream.read(min(max(self._read_bytes, len(kept)), room))
        self._read_bytes = min(BLOCK_BYTES, self._read_bytes * 4)
        self._is_exhausted = not more
        # An escape at the very end may be the first half of a pair.
        for _ in range(4):
            if b"\\" not in more[-12:]:
                break
            more += self._stream.read(12)
        self._buffer = kept + without_lone_surrogates(more)
        self._position = self._counted = keep_from - dropped
        self._damaged_until -= dropped


def objects_in(data: bytes) -> ObjectScanner:
    return ObjectScanner(io.BufferedReader(io.BytesIO(data)))
