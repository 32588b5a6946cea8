"""Reads one file for the ledger. Runs in worker processes, so it never touches the database."""

import base64
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from cachelens.formats.base import Format, NeedsFullRead
from cachelens.inputs.discovery import DiskFile
from cachelens.inputs.streams import RefusedFile
from cachelens.reading.detection import detect
from cachelens.reading.file_reading import BlockMap, Checkpoint, FileReading
from cachelens.reading.jobs import FileRow, Job, Outcome, registry_version
from cachelens.reading.spools import Spools

_EDGE_BYTES = 4096
_encode_lines = msgspec.json.Encoder().encode_lines

# Takes a table's name, and JSON Lines for it.
Sink = Callable[[str, bytes], None]


class Piece(Struct, gc=False):
    hash: int
    body: str


def read_file(
    job: Job, formats: Sequence[Format], sink: Sink, map_blocks: BlockMap = map
) -> Outcome:
    path, known = Path(job.file.path), job.known
    outcome = Outcome(job.name)
    row = FileRow(
        file_id=_new_id(),
        path=job.name,
        size_bytes=job.file.size_bytes,
        modified_ns=job.file.modified_ns,
        registry_version=registry_version(formats),
    )
    try:
        log_format, layout = detect(path, formats)
        row.format, row.layout, row.reader_version = (
            log_format.name,
            layout.name,
            log_format.version,
        )
        if known and _still_starts_as_known(job.file, known):
            if resume := _resume_point(known, row):
                try:
                    _read(FileReading(path, log_format, layout, resume, map_blocks), row, sink)
                except NeedsFullRead:
                    outcome.dropped_ids.append(row.file_id)
                    row.file_id = _new_id()
                else:
                    outcome.resumed_id, row.file_id = row.file_id, known.file_id
                    outcome.resumed_line, outcome.open_lines = resume.line, resume.open_lines
            if outcome.resumed_id is None:
                outcome.dropped_ids.append(known.file_id)
        if outcome.resumed_id is None:
            _read(FileReading(path, log_format, layout, None, map_blocks), row, sink)
        row.edges_digest = _edges_digest(path, row.read_bytes)
    except RefusedFile as refusal:
        outcome = Outcome(job.name, dropped_ids=_unstored_ids(outcome, row, known))
        row.file_id, row.format, row.layout = _new_id(), None, None
        row.skip_reason = str(refusal)
    except OSError as error:
        if error.filename != job.file.path:  # not this log: a spool file, on a full disk
            raise
        dropped_ids = _unstored_ids(outcome, row, known)
        return Outcome(job.name, error=error.strerror or "unreadable", dropped_ids=dropped_ids)
    outcome.row = row
    return outcome


def read_files(
    jobs: Sequence[Job], formats: Sequence[Format], scratch: Path
) -> tuple[list[Outcome], Spools]:
    chunks: dict[str, list[bytes]] = defaultdict(list)
    outcomes = [read_file(job, formats, lambda to, rows: chunks[to].append(rows)) for job in jobs]
    spools = Spools(scratch)
    for table, parts in chunks.items():
        spools.add(table, b"".join(parts))
    return outcomes, spools


def _unstored_ids(outcome: Outcome, row: FileRow, known: FileRow | None) -> list[int]:
    ids = {*outcome.dropped_ids, row.file_id, outcome.resumed_id or row.file_id}
    return sorted(ids - {known.file_id} if known else ids)


def _new_id() -> int:
    return int.from_bytes(os.urandom(8))


def _still_starts_as_known(file: DiskFile, known: FileRow) -> bool:
    was_edited_in_place = (
        file.size_bytes == known.size_bytes and file.modified_ns != known.modified_ns
    )
    return (
        not was_edited_in_place
        and file.size_bytes >= known.size_bytes
        and _edges_digest(Path(file.path), known.read_bytes) == known.edges_digest
    )


def _resume_point(known: FileRow, row: FileRow) -> Checkpoint | None:
    same_reader = all(
        getattr(known, name) == getattr(row, name)
        for name in ("format", "layout", "reader_version")
    )
    if not (same_reader and known.checkpoint):
        return None
    return msgspec.msgpack.decode(base64.b64decode(known.checkpoint), type=Checkpoint)


def _read(reading: FileReading, row: FileRow, sink: Sink) -> None:
    for calls, pieces in reading:
        if pieces:
            sink("pieces", _encode_lines([Piece(*each) for each in pieces.items()]))
        if calls:
            for call in calls:
                call.file_id = row.file_id
            sink("sightings", _encode_lines(calls))
    tally = reading.tally
    row.records, row.repeats, row.unbilled = tally.records, tally.repeats, tally.unbilled
    row.rejected, row.rejections = tally.rejected, tally.rejections or None
    row.read_bytes = row.size_bytes
    if checkpoint := reading.checkpoint:
        row.read_bytes = checkpoint.offset_bytes
        row.checkpoint = base64.b64encode(msgspec.msgpack.encode(checkpoint)).decode()


def _edges_digest(path: Path, size_bytes: int) -> int:
    edge_bytes = min(_EDGE_BYTES, size_bytes)
    with path.open("rb") as file:
        head = file.read(edge_bytes)
        file.seek(size_bytes - edge_bytes)
        return xxh3_64_intdigest(head + file.read(edge_bytes))
