"""Brings the ledger up to date with a gateway's table, each day of which is one growing file.

A row has a version that changes with any update, and a day's entry holds the digest of them all.
Where the server's differs, its rows are compared with the ledger's calls, and those that are new or
updated are fetched. So it does not matter how late either happens.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cachelens.core.database import Database, listed, literal_path, sql
from cachelens.formats.base import Format
from cachelens.formats.litellm.spend import SpendRow
from cachelens.inputs.discovery import DiskFile, Listing
from cachelens.inputs.postgres import Day, Part, SpendTable, open_spend_table
from cachelens.inputs.postgres_url import PostgresUrl
from cachelens.ledger.ingest import due_jobs
from cachelens.ledger.moves import has_any_under, stored_paths
from cachelens.ledger.servers import follow_database
from cachelens.ledger.store import DURABLE
from cachelens.ledger.writer import LedgerWriter
from cachelens.reading.file_reading import MAX_NAMED_REJECTIONS
from cachelens.reading.jobs import FileRow, Job, Outcome, Progress
from cachelens.reading.scheduling import run_jobs

_LOAD_BYTES = 64 << 20  # short days are read together
_BULK_BYTES = 4 << 20  # a longer day is read as columns, which has a fixed cost
_PAST_EVERY_LINE = 1 << 62


class _Fetched(NamedTuple):
    name: str
    day: Day
    part: Part


def ingest_table(
    db: Database, url: PostgresUrl, formats: Sequence[Format], progress: Progress, reread: bool
) -> Listing:
    """Lists the days that the table still has."""
    with open_spend_table(url, SpendRow.__struct_encode_fields__) as table:
        follow_database(db, url.name, table.identity(), lambda name: bool(table.versions([name])))
        days = {f"{url.name}/{day.date}": day for day in table.days()}
        listing = Listing(
            {name: DiskFile(name, day.rows, day.digest) for name, day in days.items()}
        )
        has_history = has_any_under(stored_paths(db), url.name)
        jobs = due_jobs(db, DURABLE, listing, formats, reread)
        versions = {(each.name, each.version) for each in formats}
        # The entries that get more rows. Other days are read whole, as a new version.
        growing = {
            job.name: known
            for job in jobs
            if not reread
            and (known := job.known)
            and (known.format, known.reader_version) in versions
        }
        due = {job.name: days[job.name] for job in jobs}
        left_rows = {name: day.rows for name, day in due.items()}
        read_bytes = read_rows = 0
        writer = LedgerWriter(db, DURABLE)
        with closing(_loads(db, table, due, growing)) as loads:
            for load in loads:
                for name, _, part in load:
                    read_bytes += part.path.stat().st_size
                    read_rows += part.rows
                    left_rows[name] = 0 if part.is_last else left_rows[name] - part.rows
                _read(load, formats, writer, growing)
                left_bytes = sum(left_rows.values()) * read_bytes // max(read_rows, 1)
                progress(read_bytes, read_bytes + left_bytes)
        if due and has_history:
            _remove_moved(db, table, url.name)
    return listing


def _loads(
    db: Database, table: SpendTable, days: dict[str, Day], growing: dict[str, FileRow]
) -> Generator[list[_Fetched]]:
    """No load has two parts of a day, since a commit takes one outcome for each file."""
    load: list[_Fetched] = []
    size_bytes = 0
    for name, day in days.items():
        ids = _unfetched_ids(db, table, day, growing[name]) if name in growing else None
        with closing(table.parts(day, ids, db.scratch)) as parts:
            for part in parts:
                load.append(_Fetched(name, day, part))
                size_bytes += part.path.stat().st_size
                if size_bytes >= _LOAD_BYTES or not part.is_last:
                    yield load
                    load, size_bytes = [], 0
    if load:
        yield load


def _unfetched_ids(db: Database, table: SpendTable, day: Day, known: FileRow) -> list[str]:
    """Cuts the entry's tally down to its calls: its other rows are fetched and counted anew."""
    table.write_ids(day, ids := db.scratch / "ids.csv")
    db.create("ledger/sql/offered", ids=literal_path(ids))
    ids.unlink()
    db.run(sql("ledger/sql/remove_updated"), file_id=known.file_id)
    known.records = db.value(
        "SELECT count(*) FROM durable.sightings WHERE file_id = $id", id=known.file_id
    )
    known.unbilled, known.rejected, known.rejections = 0, 0, None
    return [each for (each,) in db.tuples(sql("ledger/sql/unfetched"), file_id=known.file_id)]


def _remove_moved(db: Database, table: SpendTable, name: str) -> None:
    """Removes a row from the day that it left when its start time was updated."""
    held = db.tuples(sql("ledger/sql/in_several_days"), days=f"{name}/")
    versions = table.versions([request_id for _, request_id, _ in held]) if held else set()
    still_there = {request_id for request_id, _ in versions}
    if stale := [n for n, *row in held if row[0] in still_there and tuple(row) not in versions]:
        db.run("DELETE FROM durable.sightings WHERE rowid IN (FROM listed($n))", n=listed(stale))


def _read(
    load: list[_Fetched],
    formats: Sequence[Format],
    writer: LedgerWriter,
    growing: dict[str, FileRow],
) -> None:
    by_name = {each.name: each for each in load}
    jobs = [Job(name, DiskFile(str(p.path), p.path.stat().st_size, 0), None) for name, _, p in load]
    for outcomes in run_jobs(jobs, formats, writer, huge_bytes=_BULK_BYTES):
        for outcome in outcomes:
            name, day, part = by_name[outcome.name]
            if not (row := outcome.row):
                raise OSError(outcome.error)
            row.rejections = row.rejections and _with_ids(row.rejections, part.path)
            # With no digest, a day that was cut short is completed by the next run.
            row.size_bytes, row.modified_ns = day.rows, day.digest * part.is_last
            row.content_digest = None  # it is that of one part
            if name in growing:
                _append(outcome, row, growing[name])
            growing[name] = row
            part.path.unlink()
        writer.finish_files(outcomes)
    writer.commit()


def _append(outcome: Outcome, row: FileRow, earlier: FileRow) -> None:
    outcome.resumed_id, outcome.resumed_line = row.file_id, _PAST_EVERY_LINE
    row.file_id, row.was_present = earlier.file_id, earlier.was_present
    if earlier.records > earlier.rejected and not row.skip_reason:
        row.fault = None  # it says that the part has no call, but the day has
    row.records += earlier.records
    row.unbilled += earlier.unbilled
    row.rejected += earlier.rejected
    rejections = [*(earlier.rejections or ()), *(row.rejections or ())]
    row.rejections = rejections[:MAX_NAMED_REJECTIONS] or None
    row.unknown_counts = row.unknown_counts or earlier.unknown_counts


def _with_ids(rejections: list[tuple[int, str]], path: Path) -> list[tuple[int, str]]:
    """A line of a scratch file is no help in finding the row. Its first cell is."""
    reasons = dict(rejections)
    with path.open(errors="replace", encoding="utf-8", newline="\n") as file:
        return [
            (line, f"the row with the id '{text.partition(',')[0][:100]}': {reasons[line]}")
            for line, text in enumerate(islice(file, max(reasons)), 1)
            if line in reasons
        ]
