"""Finds the files under the paths that the user gave."""

import os
import stat
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cachelens.clients import home_marks, logs_of_home

PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz")
SQLITE_MAGIC = b"SQLite format 3\0"
_SPECIAL, _SEEN = "not a regular file", "a link to a folder that is read already"
HARMLESS_REASONS = (_SPECIAL, _SEEN)  # for leaving a path out: they hide no call

_IGNORED_FOLDERS = {".git", ".venv", "node_modules", "__pycache__"}


class DiskFile(NamedTuple):
    path: str  # or an object's URL, until it is fetched
    size_bytes: int
    modified_ns: int
    session_id: str | None = None  # where the log is one session of a database


@dataclass
class Listing:
    files: dict[str, DiskFile] = field(default_factory=dict)  # by stored name
    unreadable: dict[str, str] = field(default_factory=dict)  # stored name: reason
    lacking_format: set[str] = field(default_factory=set)  # of those, the ones that need --format
    links: list[str] = field(default_factory=list)  # that were followed


def stored_name(path: str | Path) -> str:
    """File names need not be valid UTF-8, but the ledger's text must be."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def located(path: Path) -> tuple[Path, str | None]:
    """The file behind a stored name, and the session if that is a database."""
    return (path.parent, path.name) if path.parent.is_file() else (path, None)


def is_under(name: str, roots: Iterable[str]) -> bool:
    return any(
        name == root or name.startswith((root.rstrip(os.sep) + os.sep, f"{root}/"))  # a URL's
        for root in roots
    )


def list_files(roots: Iterable[Path], left_out: Collection[str] = ()) -> Listing:
    """`left_out` are real paths, and are passed over under any name that links give them.

    To close any descriptor of the ledger would release this process's lock on it.
    """
    listing, shunned = Listing(), set()
    for path in left_out:
        with suppress(OSError):
            status = Path(path).stat()
            shunned.add((status.st_dev, status.st_ino))
    for root in roots:
        if os.path.lexists(root) and not is_under(str(root), left_out):
            _walk(str(root), left_out, shunned, listing)
    return listing


def _walk(
    root: str, left_out: Collection[str], shunned: set[tuple[int, int]], listing: Listing
) -> None:
    visited = set()
    # Links wait until the real folders are done, so that a file keeps its real path.
    paths = [root]
    links: list[str] = []
    while paths or links:
        listing.links += [] if paths else links[-1:]
        path = (paths or links).pop()
        try:
            status = os.stat(path)  # noqa: PTH116 (Path objects triple the time of a large listing)
            if (status.st_dev, status.st_ino) in shunned:
                continue
            if stat.S_ISREG(status.st_mode):
                listing.files[stored_name(path)] = DiskFile(
                    path, status.st_size, status.st_mtime_ns
                )
            elif not stat.S_ISDIR(status.st_mode):
                listing.unreadable[stored_name(path)] = _SPECIAL
            elif (status.st_dev, status.st_ino) in visited:
                listing.unreadable[stored_name(path)] = _SEEN
            else:
                visited.add((status.st_dev, status.st_ino))
                for entry in _entries(path, is_root=path == root):
                    inner = os.fspath(entry)
                    is_ignored = entry.name in _IGNORED_FOLDERS or inner in left_out
                    if not (is_ignored or _is_sqlite_index(inner)):
                        (links if entry.is_symlink() else paths).append(inner)
        except OSError as error:
            is_dangling = isinstance(error, FileNotFoundError) and Path(path).is_symlink()
            reason = "a link to nothing" if is_dangling else (error.strerror or "unreadable")
            listing.unreadable[stored_name(path)] = reason


def _entries(folder: str, is_root: bool) -> Sequence[os.DirEntry[str] | Path]:
    """In an agent's home these are its logs alone: the rest may hold login tokens or copies.

    A folder in that home which holds none of them is the user's own, and is read as any other.
    """
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    homes = [*Path(folder).parents] if is_root else []
    if not home_marks().isdisjoint(entry.name for entry in entries):
        homes.append(Path(folder))
    logs = (log for home in homes for log in logs_of_home(home))
    inside = {log for log in logs if Path(folder) in log.parents}
    # A database's new rows go to its write-ahead log, so a watcher must see that change.
    wals = {wal for log in inside if (wal := Path(f"{log}-wal")).exists()}
    return sorted(inside | wals) or entries


def _is_sqlite_index(path: str) -> bool:
    """The index of a database's write-ahead log holds no data, and even a read changes it."""
    return path.endswith("-shm") and Path(f"{path.removesuffix('-shm')}-wal").is_file()
