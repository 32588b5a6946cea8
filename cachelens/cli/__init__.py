"""The `cachelens` command. Heavy libraries load only inside the commands that need them."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from cachelens.cli import advice, data, live, reports
from cachelens.cli.failures import explaining_memory, hiding_passwords, interruptible
from cachelens.cli.help import GroupByTask
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.units import printable


class Commands(GroupByTask):
    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(100_000)  # a run makes many objects and almost no cycles
        atexit.register(gc.freeze)  # or Python looks for them in every module as it exits
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # under cron the locale may be ASCII
        try:
            with hiding_passwords(), explaining_memory(), interruptible():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (CachelensError, OSError) as error:
            lines = (error, *getattr(error, "__notes__", ()))
            failure = click.ClickException("\n".join(map(printable, lines)))
            failure.exit_code = 2 if isinstance(error, UsageError) else 1  # type: ignore[misc]
            raise failure from None


@click.group("cachelens", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cachelens-cli", prog_name="cachelens")
def main() -> None:
    """Explain an LLM bill from its logs, and find the changes that would cut it.

    \b
    Examples:
      cachelens analyze --demo    on simulated logs
      cachelens analyze           on this machine's coding agents
      cachelens analyze logs/     on an application's or a gateway's logs
    """


for module in (reports, advice, live, data):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
