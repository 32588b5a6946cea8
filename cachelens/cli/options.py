"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


ledger = click.option(
    "--db", metavar="FILE", help="The ledger, or :memory: for none. [env: CACHELENS_DB]"
)
prices = click.option(
    "--prices", metavar="FILE", help="Your own rates, aliases and discounts (TOML)."
)
timezone = click.option(
    "--timezone", metavar="ZONE", help="For days, and log times without a zone."
)
period = together(
    click.option("--since", metavar="DAY", help="The first day, such as 2026-05-19, or 7d."),
    click.option("--until", metavar="DAY", help="The last day, included."),
)
logs = together(
    click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False)),
    timezone,
    click.option("--project", metavar="NAME", help="Only this project."),
    click.option("--model", metavar="NAME", help="The model of logs that name none."),
    prices,
    click.option(
        "--format",
        "formats",
        multiple=True,
        metavar="FILE",
        help="A definition of your own log format (TOML).",
    ),
    click.option(
        "--min-tokens",
        type=click.IntRange(0, 10**9),
        metavar="N",
        help="The smallest miss, in re-billed tokens. [default: 1024]",
    ),
    ledger,
)
json_output = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
output = together(
    json_output,
    click.option("--html", type=OUTPUT_FILE, metavar="FILE", help="Write the page here."),
)
