"""Reads the paths of a report, and gathers the ledger's calls from under them."""

import os
import shutil
import stat
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cachelens.clients import agent_log_folders, agents
from cachelens.core.database import Database
from cachelens.core.errors import CachelensError
from cachelens.core.extras import require_package
from cachelens.core.privacy import private_files
from cachelens.core.urls import scheme_of
from cachelens.formats.base import Format
from cachelens.inputs.bucket_url import bucket_of
from cachelens.inputs.discovery import (
    DiskFile,
    Listing,
    is_under,
    list_files,
    stored_name,
)
from cachelens.inputs.remotes import Remotes
from cachelens.ledger.databases import list_sessions
from cachelens.ledger.ingest import Cluster, Progress, ingest
from cachelens.ledger.moved_folders import follow_folders
from cachelens.ledger.moves import has_any_under, stored_paths
from cachelens.ledger.servers import choose_store
from cachelens.ledger.store import DURABLE, PIPED
from cachelens.ledger.versions import settle_versions

STANDARD_INPUT = "-"


def resolved_roots(paths: Sequence[str]) -> list[Path]:
    """Those on disk."""
    given = [Path(path).expanduser() for path in paths if not scheme_of(path)]
    return [*map(_real, given if paths else agent_log_folders())]


def walked_paths(paths: Sequence[str]) -> list[Path]:
    """With no path, only the logs in the agents' folders: some keep login tokens beside them."""
    if paths:
        return resolved_roots(paths)
    folders = (each for agent in agents().values() for each in agent.logs)
    return [log for each in folders for root in each.paths() for log in each.logs_in(_real(root))]


class OwnLogs(NamedTuple):
    """What was read in the folders of an agent on this machine."""

    folders: list[str]
    logs: list[str]  # the newest first; none if logs of their kind were read elsewhere too


def agents_found(db: Database) -> dict[str, OwnLogs]:
    """By source."""
    folders = {
        source: [
            stored_name(_real(path))
            for each in agent.logs
            for path in each.paths()
            if path.exists()
        ]
        for source, agent in agents().items()
    }
    query = "SELECT path, format FROM ledger.files WHERE format NOTNULL ORDER BY modified_ns DESC"
    logs = db.tuples(query) if any(folders.values()) else []
    found = {}
    for source, names in folders.items():
        if own := [(path, kind) for path, kind in logs if names and is_under(path, names)]:
            paths, kinds = [path for path, _ in own], {kind for _, kind in own}
            used = [
                name for name in dict.fromkeys(names) if any(is_under(p, [name]) for p in paths)
            ]
            is_all = len(own) == sum(kind in kinds for _, kind in logs)
            found[source] = OwnLogs(used, paths if is_all else [])
    return found


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def root_names(paths: Sequence[str]) -> list[str]:
    """What the ledger's names of the files under the paths start with."""
    return [*map(stored_name, resolved_roots(paths)), *Remotes.among(paths).names]


@private_files()
def read_scope(
    db: Database,
    paths: Sequence[str],
    own_files: Collection[str],
    formats: Sequence[Format],
    progress: Progress,
    reread: bool = False,
    cluster: Cluster | None = None,
) -> dict[str, str]:
    """Creates `ledger.paths`. Returns the unreadable files, with reasons."""
    pipes = [path for path in dict.fromkeys(paths) if is_pipe(path)]
    kept_paths = [path for path in paths if path not in pipes]
    roots = resolved_roots(kept_paths) if kept_paths or not pipes else []
    remotes = Remotes.among(paths)
    names = [*map(stored_name, roots), *remotes.names]
    stored = stored_paths(db)
    history = {name for name in stored if is_under(name, names)}
    local_paths = (path for path in kept_paths if not scheme_of(path))
    for path, root, root_name in zip(local_paths, roots, names, strict=False):
        if not os.path.lexists(root) and not has_any_under(history, root_name):
            raise CachelensError(f"{path} does not exist; expected a log file, a folder or -")

    if cluster:
        require_package("distributed", "--scheduler")
        if remotes.tables or pipes:
            cluster.notify("PostgreSQL and pipes are read here, and not by the Dask workers.")
    listing = list_files(roots if paths else walked_paths(paths), own_files)
    list_sessions(listing, formats)
    has_moves = follow_folders(db, names[: len(roots)], listing, history, stored - history)
    for prefix in remotes.buckets:
        from cachelens.inputs.buckets import endpoint_of, list_objects

        listing.files |= (objects := list_objects(prefix))
        choose_store(db, bucket_of(prefix), endpoint_of(prefix), objects)
    ingest(db, DURABLE, listing, formats, progress, reread, cluster)
    for url in remotes.tables:
        require_package("psycopg", "reading PostgreSQL")
        from cachelens.ledger.spend_days import ingest_table

        listing.files |= ingest_table(db, url, formats, progress, reread).files
    piped = Listing()
    for number, path in enumerate(pipes):
        name = "<stdin>" if path == STANDARD_INPUT else stored_name(path)
        piped.files[name] = _spooled(path, db.scratch / f"pipe-{number}")
    if pipes:
        ingest(db, PIPED, piped, formats, progress)
    for file in piped.files.values():
        Path(file.path).unlink()

    on_disk = (listing.files.keys() | piped.files.keys()) - listing.unreadable.keys()
    if has_moves or remotes.names:  # a server's history may have been brought here too
        history = {name for name in stored_paths(db) if is_under(name, names)}
    covered = {name: name in on_disk for name in history | on_disk}
    states = covered | dict.fromkeys(listing.lacking_format)
    db.fill("ledger/sql/paths", ({"path": name, "is_on_disk": on} for name, on in states.items()))
    settle_versions(db)
    return listing.unreadable


def gather_sightings(db: Database, has_history: bool) -> None:
    """Creates `ledger.files` and `ledger.sightings`, once the scope is read."""
    db.create("ledger/sql/files", has_history=has_history)
    db.create("ledger/sql/sightings")
    db.create("ledger/sql/session_totals")


def is_pipe(path: str) -> bool:
    """Standard input, or a shell's `<(...)`. Neither can be read twice, so neither is stored."""
    try:
        return path == STANDARD_INPUT or stat.S_ISFIFO(Path(path).stat().st_mode)
    except (OSError, ValueError):
        return False


def _spooled(path: str, target: Path) -> DiskFile:
    source: BinaryIO = sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
    with source, target.open("wb") as file:
        shutil.copyfileobj(source, file)
        return DiskFile(str(target), file.tell(), 0)
