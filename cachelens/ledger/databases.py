"""Lists a client's database as its sessions, so that only those that changed are read again."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cachelens.formats.base import Format
from cachelens.inputs.discovery import SQLITE_MAGIC, DiskFile, Listing

_SMALLEST_PAGE_BYTES = 512  # a database is whole pages, which spares most files a look
_USUAL_ROW_BYTES = 20_000  # a guess, used only to share out the work
_COMPANIONS = ("-wal", "-journal")


def list_sessions(listing: Listing, formats: Sequence[Format]) -> None:
    """A session is named `DATABASE/ID`."""
    for name, file in [each for each in listing.files.items() if _is_sqlite(each[1])]:
        for suffix in _COMPANIONS:
            listing.files.pop(name + suffix, None)
        sessions, fault = _contents(file, formats)
        if fault:
            listing.unreadable[name] = fault
        if fault or sessions is not None:
            del listing.files[name]
        listing.files |= {f"{name}/{each.session_id}": each for each in sessions or ()}


def _contents(
    file: DiskFile, formats: Sequence[Format]
) -> tuple[list[DiskFile] | None, str | None]:
    """The sessions, if it is a client's, and why some or all cannot be read."""
    # Most runs are spared these imports.
    from cachelens.inputs.sqlite_layout import fitting_tables, sessions_in
    from cachelens.inputs.streams import RefusedFile

    path, known = Path(file.path), [tables for each in formats for tables in each.loaded().tables]
    try:
        tables, fault = fitting_tables(path, known)
        sessions = [
            DiskFile(file.path, each.rows * _USUAL_ROW_BYTES, each.version, each.id)
            for each in sessions_in(path, tables)
        ]
        return sessions if tables else None, fault
    except (RefusedFile, OSError) as error:
        return None, str(error)


def _is_sqlite(file: DiskFile) -> bool:
    if file.size_bytes and not file.size_bytes % _SMALLEST_PAGE_BYTES:
        with suppress(OSError), Path(file.path).open("rb") as opened:
            return opened.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    return False
