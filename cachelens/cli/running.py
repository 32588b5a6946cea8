"""Loads logs with progress on standard error, and delivers a report."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cachelens.errors import CachelensError
from cachelens.units import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from cachelens.api import Logs
    from cachelens.report import Report

_QUIET_SECONDS = 0.7
_PLAIN_INTERVAL_SECONDS = 10


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


class ReadingProgress:
    """A bar on a terminal; elsewhere, a line now and then. Short runs show nothing."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._bar: Progress | None = None

    def __call__(self, done_bytes: int, total_bytes: int) -> None:
        waited = time.monotonic() - self._since
        if not sys.stderr.isatty():
            if waited > _PLAIN_INTERVAL_SECONDS:
                self._since = time.monotonic()
                tell(f"Read {done_bytes >> 20:,} of {total_bytes >> 20:,} MB")
        elif self._bar:
            stage = "Reading" if done_bytes < total_bytes else "Diagnosing"
            self._bar.update(self._bar.task_ids[0], completed=done_bytes, description=stage)
        elif waited > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True)
            self._bar.add_task("Reading", total=total_bytes, completed=done_bytes)
            self._bar.start()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def load_logs(paths: tuple[str, ...], **settings: Any) -> "Logs":
    from cachelens.api import Logs
    from cachelens.workspace import Listener, Settings, open_workspace

    progress = ReadingProgress()
    try:
        return Logs(open_workspace(paths, Settings(**settings), Listener(progress, tell)))
    finally:
        progress.close()


def deliver(report: "Report", as_json: bool, html: Path | None, default_html: str = "") -> None:
    for warning in report.warnings:
        tell(warning)
    if default_html and not (html or as_json):
        html = Path(default_html)
    if html:  # first, because a pipe into `head` ends the program at the first print
        write_text(html, report.to_html())
    if as_json:
        click.echo(json.dumps(report.to_dict()))
    else:
        report.show()
    if html:
        click.echo(f"Report: {printable(html)}", err=as_json)


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise CachelensError(f"cannot write {path}: {error.strerror}") from None
