"""Finds the titles and pull requests in a log, without decoding its other lines."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.headings import Heading
from cachelens.inputs.remotes import Remotes
from cachelens.inputs.streams import CACHED_BLOCK_BYTES, RefusedFile, line_blocks, open_log
from cachelens.reading.copies import copies
from cachelens.reading.rereading import reread

_MARKED_BYTES = 256  # at the start of a line. To search all of it takes four times as long


def read_headings(name: str, remotes: Remotes, log_format: Format) -> Iterator[Heading]:
    """Yields a log's headings in their order, or nothing if the log is gone."""
    if log_format.has_heading_first:
        headings = reread(name, remotes, [log_format], lambda own, record: own.heading(record))
        yield from filter(None, islice(headings, 1))
    for path in copies(name, remotes) if log_format.heading_markers else ():
        yield from _headings(path, log_format)


def _headings(path: Path, log_format: Format) -> Iterator[Heading]:
    with suppress(OSError, RefusedFile), open_log(path) as stream:
        blocks = line_blocks(stream, CACHED_BLOCK_BYTES)
        for line in chain.from_iterable(io.BytesIO(block.data) for block in blocks):
            start = line[:_MARKED_BYTES]
            for marker in log_format.heading_markers:
                if marker in start:
                    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                        if heading := log_format.heading(line):
                            yield heading
