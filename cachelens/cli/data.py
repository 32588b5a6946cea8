"""Commands that query, follow, export and remove calls."""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

import cachelens
from cachelens.cli import options, values
from cachelens.cli.failures import interruptible
from cachelens.cli.help import command
from cachelens.cli.running import Output, listening, load_logs, tell
from cachelens.core.errors import UsageError
from cachelens.core.units import plural, printable

if TYPE_CHECKING:
    from cachelens.ledger.forgetting import Doomed

_CLEAR_LINE = "\r\x1b[K"


@command("Run a read-only query.", usual="--csv --json --since --until")
@click.argument("query")
@options.period
@options.logs
@options.json_output
@options.csv_output
def sql(query: str, as_json: bool, as_csv: bool, **settings: Any) -> None:
    """Run a read-only query on the views requests, misses, sessions and daily.

    \b
    Example:
      cachelens sql "SELECT day, cost_usd FROM daily" --demo
    """
    from cachelens.render import tables
    from cachelens.views.queries import check_read_only

    if as_json and as_csv:
        raise UsageError("give --csv or --json, not both")
    check_read_only(query)
    with load_logs(**settings) as logs:
        frame = logs.sql(query)
        for warning in logs.warnings:
            tell(warning)
    if as_json:
        click.echo(tables.frame_json(frame))
    elif as_csv:
        tables.write_csv(sys.stdout, frame.columns, frame.iter_rows())
    else:
        tables.show_frame(frame)


@command(
    "Show the rates in use, or fetch newer ones.",
    usual="--update --prices",
    unlisted=options.MISS_SIZES,
)
@click.option("--update", is_flag=True, help="First fetch the list that genai-prices publishes.")
@options.period
@options.logs
@options.json_output
@options.brief_output
def prices(update: bool, **settings: Any) -> None:
    """Show the rates of the models in the logs, with the date and source of the price list.

    With --update and no PATH, it reads no logs. A failed update leaves the old list in use.

    \b
    Example:
      cachelens prices --demo
    """
    if update:
        from cachelens.pricing.updating import update_prices

        found = update_prices()
        said = (
            f"The price list is now of {found.price_list_date}, from {found.price_list_source}: "
            f"{plural(found.new_models, 'new model')}, and {found.changed_models:,} with other "
            "prices."
        )
        if not settings["paths"]:
            as_json = settings["as_json"] or settings["as_brief"]
            click.echo(json.dumps(found._asdict()) if as_json else printable(said))
            return
        tell(said)
    output = Output("prices", settings)
    with load_logs(**settings) as logs:
        output.deliver(logs.prices())


@command("Follow growing logs, and announce misses.", usual="--min-usd --json")
@options.paths
@options.reading
@click.option(
    "--min-usd",
    type=values.dollars,
    default="0",
    metavar="N",
    help="The cheapest miss to announce.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line per notice.")
@options.ledger
def watch(paths: tuple[str, ...], min_usd: float, as_json: bool, **settings: Any) -> None:
    """Follow growing logs and new files, and announce each avoidable miss. Ctrl-C stops.

    \b
    Example:
      cachelens watch --min-usd 0.10
    """
    from cachelens.core.settings import Settings
    from cachelens.render.json_output import fields_of, json_pieces
    from cachelens.sections.running import wording
    from cachelens.watching import follow

    with suppress(KeyboardInterrupt), interruptible():
        with listening() as listener:
            updates = follow(paths, Settings(**settings), listener)
            shown = wording.status(next(updates).running)
        tell("Watching. Totals count from now.")
        is_terminal = sys.stderr.isatty()
        for running, misses, problems in updates:
            click.echo(_CLEAR_LINE * is_terminal, nl=False, err=True)
            for problem in problems:
                tell(f"Rejected: {problem.file}:{problem.line or ''}: {problem.reason}")
            for miss in misses:
                if miss.rebilled_usd is None or miss.rebilled_usd >= min_usd:
                    click.echo(
                        "".join(json_pieces(fields_of(miss)))
                        if as_json
                        else printable(wording.notice(miss))
                    )
            status = wording.status(running)
            if is_terminal or status != shown:
                click.echo(shown := status, nl=not is_terminal, err=True)


@command(
    "Write calls to Parquet or CSV, with no prompt text.", usual="--label --redact --since --until"
)
@click.argument("file", type=options.INPUT_PATH)
@click.option(
    "--label",
    "labels",
    multiple=True,
    type=values.label,
    metavar="NAME=VALUE",
    help="Put this on every call: user, team, project, or a name of your own.",
)
@options.period
@options.logs
def export(
    file: str, paths: tuple[str, ...], labels: tuple[tuple[str, str], ...], **settings: Any
) -> None:
    """Write calls and their evidence to FILE, with no prompt text.

    A .parquet file can be read like any log, so a team's exports roll up into one report.
    A .csv file is for spreadsheets. FILE may be in a bucket: s3://BUCKET/KEY.

    \b
    Example:
      cachelens export laptop.parquet --label user=dev-1 --demo
    """
    with listening():
        calls = cachelens.export(file, *paths, labels=dict(labels), **settings)
    click.echo(printable(f"Wrote {plural(calls, 'call')} to {file}"))


@command("Remove history from the ledger.", usual="--since --until --yes")
@options.paths
@options.period
@options.timezone
@options.ledger
@options.yes
def forget(paths: tuple[str, ...], yes: bool, **settings: Any) -> None:
    """Remove the history of a path, a period or both from the ledger. Logs are not touched.

    \b
    Example:
      cachelens forget old-logs/ --until 2026-11-08 --yes
    """
    from cachelens import pipeline
    from cachelens.core.settings import Settings

    def described(doomed: "Doomed") -> str:
        return f"{plural(doomed.calls, 'call')} from {plural(doomed.files, 'file')}"

    def approve(doomed: "Doomed") -> bool:
        return yes or click.confirm(f"Remove {described(doomed)} for good?", err=True)

    with listening() as listener:
        doomed = pipeline.forget(paths, Settings(**settings), listener, approve)
    click.echo(
        f"Removed {described(doomed)}." if doomed.files else "The ledger holds no such call."
    )
    if doomed.files_on_disk:
        still = plural(doomed.files_on_disk, "file")
        tell(f"Still on disk, and read again by the next report that covers them: {still}.")
    if doomed.remote_files:
        tell("What the database or bucket still holds is read again by the next report on it.")
