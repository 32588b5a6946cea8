"""The records in a document's list: each has its own line, and is rejected by itself."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from cachelens.core.errors import BadRecord

_SOUGHT_BYTES = 128


class Nested(NamedTuple):
    lines_in: int  # from the document's first line
    event: Any  # or the error that rejects it


def nested(
    document: bytes, records: Iterable[msgspec.Raw], decode: Callable[[msgspec.Raw], Any]
) -> Iterator[Nested]:
    """`records` are parts of `document`, in their order there."""
    lines = counted = end = 0
    for record in records:
        start = document.find(memoryview(record)[:_SOUGHT_BYTES], end)
        lines += document.count(b"\n", counted, start)
        counted, end = start, start + len(record)
        try:
            yield Nested(lines, decode(record))
        except (BadRecord, msgspec.ValidationError) as error:
            yield Nested(lines, error)
