"""Follows growing logs: a loop over the pipeline. It holds the ledger only while it updates."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from watchfiles import watch

from cachelens.clients import listed_agents
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.settings import Settings
from cachelens.core.urls import scheme_of
from cachelens.inputs.discovery import DiskFile, list_files
from cachelens.ledger.scope import STANDARD_INPUT, resolved_roots, walked_paths
from cachelens.ledger.store import LedgerBusy
from cachelens.pipeline import Listener, Pipeline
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
    if any(map(scheme_of, paths)):
        raise UsageError("watch follows files and folders; for a URL, run a report from cron")
    roots = [root for root in resolved_roots(paths) if paths or root.exists()]
    if not roots:
        raise CachelensError(f"no log folder of {listed_agents('or')} exists; give a PATH")
    pipeline = Pipeline(paths, settings, is_repeated=True)
    with closing(pipeline.db):
        follower = _Follower(pipeline, paths, listener)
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
    def __init__(self, pipeline: Pipeline, paths: Sequence[str], listener: Listener) -> None:
        self._pipeline, self._paths = pipeline, paths
        self._quiet = Listener(notify=listener.notify)
        self._files = self._listed()
        self._announced: set[tuple[str, str]] = set()
        self._suspects: set[tuple[str, int | None]] = set()
        self._reported: set[tuple[str, int | None]] = set()
        with pipeline.updated(listener) as calls:
            running.begin(calls)

    def refresh(self) -> Update | None:
        known, self._files = self._files, self._listed()
        if self._files.items() <= known.items():
            return None
        try:
            with self._pipeline.updated(self._quiet) as calls:
                return Update(
                    running.totals(calls), self._new_misses(calls), self._lasting_problems(calls)
                )
        except LedgerBusy:
            self._files = known  # so the next turn tries again
            return None

    def _listed(self) -> dict[str, DiskFile]:
        paths = walked_paths(self._paths)
        paths += [Path(f"{path}-wal") for path in paths]  # a database's new rows go there first
        return list_files(paths, self._pipeline.own_files).files

    def _new_misses(self, calls: Calls) -> list[waste.Miss]:
        new = running.wasteful_misses(calls) - self._announced
        self._announced |= new
        misses = (
            [m for m in waste.misses(calls) if (m.request_id, m.session_id) in new] if new else []
        )
        return sorted(misses, key=lambda miss: (miss.file, miss.line))

    def _lasting_problems(self, calls: Calls) -> list[Problem]:
        """A line that is rejected once may only be half written."""
        found = intake(calls)
        problems = {(each.file, each.line): each for each in (*found.rejections, *found.unreadable)}
        lasting = (problems.keys() & self._suspects) - self._reported
        self._suspects, self._reported = set(problems), self._reported | lasting
        return [problem for place, problem in problems.items() if place in lasting]
