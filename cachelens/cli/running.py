"""Loads logs with progress on standard error, and delivers a report."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cachelens
from cachelens.cli.page_process import NoPage, PageMaker, page_process
from cachelens.core.errors import UsageError, check_path
from cachelens.core.outputs import replacing
from cachelens.core.units import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from cachelens.api import Logs
    from cachelens.pipeline import Listener
    from cachelens.reports.report import Report

_QUIET_SECONDS = 0.7
_FORMS = ("csv", "markdown", "brief", "json")


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


class ReadingProgress:
    """A bar for a run that takes a while. Only a terminal gets it: cron mails any output."""

    def __init__(self) -> None:
        self._since = time.monotonic()
        self._bar: Progress | None = None

    def __call__(self, done_bytes: int, total_bytes: int) -> None:
        if self._bar:
            stage = "Reading" if done_bytes < total_bytes else "Diagnosing"
            task = self._bar.task_ids[0]
            self._bar.update(task, total=total_bytes, completed=done_bytes, description=stage)
        elif time.monotonic() - self._since > _QUIET_SECONDS and sys.stderr.isatty():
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


class Output:
    """Make it before the logs are read, so that its page is prepared meanwhile."""

    def __init__(self, name: str, options: dict[str, Any], has_page: bool = False) -> None:
        """Takes its own out of the command's `options`. `has_page` writes the page unasked."""
        forms = [form for form in _FORMS if options.pop(f"as_{form}", False)]
        if forms == ["brief", "json"]:
            forms.pop()  # the brief form is JSON too
        if len(forms) > 1:
            raise UsageError(f"give --{forms[0]} or --{forms[1]}, not both")
        self._is_piped, self._form = bool(forms), "".join(forms)
        html, self._opens = options.pop("html", None), options.pop("opens", False)
        check_path(html)
        self._path = Path(html or f"cachelens-{name}.html")
        self._make_page: PageMaker | None = None
        self._is_page_asked_for = bool(html or self._opens)
        if self._is_page_asked_for or (has_page and not self._is_piped):
            self._make_page = click.get_current_context().with_resource(page_process())
            _check_target(self._path)

    def deliver(self, report: "Report") -> None:
        try:
            self._deliver(report)
        finally:
            report._forgo_rest()

    def _deliver(self, report: "Report") -> None:
        if self._is_piped:  # a program gets its answer only if the page that it asked for is there
            # An agent reads both streams, and the brief form has the report's own warnings.
            for warning in report._withheld if self._form == "brief" else report.warnings:
                tell(warning)
            has_page = self._write_page(report)
            self._print(report)
            if has_page:
                self._announce_page(report)
            return
        try:
            self._show(report)
        finally:
            for note in report._notes:
                tell(note)

    def _show(self, report: "Report") -> None:
        """A person need not wait for the page, so the figures come first."""
        try:
            report._show_figures()
        except (OSError, SystemExit):  # rich exits when a pipe into `head` closes
            self._write_page(report)
            raise
        if self._write_page(report):
            self._announce_page(report)
        report._show_footnotes()

    def _announce_page(self, report: "Report") -> None:
        quoting = " (it quotes prompts; --redact does not)" * report._page_has_prompts
        click.echo(f"Report: {printable(self._path)}{quoting}", err=self._is_piped)
        if self._opens:
            import webbrowser

            if not webbrowser.open(self._path.resolve().as_uri()):
                tell("No browser was found to open it in.")

    def _print(self, report: "Report") -> None:
        if self._form == "json":
            report._write_json(sys.stdout)
            click.echo()
        elif self._form == "brief":
            click.echo(json.dumps(report._brief(), separators=(",", ":")))
        elif self._form == "markdown":
            click.echo(report.to_markdown(), nl=False)
        else:
            report._write_csv(sys.stdout)

    def _write_page(self, report: "Report") -> bool:
        """Returns whether it wrote a page. A failure is an error only if it was asked for."""
        if not self._make_page:
            return False
        try:
            page = self._page(self._make_page, report)
        except NoPage as failure:
            if self._is_page_asked_for:
                raise
            tell(f"Warning: {failure}")
            return False
        with replacing(self._path) as file:
            file.write(report._with_data(page).encode())
        return True

    def _page(self, make_page: PageMaker, report: "Report") -> str:
        try:
            return make_page(report)
        except NoPage:
            with page_process(has_charts=False) as make_plain_page:
                page = make_plain_page(report)
        tell("The page has no charts: their renderer failed, as it does under `ulimit -v`.")
        return page


def _check_target(path: Path) -> None:
    from cachelens.core.settings import Settings
    from cachelens.views.targets import check_page_target

    given = click.get_current_context().params
    check_page_target(path, Settings(db=given["db"], formats=given["formats"]))
