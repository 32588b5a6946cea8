"""Brings the ledger up to date with the files on disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial

from cachelens.core.database import Database
from cachelens.formats.base import Format
from cachelens.formats.exports import is_parquet
from cachelens.inputs.discovery import Listing
from cachelens.inputs.layouts import Decoded
from cachelens.inputs.streams import BLOCK_BYTES, Block
from cachelens.ledger.writer import LedgerWriter
from cachelens.reading.jobs import FileRow, Job, Outcome, read_file, read_files, registry_version
from cachelens.reading.workers import bounded_map, start_workers, worker_count

_BATCH_BYTES = 16 << 20  # small files travel to a worker together
_HUGE_FILE_BYTES = 64 << 20  # a larger file is shared among the workers, block by block
_GZIP_RATIO = 8  # a guess, used only to share out the work

# Takes the bytes read so far, and the bytes to read.
Progress = Callable[[int, int], None]


def ingest(
    db: Database, catalog: str, listing: Listing, formats: Sequence[Format], progress: Progress
) -> None:
    """Files that cannot be opened move to `listing.unreadable`."""
    jobs = _jobs(db, catalog, listing, formats)
    total_bytes = sum(map(_work_bytes, jobs))
    done_bytes = 0
    writer = LedgerWriter(db, catalog)

    def finish(batch: Sequence[Job], outcomes: list[Outcome]) -> None:
        nonlocal done_bytes
        writer.finish_files(outcomes)
        listing.unreadable |= {outcome.name: outcome.error for outcome in outcomes if outcome.error}
        done_bytes += sum(map(_work_bytes, batch))
        progress(done_bytes, total_bytes)

    def decode_blocks(
        pool: Executor | None, job: Job, decode: Callable[[Block], Decoded], blocks: Iterable[Block]
    ) -> Iterator[Decoded]:
        read_bytes = 0
        decode_all, tasks = partial(_decode_all, decode), _grouped(blocks)
        for group in bounded_map(pool, decode_all, tasks) if pool else map(decode_all, tasks):
            read_bytes += sum(decoded.size_bytes for decoded in group)
            progress(done_bytes + min(read_bytes, _work_bytes(job)), total_bytes)
            yield from group

    # An export is opened with DuckDB, which must not run in a forked process.
    shared = {
        job.name
        for job in jobs
        if _work_bytes(job) >= _HUGE_FILE_BYTES or is_parquet(job.file.path)
    }
    is_worth_workers = total_bytes > _BATCH_BYTES and worker_count() > 1
    with start_workers() if is_worth_workers else nullcontext() as pool:
        batches = list(_batches(job for job in jobs if job.name not in shared))
        read = partial(read_files, formats=formats, scratch=db.scratch)
        results = bounded_map(pool, read, batches) if pool else map(read, batches)
        for batch, (outcomes, spools) in zip(batches, results, strict=True):
            writer.add_spools(spools)
            finish(batch, outcomes)
        for job in jobs:
            if job.name in shared:
                map_blocks = partial(decode_blocks, pool, job)
                finish([job], [read_file(job, formats, writer.add_rows, map_blocks)])
    writer.commit()


def _grouped(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    group: list[Block] = []
    for block in blocks:
        group.append(block)
        if sum(each.size_bytes for each in group) >= BLOCK_BYTES:
            yield group
            group = []
    yield group


def _decode_all(decode: Callable[[Block], Decoded], blocks: list[Block]) -> list[Decoded]:
    return [decode(block) for block in blocks]


def _jobs(db: Database, catalog: str, listing: Listing, formats: Sequence[Format]) -> list[Job]:
    versions: dict[str | None, int] = {each.name: each.version for each in reversed(formats)}
    registry = registry_version(formats)
    has_own_format = any(each.is_users_own for each in formats)
    unchanged, changed_ids = set(), []
    for file_id, name, size_bytes, modified_ns, format_name, version, seen_by in db.tuples(
        "SELECT file_id, path, size_bytes, modified_ns, format, reader_version, registry_version "
        f"FROM {catalog}.files WHERE is_current"
    ):
        if file := listing.files.get(name):
            # A file read by a definition that is not given this time keeps its calls.
            is_read = versions.get(format_name, version) == version
            if format_name is None or has_own_format:
                is_read = is_read and seen_by == registry
            if is_read and (file.size_bytes, file.modified_ns) == (size_bytes, modified_ns):
                unchanged.add(name)
            else:
                changed_ids.append(file_id)
    query = f"FROM {catalog}.files WHERE file_id IN (SELECT unnest($ids::UBIGINT[]))"
    known = (
        {row.path: row for row in db.rows(FileRow, query, ids=changed_ids)} if changed_ids else {}
    )
    return [
        Job(name, file, known.get(name))
        for name, file in sorted(listing.files.items())
        if name not in unchanged
    ]


def _work_bytes(job: Job) -> int:
    return job.file.size_bytes * (_GZIP_RATIO if job.name.endswith(".gz") else 1)


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size_bytes = 0
    for job in jobs:
        batch.append(job)
        size_bytes += _work_bytes(job)
        if size_bytes >= _BATCH_BYTES:
            yield batch
            batch, size_bytes = [], 0
    if batch:
        yield batch
