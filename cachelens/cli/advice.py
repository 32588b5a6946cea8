"""Commands that say what to change."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

import cachelens
from cachelens.cli import options, values
from cachelens.cli.help import command
from cachelens.cli.running import Output, load_logs, tell
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.units import plural, usd

if TYPE_CHECKING:
    from cachelens.reports.depth.study import Plan


@command("Make those changes to this machine's agents.", usual="--dry-run --only --undo --live")
@click.option("--only", default="", metavar="N,...", help="These changes, by number or setting.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@options.yes
@click.option("--undo", is_flag=True, help="Give each key that was applied its earlier value.")
@click.option("--live", is_flag=True, help="Set up the status line and the hooks, not the plan.")
@options.period
@options.logs
def apply(only: str, dry_run: bool, yes: bool, undo: bool, live: bool, **settings: Any) -> None:
    """Make the plan's changes to the settings of this machine's agents.

    It shows each file's diff and asks first. No other command changes a setting.

    \b
    Example:
      cachelens apply --dry-run --demo
    """
    from cachelens import applying
    from cachelens.render.completion import Completion
    from cachelens.render.terminal import Screen
    from cachelens.settings_files import editing

    screen, chosen = Screen(), only.replace(",", " ").split()
    if undo:
        proposal = applying.propose_undo(screen, chosen, live)
    elif live:
        if chosen:
            raise UsageError("--live makes none of the plan's changes; give --only in another run")
        proposal = applying.propose_live(screen)
    else:
        with load_logs(**settings) as logs:
            screen = Screen(complete=Completion(logs._arguments))
            proposal = applying.propose_plan(screen, logs._calls, chosen)
    if settings["demo"]:
        screen.say("No file was changed: this is a demo.")
        return
    if dry_run or not (proposal.rewrites or (undo and proposal.edits)):
        screen.say("No file was changed.")
        return
    if not (yes or sys.stdin.isatty()):
        raise CachelensError("no file was changed: there is no terminal to ask in, so add --yes")
    if not (yes or click.confirm("Make these changes?", err=True)):
        screen.say("No file was changed.")
        return
    (editing.undo if undo else editing.make)(proposal.edits)
    changed = f"Changed {plural(len(proposal.rewrites), 'file')}."
    screen.say(
        changed if undo else f"{changed} New sessions follow. To undo: cachelens apply --undo"
    )


@command("Replay the logs under other cache policies.", usual="--policy --since --until")
@options.policies
@options.period
@options.logs
@options.output
def whatif(policies: tuple[str, ...], **settings: Any) -> None:
    """Replay the logs under other cache policies.

    With no --policy, it tries a range of them and ranks them.

    \b
    Example:
      cachelens whatif --policy ttl:1h --policy compact:60k --demo
    """
    output = Output("whatif", settings)
    with load_logs(**settings) as logs:
        output.deliver(logs.whatif(*policies))


@command(
    "Price a conversation before there are logs.",
    usual="--model --system --exchange --current --policy",
)
@click.option("--model", metavar="NAME", help="The model to price.")
@click.option("--system", type=int, metavar="TOKENS", help="The system prompt and tools.")
@click.option("--exchange", type=int, metavar="TOKENS", help="One past message and its reply.")
@click.option("--current", type=int, metavar="TOKENS", help="The new message.")
@click.option(
    "--turns",
    type=values.counts,
    default="20,40,100",
    metavar="N,N",
    show_default=True,
    help="Lengths to compare.",
)
@click.option(
    "--gap",
    "gap_seconds",
    type=values.seconds,
    metavar="TIME",
    help="Between turns. [default: 30s]",
)
@options.policies
@click.option(
    "--from-logs",
    "paths",
    multiple=True,
    type=options.INPUT_PATH,
    metavar="PATH",
    help="Fit the sizes and gap to these logs.",
)
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=options.INPUT_PATH,
    metavar="FILE",
    help="Their own format (TOML).",
)
@options.prices
@options.ledger
@options.output
def simulate(
    policies: tuple[str, ...],
    paths: tuple[str, ...],
    formats: tuple[str, ...],
    db: str | None,
    **profile: Any,
) -> None:
    """Price a made-up conversation under each policy. Input cost only.

    \b
    Example:
      cachelens simulate --model claude-haiku-4-5 --system 82 --exchange 190 --current 124
    """
    output = Output("simulate", profile)
    settings = {
        "db": db,
        "formats": formats,
        "model": profile["model"],
        "prices": profile["prices"],
    }
    with load_logs(paths, **settings) if paths else nullcontext() as logs:
        for warning in logs.warnings if logs else ():
            tell(warning)
        output.deliver(cachelens.simulate(*policies, from_logs=logs, **profile))


@command(
    "Ask a model how much history replies need.",
    usual="--judge --limit --base-url",
    unlisted="--redact",
)
@click.option(
    "--judge",
    default="claude-sonnet-4-6",
    show_default=True,
    metavar="MODEL",
    help="The model to ask.",
)
@click.option("--base-url", metavar="URL", help="A gateway that speaks Anthropic's API.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    metavar="N",
    help="Turns to sample.",
)
@options.yes
@options.logs
@options.output
def depth(judge: str, base_url: str | None, limit: int, yes: bool, **settings: Any) -> None:
    """Ask a judge model how much history replies need.

    This is the only command that sends the text of your logs anywhere. It shows the estimated
    cost and asks first. It needs the `depth` extra and ANTHROPIC_API_KEY.

    \b
    Example:
      cachelens depth logs/ --limit 20
    """
    from cachelens.reports.depth import study

    def approve(plan: "Plan") -> bool:
        tell(
            f"This sends the text of {plural(plan.turns, 'turn')}, each with its history, to "
            f"{plan.judge} at {plan.address}. Estimated cost: {usd(plan.estimated_usd)}."
        )
        return yes or click.confirm("Go on?", err=True)

    output = Output("depth", settings)
    if settings["redact"]:
        raise UsageError("depth sends the text of the logs as it is, so it cannot take --redact")
    with load_logs(**settings) as logs:
        found = study.depth(logs._calls, judge, base_url, limit, approve)
        output.deliver(logs._report("depth", found))
