"""Follows growing logs. It keeps a ledger of its own in memory, so it locks nobody out."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from watchfiles import watch

from cachelens.clients import listed_agents
from cachelens.core.database import sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.settings import Settings
from cachelens.diagnosis.causes import CAUSES
from cachelens.inputs.discovery import DiskFile, list_files
from cachelens.ledger.scope import STANDARD_INPUT, read_scope, resolved_roots
from cachelens.ledger.store import attach_in_memory
from cachelens.pipeline import Listener, Workspace
from cachelens.pricing.book import Terms
from cachelens.results.calls import Calls
from cachelens.sections import running, waste
from cachelens.sections.intake import Problem, intake


class Update(NamedTuple):
    running: running.Running
    misses: list[waste.Miss]
    problems: list[Problem]


def follow(paths: Sequence[str], settings: Settings, listener: Listener) -> Iterator[Update]:
    """The first update comes once what is in the logs already has been read."""
    if STANDARD_INPUT in paths:
        raise UsageError("watch follows files and folders, not standard input")
    roots = [root for root in resolved_roots(paths) if paths or root.exists()]
    if not roots:
        raise CachelensError(f"no log folder of {listed_agents('or')} exists; give a PATH")
    workspace = Workspace(settings)
    with closing(workspace.db):
        follower = _Follower(workspace, roots, listener)
        yield Update(running.Running(), [], [])
        # The timeout also catches what sends no event: network drives, and rotated files.
        for _ in watch(
            *roots,
            watch_filter=None,
            debounce=300,
            rust_timeout=700,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if update := follower.refresh():
                yield update


class _Follower:
    def __init__(self, workspace: Workspace, roots: list[Path], listener: Listener) -> None:
        self._workspace, self._roots = workspace, roots
        self._files: dict[str, DiskFile] = list_files(roots).files
        self._announced: set[tuple[str, str]] = set()
        attach_in_memory(workspace.db, "ledger")
        read_scope(workspace.db, [*map(str, roots)], workspace.formats, listener.progress)
        workspace.db.run(sql("sections/running/watch_tables"))
        workspace.book.tiers(Terms("claude-sonnet-4-6"))  # loads the prices before they are urgent
        self._suspects: set[tuple[str, int | None]] = set()
        self._reported: set[tuple[str, int | None]] = set()

    def refresh(self) -> Update | None:
        workspace, db = self._workspace, self._workspace.db
        files = list_files(self._roots).files
        changed = [name for name, file in files.items() if self._files.get(name) != file]
        self._files = files
        if not changed:
            return None
        paths = [str(root) for root in self._roots if root.exists()]
        workspace.unreadable = read_scope(db, paths, workspace.formats, Listener().progress)
        db.run(
            "CREATE OR REPLACE TABLE changed_paths AS SELECT unnest($paths) AS path", paths=changed
        )
        db.run(sql("ledger/sql/recent"))
        calls = workspace.diagnose()
        db.run("CREATE OR REPLACE TABLE own AS FROM chosen($s)", s=calls.selection.as_parameter())
        db.run(sql("sections/running/watched"))
        query = "SELECT public_id(request_id, key), session_id FROM diagnosed SEMI JOIN unsettled"
        fresh = set(db.tuples(f"{query} USING (key)")) - self._announced
        misses = [
            miss
            for miss in waste.misses(calls)
            if (miss.request_id, miss.session_id) in fresh and not CAUSES[miss.cause].is_expected
        ]
        self._announced |= {(miss.request_id, miss.session_id) for miss in misses}
        misses.sort(key=lambda miss: (miss.file, miss.line))
        return Update(
            db.row(running.Running, sql("sections/running/running")),
            misses,
            self._lasting_problems(calls),
        )

    def _lasting_problems(self, calls: Calls) -> list[Problem]:
        """A line that is rejected once may only be half written."""
        found = intake(calls)
        problems = {(each.file, each.line): each for each in (*found.rejections, *found.unreadable)}
        lasting = (problems.keys() & self._suspects) - self._reported
        self._suspects, self._reported = set(problems), self._reported | lasting
        return [problem for place, problem in problems.items() if place in lasting]
