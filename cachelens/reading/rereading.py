"""Reads text from a log again, for the commands that show or judge it. The ledger holds none."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from cachelens.formats.base import Format
from cachelens.inputs.discovery import located
from cachelens.inputs.remotes import Remotes
from cachelens.inputs.streams import RefusedFile, open_log
from cachelens.reading.copies import copies
from cachelens.reading.detection import detect
from cachelens.reading.joined import JoinedJson

T = TypeVar("T")
_FEW_IDS = 8  # for more, it is quicker to pick each record's ids out than to search for each
_JSON_ID = re.compile(rb'"([\w.:-]{8,200})(?=["\\])')


class _Extracting(Format):
    def __init__(
        self,
        own: Format,
        joined: JoinedJson,
        extract: Callable[[Format, Any], object],
        ids: list[bytes],
    ) -> None:
        self._own, self._joined, self._extract = own, joined, extract
        is_plain = all(
            _JSON_ID.findall(b'"%b"' % each) == [each] and not each.isdigit() for each in ids
        )
        self._ids = set(ids) if is_plain else set()
        self.claims, self.text_markers = joined.claims, own.text_markers  # type: ignore[method-assign]

    def decode(self, record: Any) -> Any:
        is_json = isinstance(record, bytes)
        if is_json and self._ids and self._ids.isdisjoint(_JSON_ID.findall(record)):
            return None
        return (self._extract(self._joined.format_of(record) if is_json else self._own, record),)


def reread(
    name: str,
    remotes: Remotes,
    formats: Sequence[Format],
    extract: Callable[[Format, Any], T],
    request_ids: Sequence[str] = (),
) -> Iterator[T]:
    """What `extract` makes of each record. Nothing if the file is gone or no longer a log."""
    for path in copies(name, remotes, request_ids):
        yield from _reread(path, formats, extract, request_ids)


def _reread(
    path: Path,
    formats: Sequence[Format],
    extract: Callable[[Format, Any], T],
    request_ids: Sequence[str],
) -> Iterator[T]:
    try:
        path, session_id = located(path)
        log_format, layout = detect(path, formats, session_id=session_id)
        ids = [each.encode() for each in request_ids if log_format.has_requests_with_ids]
        extracting = _Extracting(log_format, JoinedJson(log_format, layout, formats), extract, ids)
        with open_log(path) as stream:
            for block in layout.blocks(stream):
                if not 0 < len(ids) <= _FEW_IDS or any(each in block.data for each in ids):
                    yield from (found for _, (found,) in layout.decode(extracting, block).events)
    except (OSError, RefusedFile):
        return
