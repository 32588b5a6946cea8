"""Reads one file for the ledger. Runs in worker processes, so it never touches the database."""

import base64
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
from msgspec import Struct

from cachelens.formats.base import Format, NeedsFullRead
from cachelens.inputs.csv_layout import CsvRows
from cachelens.inputs.digests import PrefixDigests
from cachelens.inputs.layouts import JsonDocuments, Layout, TextLines
from cachelens.inputs.streams import Block, NotALog, RefusedFile
from cachelens.reading.bulk import Table
from cachelens.reading.detection import detect, holds_usage
from cachelens.reading.file_reading import BlockMap, Checkpoint, FileReading
from cachelens.reading.jobs import JOINED, FileRow, Job, Outcome, registry_version
from cachelens.reading.joined import HasStrays, JoinedJson, JoinedText
from cachelens.reading.spools import Spools

_encode_lines = msgspec.json.Encoder().encode_lines

# Takes a table's name, and JSON Lines for it.
Sink = Callable[[str, bytes], None]
Sift = Callable[[Table, Iterable[Block]], Iterable[Block]]  # as `bulk.sift`


class Piece(Struct, gc=False):
    hash: int
    body: str


def read_file(
    job: Job,
    formats: Sequence[Format],
    sink: Sink,
    map_blocks: BlockMap = map,
    sift: Sift | None = None,
) -> Outcome:
    task = _Task(job, formats, sink, map_blocks, sift)
    row = task.row
    try:
        return task.run()
    except RefusedFile as refusal:
        if not task.tried_ids and (reason := task.lost_format()):
            return Outcome(job.name, error=reason, lacks_format=True)
        row.file_id, row.format, row.layout = _new_id(), None, None
        row.skip_reason = str(refusal)
        row.fault = None if isinstance(refusal, NotALog) else row.skip_reason
        return Outcome(job.name, row, dropped_ids=task.tried_ids)
    except OSError as error:
        if error.filename != job.file.path:  # not this log: a spool file, on a full disk
            raise
        return Outcome(job.name, error=error.strerror or "unreadable", dropped_ids=task.tried_ids)


class _Task:
    """Each attempt at a file writes its rows under a new id, so that a failed one is void."""

    def __init__(
        self,
        job: Job,
        formats: Sequence[Format],
        sink: Sink,
        map_blocks: BlockMap,
        sift: Sift | None,
    ) -> None:
        self._job, self._formats, self._sink, self._map_blocks = job, formats, sink, map_blocks
        self._sift = sift
        self._path = Path(job.file.path)
        self._digests = PrefixDigests(self._path)
        self.tried_ids: list[int] = []
        self.row = FileRow(
            file_id=0,
            path=job.name,
            size_bytes=job.file.size_bytes,
            modified_ns=job.file.modified_ns,
            registry_version=registry_version(formats),
        )

    def run(self) -> Outcome:
        job, row, path = self._job, self.row, self._path
        log_format, layout = detect(path, self._formats, job.name, job.file.session_id)
        row.format, row.reader_version = log_format.name, log_format.version
        row.layout = layout.name
        known = job.known if layout.is_whole_file else None
        grown = known if known and known.is_start_of(job.file, self._digests) else None
        held = log_format, layout, self._formats
        joined = JoinedJson(*held), JoinedText(*held)
        try:
            watchers = joined if log_format.can_be_joined and layout.is_whole_file else ()
            if watchers and isinstance(layout, JsonDocuments) and joined[1].has_strays_in(path):
                raise HasStrays  # this layout never sees the text between its objects
            reading = partial(
                FileReading,
                path,
                log_format,
                layout,
                map_blocks=self._map_blocks,
                watchers=watchers,
                sift=partial(self._sifted, log_format, layout),
                name=job.name,
            )
            resume = self._read_on(reading, _resume_point(grown, row) if grown else None)
        except HasStrays:
            row.format, row.reader_version, resume = JOINED, row.registry_version, None
            self._read(
                FileReading(path, joined[0], JsonDocuments(), name=job.name),
                FileReading(path, joined[1], TextLines()),
            )
            row.checkpoint, row.read_bytes = None, row.size_bytes
        if layout.is_whole_file:
            row.content_digest = self._digests.of(row.digested_bytes)
        outcome = Outcome(job.name, row, dropped_ids=self.tried_ids[:-1])
        if grown and resume:
            outcome.resumed_id, row.file_id = row.file_id, grown.file_id
            outcome.resumed_line, outcome.open_lines = resume.line, resume.open_lines
            row.was_present = grown.was_present
        elif grown:
            outcome.dropped_ids.append(grown.file_id)
        return outcome

    def lost_format(self) -> str | None:
        """If a format of the user's own has read this log before, why it does not now."""
        known, file = self._job.known, self._job.file
        if not (known and known.format and known.format != JOINED and file.size_bytes):
            return None
        given = next((each for each in self._formats if each.name == known.format), None)
        if not given:
            return f"it was read with your format `{known.format}`; give --format again"
        if given.is_users_own and known.is_start_of(file, self._digests):
            return f"your format `{known.format}` has changed, and no longer fits it"
        return None

    def _sifted(
        self, log_format: Format, layout: Layout, blocks: Iterable[Block], lines_before: int
    ) -> Iterable[Block]:
        if self._sift and isinstance(layout, CsvRows):
            return self._sift(Table(log_format, layout, self.row.file_id, lines_before), blocks)
        return blocks

    def _read_on(
        self, reading: Callable[[Checkpoint | None], FileReading], resume: Checkpoint | None
    ) -> Checkpoint | None:
        """Returns the checkpoint if it was of use."""
        if resume:
            with suppress(NeedsFullRead):
                self._read(reading(resume))
                return resume
        self._read(reading(None))
        return None

    def _read(self, *readings: FileReading) -> None:
        row = self.row
        row.file_id = _new_id()
        self.tried_ids.append(row.file_id)
        for calls, pieces in chain(*readings):
            if pieces:
                self._sink("pieces", _encode_lines([Piece(*each) for each in pieces.items()]))
            if calls:
                for call in calls:
                    call.file_id = row.file_id
                self._sink("sightings", _encode_lines(calls))
        tallies = [each.tally for each in readings]
        for name in ("records", "repeats", "unbilled", "rejected"):
            setattr(row, name, sum(getattr(tally, name) for tally in tallies))
        row.rejections = sorted(chain(*(tally.rejections for tally in tallies))) or None
        row.fields, row.fault = tallies[0].fields or None, readings[0].damage
        row.unknown_counts = tallies[0].unknown_counts or None
        has_counts = row.unbilled or row.repeats or any(tally.has_calls for tally in tallies)
        if not (row.fault or has_counts):
            row.fault = self._why_no_call(readings[0].layout)
        row.read_bytes, row.complete_until = row.size_bytes, readings[0].layout.complete_until
        if checkpoint := readings[0].checkpoint:
            row.read_bytes = checkpoint.offset_bytes
            row.checkpoint = base64.b64encode(msgspec.msgpack.encode(checkpoint)).decode()

    def _why_no_call(self, layout: Layout) -> str | None:
        if self.row.rejected:
            return "no call could be read from it"
        if layout.is_whole_file and holds_usage(self._path):
            return (
                f"it looks like the format `{self.row.format}` and holds token counts, but no call "
                "as that format logs one; --format can describe it"
            )
        return None


def read_files(
    jobs: Sequence[Job], formats: Sequence[Format], scratch: Path
) -> tuple[list[Outcome], Spools]:
    chunks: dict[str, list[bytes]] = defaultdict(list)
    outcomes = [read_file(job, formats, lambda to, rows: chunks[to].append(rows)) for job in jobs]
    spools = Spools(scratch)
    for table, parts in chunks.items():
        spools.add(table, b"".join(parts))
    return outcomes, spools


def _new_id() -> int:
    return int.from_bytes(os.urandom(8))


def _resume_point(known: FileRow, row: FileRow) -> Checkpoint | None:
    same_reader = all(
        getattr(known, name) == getattr(row, name)
        for name in ("format", "layout", "reader_version")
    )
    if not (same_reader and known.checkpoint):
        return None
    return msgspec.msgpack.decode(base64.b64decode(known.checkpoint), type=Checkpoint)
