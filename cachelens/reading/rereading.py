"""Reads text from a log again, for the commands that show or judge it. The ledger holds none."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from cachelens.formats.base import Format
from cachelens.inputs.streams import RefusedFile, open_log
from cachelens.reading.detection import detect

T = TypeVar("T")


class _Extracting(Format):
    def __init__(self, inner: Format, extract: Callable[[Format, Any], object]) -> None:
        self._inner, self._extract = inner, extract
        self.claims, self.text_markers = inner.claims, inner.text_markers  # type: ignore[method-assign]

    def decode(self, record: Any) -> Any:
        return (self._extract(self._inner, record),)


def reread(
    path: Path,
    formats: Sequence[Format],
    extract: Callable[[Format, Any], T],
    request_ids: Sequence[str] = (),
) -> Iterator[T]:
    """What `extract` makes of each record. Nothing if the file is gone or no longer a log."""
    try:
        log_format, layout = detect(path, formats)
        extracting = _Extracting(log_format, extract)
        needles = [each.encode() for each in request_ids if log_format.has_requests_with_ids]
        with open_log(path) as stream:
            for block in layout.blocks(stream):
                if not needles or any(needle in block.data for needle in needles):
                    yield from (found for _, (found,) in layout.decode(extracting, block).events)
    except (OSError, RefusedFile):
        return
