"""Commands that report on logs."""

from pathlib import Path
from typing import Any

import click

from cachelens.cli import options
from cachelens.cli.running import deliver, load_logs


@click.command()
@options.period
@options.logs
@options.output
def analyze(as_json: bool, html: Path | None, **settings: Any) -> None:
    """Summarize the bill and its cache misses, and write cachelens-report.html.

    A PATH is a file, a folder or - for standard input, plain or gzipped. With no PATH, the log
    folders of Claude Code, Codex and Pi are read.

    \b
    Example:
      cachelens analyze sample_logs/
    """
    with load_logs(**settings) as logs:
        deliver(logs.analyze(), as_json, html, "cachelens-report.html")


@click.command()
@click.argument("request_id")
@options.logs
@options.output
def explain(request_id: str, as_json: bool, html: Path | None, **settings: Any) -> None:
    """Show the evidence for one miss.

    \b
    Example:
      cachelens explain msg_01bot15c2n3 sample_logs/
    """
    with load_logs(**settings) as logs:
        deliver(logs.explain(request_id), as_json, html)
