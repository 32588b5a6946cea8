"""Finds the titles and pull requests in a log, without decoding its other lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.headings import Heading
from cachelens.inputs.remotes import Remotes
from cachelens.inputs.streams import MAX_RECORD_BYTES, RefusedFile, open_log
from cachelens.reading.copies import copies
from cachelens.reading.rereading import reread

_MARKED_BYTES = 256  # at the start of a line. To search all of it takes four times as long


def read_headings(name: str, remotes: Remotes, log_format: Format) -> Iterator[Heading]:
    """In the order of the file. Nothing if it is gone."""
    if log_format.has_heading_first:
        headings = reread(name, remotes, [log_format], lambda own, record: own.heading(record))
        yield from filter(None, islice(headings, 1))
    for path in copies(name, remotes) if log_format.heading_markers else ():
        yield from _headings(path, log_format)


def _headings(path: Path, log_format: Format) -> Iterator[Heading]:
    has_marker = re.compile(b"|".join(map(re.escape, log_format.heading_markers))).search
    with suppress(OSError, RefusedFile), open_log(path) as stream:
        for line in iter(partial(stream.readline, MAX_RECORD_BYTES), b""):
            if has_marker(line, 0, _MARKED_BYTES):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    if heading := log_format.heading(line):
                        yield heading
