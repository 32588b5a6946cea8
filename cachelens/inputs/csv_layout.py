"""Rows under a header. A quoted cell may span lines."""

import csv
from codecs import BOM_UTF8
from collections.abc import Iterator

from cachelens.inputs.cells import Header
from cachelens.inputs.layouts import Decoded, Layout, RecordFormat
from cachelens.inputs.streams import Block, Stream, line_blocks

_MAX_JOINED_BLOCKS = 2


class CsvRows(Layout):
    name = "csv"

    def __init__(self, header: Header) -> None:
        self.header = header

    def blocks(self, stream: Stream) -> Iterator[Block]:
        if not (stream.seekable() and stream.tell() > len(BOM_UTF8)):  # else the read resumes
            above = [stream.readline() for _ in range(self.header.line)]
            yield Block(b"\n" * len(above), sum(map(len, above)), not above[-1].endswith(b"\n"))
        held: list[Block] = []
        quotes = 0
        for block in line_blocks(stream):
            # An open quote that the next block does not close is a damaged row.
            is_open = block.is_final or (quotes % 2 and len(held) < _MAX_JOINED_BLOCKS)
            if held and (block.refusal or not is_open):
                yield _joined(held)
                held, quotes = [], 0
            if block.refusal:
                yield block
            else:
                held.append(block)
                quotes += block.data.count(b'"')
        if held:
            yield _joined(held)._replace(is_final=held[-1].is_final or bool(quotes % 2))

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        lines = data.decode("utf-8", "replace").replace("\0", "").split("\n")
        decoded.lines = len(lines) - 1
        names = self.header.names
        index = 0
        while index < len(lines):
            if not lines[index]:
                index += 1
                continue
            end = _row_end(lines, index)
            cells = self._cells("\n".join(lines[index:end]))
            if cells is not None and len(cells) >= len(names) and not any(cells[len(names) :]):
                if any(cells) and cells[0].lower() != names[0]:  # joined exports repeat the header
                    decoded.take(log_format, index + 1, dict(zip(names, cells, strict=False)))
                index = end
                continue
            if cells is None or "".join(cells).strip():
                decoded.reject(index + 1, f"not a whole row of {len(names)} columns")
            index += 1

    def _cells(self, text: str) -> list[str] | None:
        delimiter = self.header.delimiter
        try:
            return next(csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True))
        except csv.Error:
            return None


def _row_end(lines: list[str], start: int) -> int:
    if lines[start].count('"') % 2:
        for end in range(start + 1, len(lines)):
            if lines[end].count('"') % 2:
                return end + 1
    return start + 1


def _joined(blocks: list[Block]) -> Block:
    data = b"".join(block.data for block in blocks)
    return Block(data, len(data))
