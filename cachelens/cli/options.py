"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from cachelens.cli import values

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
INPUT_PATH = click.Path(readable=False)  # for completion: the commands check it themselves
OUTPUT_FILE = click.Path(dir_okay=False)


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


MISS_SIZES = "--min-tokens --min-share"  # A command that shows no miss or waste ignores them.

ledger = click.option(
    "--db",
    type=INPUT_PATH,
    metavar="FILE",
    help="The ledger, or :memory: for none. [env: CACHELENS_DB]",
)
prices = click.option(
    "--prices",
    type=INPUT_PATH,
    metavar="FILE",
    help="Your own rates, aliases and discounts (TOML).",
)
timezone = click.option(
    "--timezone", metavar="ZONE", help="For days, and log times without a zone."
)
period = together(
    click.option("--since", metavar="DAY", help="The first day: 2026-05-19, yesterday or 7d."),
    click.option("--until", metavar="DAY", help="The last day, included."),
)
paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=INPUT_PATH)
reading = together(
    timezone,
    click.option("--project", metavar="NAME", help="Only this project."),
    click.option("--team", metavar="NAME", help="Only this team, by name or id."),
    click.option("--user", metavar="NAME", help="Only this user, by email or id."),
    click.option("--key", metavar="NAME", help="Only this API key, by alias or hash."),
    click.option("--model", metavar="NAME", help="The model of logs that name none."),
    prices,
    click.option(
        "--format",
        "formats",
        type=INPUT_PATH,
        multiple=True,
        metavar="FILE",
        help="A definition of your own log format (TOML).",
    ),
    click.option(
        "--min-tokens",
        type=values.tokens,
        metavar="N",
        help="The smallest miss, in re-billed tokens. [default: 1024]",
    ),
    click.option(
        "--min-share",
        type=values.share,
        default="0",
        metavar="SHARE",
        help="A miss re-bills more than this share of the prompt, such as 5%.",
    ),
    click.option(
        "--redact", is_flag=True, help="Replace all names by pseudonyms, and quote no text."
    ),
    click.option("--reread", is_flag=True, help="Read every file again from its start."),
    click.option("--scheduler", metavar="ADDRESS", help="Read on this Dask cluster."),
)
demo = click.option("--demo", is_flag=True, help="Read simulated logs that come with cachelens.")
logs = together(paths, demo, reading, ledger)
policies = click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="P",
    help="none, ttl:5m, ttl:1h, ttl:30m, ttl:12h, fixed:PAIRS, sliding:PAIRS, stepped:LOW-HIGH, "
    "compact:TOKENS, idle:TOKENS, limit:[TOOL=]TOKENS, keepalive:MINUTES, prefix or model:NAME, "
    "joined by +. May be repeated.",
)
quote = click.option("--quote", is_flag=True, help="Show in the page where prompts changed.")
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
json_output = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
brief_output = click.option(
    "--brief", "as_brief", is_flag=True, help="Print short JSON, for an agent to read."
)
csv_output = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
markdown_output = click.option(
    "--markdown", "as_markdown", is_flag=True, help="Print the report for chat or mail."
)
output = together(
    json_output,
    brief_output,
    click.option("--html", type=OUTPUT_FILE, metavar="FILE", help="Write the page here."),
    click.option("--open", "opens", is_flag=True, help="Open the page in a browser."),
)
