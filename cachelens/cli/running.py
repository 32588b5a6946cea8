"""Loads logs with progress on standard error, and delivers a report."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

import cachelens
from cachelens.core.errors import CachelensError
from cachelens.core.units import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from cachelens.api import Logs
    from cachelens.pipeline import Listener
    from cachelens.reports.report import Report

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


@contextmanager
def listening() -> Iterator["Listener"]:
    from cachelens import api
    from cachelens.pipeline import Listener

    with closing(ReadingProgress()) as progress:
        token = api.listener.set(Listener(progress, tell))
        try:
            yield api.listener.get()
        finally:
            api.listener.reset(token)


def load_logs(paths: tuple[str, ...], **settings: Any) -> "Logs":
    with listening():
        return cachelens.load(*paths, **settings)


@dataclass(frozen=True)
class Output:
    as_json: bool
    html: Path | None
    opens: bool

    @classmethod
    def taken_from(cls, settings: dict[str, Any]) -> Self:
        return cls(settings.pop("as_json"), settings.pop("html"), settings.pop("opens"))

    def deliver(self, report: "Report", name: str, has_page: bool = False, text: str = "") -> None:
        """`has_page` writes the page unasked. `text` stands in for the terminal summary."""
        for warning in report.warnings:
            tell(warning)
        is_piped = bool(self.as_json or text)
        html = self.html
        if not html and (self.opens or (has_page and not is_piped)):
            html = Path(f"cachelens-{name}.html")
        if html:  # first, because a pipe into `head` ends the program at the first print
            write_text(html, report.to_html())
        if self.as_json:
            click.echo(json.dumps(report.to_dict()))
        elif text:
            click.echo(text, nl=False)
        else:
            report.show()
        if html:
            click.echo(f"Report: {printable(html)}", err=is_piped)
        if html and self.opens:
            import webbrowser

            if not webbrowser.open(html.resolve().as_uri()):
                tell("No browser was found to open it in.")


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise CachelensError(f"cannot write {path}: {error.strerror}") from None
