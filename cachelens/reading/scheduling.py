"""Shares the reading among workers: small files in batches, and a huge one block by block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

import msgspec

from cachelens.formats.base import Format
from cachelens.formats.sightings import Sighted
from cachelens.inputs.discovery import PACKED_SUFFIXES
from cachelens.inputs.layouts import Decoded
from cachelens.inputs.parquet_layout import is_parquet
from cachelens.inputs.streams import BLOCK_BYTES, Block
from cachelens.reading.bulk import sift
from cachelens.reading.fetching import on_disk
from cachelens.reading.jobs import Job, Outcome, Progress
from cachelens.reading.running import read_file, read_files
from cachelens.reading.spools import Spools
from cachelens.reading.workers import bounded_map, start_workers, worker_count

_BATCH_BYTES = 16 << 20  # small files travel to a worker together
_BATCH_OBJECTS = 500
_HUGE_FILE_BYTES = 64 << 20  # a larger file is shared among the workers, block by block
_PACKING_RATIO = 8  # a guess, used only to share out the work

_unpack_events = msgspec.msgpack.Decoder(list[tuple[int, Sighted]]).decode

# A block that was decoded in a worker, with its events apart if they are packed.
_Packed = tuple[Decoded, bytes | None]


class RowWriter(Protocol):
    scratch: Path  # where spools go

    def add_rows(self, table: str, json_lines: bytes) -> None: ...

    def add_spools(self, spools: Spools) -> None: ...

    def add_sightings(self, parquet: Path) -> None: ...


def run_jobs(
    jobs: Sequence[Job],
    formats: Sequence[Format],
    writer: RowWriter,
    progress: Progress = lambda done_bytes, total_bytes: None,
    may_fork: bool = True,
    huge_bytes: int | None = None,
) -> Iterator[list[Outcome]]:
    """Outcomes are yielded once `writer` has all the rows of their files."""
    formats = [each.loaded() for each in formats]  # before a fork, after which an import can hang
    total_bytes = sum(map(work_bytes, jobs))
    done_bytes = 0

    def decode_blocks(
        pool: Executor | None, job: Job, decode: Callable[[Block], Decoded], blocks: Iterable[Block]
    ) -> Iterator[Decoded]:
        read_bytes = 0
        for decoded in _decoded_by(pool, decode, blocks) if pool else map(decode, blocks):
            read_bytes += decoded.size_bytes
            progress(done_bytes + min(read_bytes, work_bytes(job)), total_bytes)
            yield decoded

    huge_bytes = huge_bytes or _HUGE_FILE_BYTES
    shared = {job.name for job in jobs if work_bytes(job) >= huge_bytes or _is_export(job)}
    batches = list(batches_of(job for job in jobs if job.name not in shared))
    is_worth_workers = (total_bytes > _BATCH_BYTES or len(batches) > 1) and worker_count() > 1
    with start_workers() if is_worth_workers and may_fork else nullcontext() as pool:
        read = partial(_read_batch, formats=formats, scratch=writer.scratch)
        results = bounded_map(pool, read, batches) if pool else map(read, batches)
        for batch, (outcomes, spools, exports) in zip(batches, results, strict=True):
            writer.add_spools(spools)
            yield outcomes
            shared |= exports
            done_bytes += sum(work_bytes(job) for job in batch if job.name not in exports)
            progress(done_bytes, total_bytes)
        for job in jobs:
            if job.name in shared:
                map_blocks = partial(decode_blocks, pool, job)
                in_bulk = partial(sift, writer.scratch, writer.add_sightings)
                with on_disk([job], writer.scratch) as (readable, outcomes):
                    for each in readable:
                        outcomes = [read_file(each, formats, writer.add_rows, map_blocks, in_bulk)]
                yield outcomes
                done_bytes += work_bytes(job)
                progress(done_bytes, total_bytes)


def _is_export(job: Job) -> bool:
    """It is opened with DuckDB, which must not run in a forked process."""
    return job.name.endswith(".parquet") if job.is_object else is_parquet(job.file.path)


def _read_batch(
    jobs: list[Job], formats: Sequence[Format], scratch: Path
) -> tuple[list[Outcome], Spools, set[str]]:
    """Leaves out, and names, the objects that turn out to be exports."""
    objects = {job.name for job in jobs if job.is_object}
    with on_disk(jobs, scratch) as (readable, failed):
        exports = {job.name for job in readable if job.name in objects and _is_export(job)}
        logs = [job for job in readable if job.name not in exports]
        outcomes, spools = read_files(logs, formats, scratch)
    return outcomes + failed, spools, exports


def work_bytes(job: Job) -> int:
    return job.file.size_bytes * (_PACKING_RATIO if job.name.endswith(PACKED_SUFFIXES) else 1)


def batches_of(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size_bytes = 0
    for job in jobs:
        batch.append(job)
        size_bytes += work_bytes(job)
        if size_bytes >= _BATCH_BYTES or (len(batch) >= _BATCH_OBJECTS and job.is_object):
            yield batch
            batch, size_bytes = [], 0
    if batch:
        yield batch


def _decoded_by(
    pool: Executor, decode: Callable[[Block], Decoded], blocks: Iterable[Block]
) -> Iterator[Decoded]:
    for group in bounded_map(pool, partial(_decode_group, decode), _grouped(blocks)):
        for decoded, events in group:
            yield replace(decoded, events=_unpack_events(events)) if events else decoded


def _grouped(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    group: list[Block] = []
    for block in blocks:
        group.append(block)
        if sum(each.size_bytes for each in group) >= BLOCK_BYTES:
            yield group
            group = []
    yield group


def _decode_group(decode: Callable[[Block], Decoded], blocks: list[Block]) -> list[_Packed]:
    return [_packed(decode(block)) for block in blocks]


def _packed(decoded: Decoded) -> _Packed:
    """Calls come back from a worker as MessagePack: pickling them is ten times slower."""
    if all(type(event) is Sighted for _, event in decoded.events):
        return replace(decoded, events=[]), msgspec.msgpack.encode(decoded.events)
    return decoded, None
