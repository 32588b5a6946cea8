"""Gives the jobs for objects a copy on disk, so that they are read like any file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cachelens.reading.jobs import Job, Outcome


@contextmanager
def on_disk(jobs: Sequence[Job], scratch: Path) -> Iterator[tuple[list[Job], list[Outcome]]]:
    """The jobs that can be read within the block, and the outcomes of the others."""
    if not any(job.is_object for job in jobs):
        yield list(jobs), []
        return
    from cachelens.inputs.buckets import fetch_objects

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copies = {job.file: Path(folder, str(n)) for n, job in enumerate(jobs) if job.is_object}
        errors = fetch_objects(copies)
        readable = [
            Job(job.name, job.file._replace(path=str(copies[job.file])), job.known)
            if job.is_object
            else job
            for job in jobs
            if job.file not in errors
        ]
        yield readable, [Outcome(file.path, error=why) for file, why in errors.items()]
