"""Reads one file into calls, from its start or from where an earlier read stopped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, field, structs

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Pieces
from cachelens.core.masking import masked
from cachelens.core.records import Call
from cachelens.formats.base import Format, Reader
from cachelens.formats.place import Place
from cachelens.inputs.layouts import Decoded, Layout
from cachelens.inputs.streams import Block, archive_damage, open_log
from cachelens.inputs.unknown_counts import MAX_NAMES, collected_in
from cachelens.reading.joined import HasStrays, JoinedJson, decode_watching

MAX_NAMED_REJECTIONS = 1000  # per file; the rest are only counted

BlockMap = Callable[[Callable[[Block], Decoded], Iterable[Block]], Iterable[Decoded]]
# Takes blocks, and the number of lines before them.
BlockFilter = Callable[[Iterable[Block], int], Iterable[Block]]


class Tally(Struct):
    records: int = 0
    repeats: int = 0
    unbilled: int = 0
    rejected: int = 0
    rejections: list[tuple[int, str]] = field(default_factory=list)
    has_calls: bool = False
    fields: dict[str, str] = field(default_factory=dict)
    unknown_counts: list[str] = field(default_factory=list)

    def reject(self, line: int, reason: str) -> None:
        self.rejected += 1
        if len(self.rejections) < MAX_NAMED_REJECTIONS:
            self.rejections.append((line, masked(reason[:200])))


class Checkpoint(Struct):
    """The end of the last whole line. Calls past it, or on `open_lines`, are read again."""

    offset_bytes: int
    line: int
    tally: Tally
    reader_state: bytes
    open_lines: list[int]


class FileReading:
    """Iterate for batches of calls. Afterwards `tally` and `checkpoint` describe the file."""

    def __init__(
        self,
        path: Path,
        log_format: Format,
        layout: Layout,
        resume: Checkpoint | None = None,
        map_blocks: BlockMap = map,
        watchers: Sequence[JoinedJson] = (),
        sift: BlockFilter = lambda blocks, lines_before: blocks,
        name: str | None = None,
    ) -> None:
        """`name` is that of the file of which `path` is a copy."""
        self._path = path
        self._format = log_format
        self.layout = layout
        self._map_blocks = map_blocks
        self._watchers = watchers
        self._sift = sift
        self._offset_bytes = resume.offset_bytes if resume else 0
        self._line = resume.line if resume else 0
        self._reader: Reader = log_format.reader(resume.reader_state if resume else None)
        self._reader.place = Place(Path(name or path))
        self.tally = _copy(resume.tally) if resume else Tally()
        self.checkpoint: Checkpoint | None = None
        self.damage: str | None = None

    def __iter__(self) -> Iterator[tuple[list[Call], Pieces]]:
        with open_log(self._path) as stream:
            can_resume = self.layout.can_resume and self._format.can_resume and stream.seekable()
            if can_resume:
                self._offset_bytes = stream.seek(self._offset_bytes or stream.tell())
            decode = partial(self.layout.decode, self._format)
            watching = partial(decode_watching, decode, self._watchers)
            blocks = self._sift(self.layout.blocks(stream), self._line)
            for decoded in self._map_blocks(watching, blocks):
                if decoded.has_strays:
                    raise HasStrays
                if decoded.is_final and can_resume:
                    self._save_checkpoint()
                self._add(decoded)
                yield self._batch(self._reader.take_settled())
            if can_resume and self.checkpoint is None:
                self._save_checkpoint()
            if damage := archive_damage(stream):
                self.damage = damage
                self.tally.records += 1
                self.tally.reject(self._line + 1, damage)
        yield self._batch(self._reader.take_rest())
        if self.checkpoint:
            self.checkpoint.tally.has_calls = self.tally.has_calls

    def _batch(self, calls: list[Call]) -> tuple[list[Call], Pieces]:
        self.tally.has_calls |= bool(calls)
        pieces, self._reader.pieces = self._reader.pieces, {}
        return calls, pieces

    def _add(self, decoded: Decoded) -> None:
        reader, tally, lines_before = self._reader, self.tally, self._line
        rejections = decoded.rejections
        with collected_in(decoded.unknown_counts):
            for line, event in decoded.events:
                try:
                    reader.add(event, lines_before + line)
                except BadRecord as error:
                    rejections.append((line, str(error)))
        if decoded.unknown_counts:
            tally.unknown_counts = sorted({*tally.unknown_counts, *decoded.unknown_counts})[
                :MAX_NAMES
            ]
        decoded.events.clear()  # the next block then reuses memory that is still in the cache
        for line, reason in sorted(rejections):
            tally.reject(lines_before + line, reason)
        tally.records += decoded.records + decoded.taken_calls + reader.records_within
        tally.has_calls |= bool(decoded.taken_calls)
        tally.repeats += reader.repeats
        tally.unbilled += reader.unbilled
        tally.fields = reader.fields | tally.fields
        reader.repeats = reader.unbilled = reader.records_within = 0
        self._line += decoded.lines
        self._offset_bytes += decoded.size_bytes

    def _save_checkpoint(self) -> None:
        state, open_lines = self._reader.checkpoint()
        self.checkpoint = Checkpoint(
            self._offset_bytes, self._line, _copy(self.tally), state, open_lines
        )


def _copy(tally: Tally) -> Tally:
    return structs.replace(tally, rejections=list(tally.rejections))
