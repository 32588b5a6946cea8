"""What the ledger asks to have read, and what it gets back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from cachelens.core.records import digest
from cachelens.core.urls import scheme_of
from cachelens.formats.base import Format
from cachelens.inputs.digests import PrefixDigests
from cachelens.inputs.discovery import DiskFile

# Takes the bytes read so far, and the bytes to read.
Progress = Callable[[int, int], None]

JOINED = "joined"  # the format of a file that holds several. Its version is the registry's


class Cluster(NamedTuple):
    address: str  # of a Dask scheduler
    notify: Callable[[str], None]


class FileRow(Struct, kw_only=True):
    file_id: int
    path: str
    is_current: bool = True
    size_bytes: int
    modified_ns: int
    read_bytes: int = 0
    content_digest: int | None = None
    format: str | None = None
    layout: str | None = None
    reader_version: int = 0
    registry_version: int = 0
    skip_reason: str | None = None
    fault: str | None = None
    records: int = 0
    repeats: int = 0
    unbilled: int = 0
    rejected: int = 0
    rejections: list[tuple[int, str]] | None = None
    checkpoint: str | None = None
    fields: dict[str, str] | None = None  # see `Reader.fields`
    unknown_counts: list[str] | None = None
    complete_until: float | None = None  # of an export
    was_present: bool | None = None  # see ledger/versions.py

    @property
    def digested_bytes(self) -> int:
        """A file may grow between its listing and its reading."""
        return max(self.size_bytes, self.read_bytes)

    def is_start_of(self, file: DiskFile, digests: PrefixDigests) -> bool:
        """Whether the file is this version, or has only grown from it."""
        if self.content_digest is None:
            return (file.size_bytes, file.modified_ns) == (self.size_bytes, self.modified_ns)
        return (
            file.size_bytes >= self.digested_bytes
            and digests.of(self.digested_bytes) == self.content_digest
        )


class Job(Struct):
    name: str
    file: DiskFile
    known: FileRow | None

    @property
    def is_object(self) -> bool:
        return scheme_of(self.file.path) is not None


class Outcome(Struct):
    """How the new rows relate to those that the ledger has for the path."""

    name: str
    row: FileRow | None = None  # None leaves the ledger as it is
    error: str | None = None
    lacks_format: bool = False  # the error is that the user's own format is missing, or has changed
    dropped_ids: list[int] = field(default_factory=list)  # their rows are void
    # After a resumed read, the rows of `resumed_id` move to the file's own id.
    resumed_id: int | None = None
    resumed_line: int = 0
    open_lines: list[int] = field(default_factory=list)


def registry_version(formats: Sequence[Format]) -> int:
    """When this changes, another format may claim a file."""
    return digest(*((log_format.name, log_format.version) for log_format in formats)) >> 1
