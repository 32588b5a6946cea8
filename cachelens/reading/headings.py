"""Finds the titles and pull requests in a log, without decoding its other lines."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.headings import Heading
from cachelens.inputs.layouts import marked_lines
from cachelens.inputs.remotes import Remotes
from cachelens.inputs.streams import RefusedFile, line_blocks, open_log
from cachelens.reading.copies import copies
from cachelens.reading.rereading import reread


def read_headings(name: str, remotes: Remotes, log_format: Format) -> Iterator[Heading]:
    """In the order of the file. Nothing if it is gone."""
    if log_format.has_heading_first:
        headings = reread(name, remotes, [log_format], lambda own, record: own.heading(record))
        yield from filter(None, islice(headings, 1))
    for path in copies(name, remotes) if log_format.heading_markers else ():
        yield from _headings(path, log_format)


def _headings(path: Path, log_format: Format) -> Iterator[Heading]:
    with suppress(OSError, RefusedFile), open_log(path) as stream:
        for block in line_blocks(stream):
            for start, end in marked_lines(block.data, list(log_format.heading_markers)):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    if heading := log_format.heading(block.data[start:end]):
                        yield heading
