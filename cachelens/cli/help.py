"""Lays out `--help`: the commands by task, and each command's usual options first."""

from collections.abc import Callable
from typing import Any

import click

TASKS = {
    "Start here": ("analyze", "apply", "explain"),
    "See where the money went": ("usage", "weekly", "postmortem", "session", "reconcile", "prices"),
    "Try a change, and check it": ("whatif", "simulate", "depth", "compare"),
    "Keep watch": ("alerts", "watch", "statusline", "hook"),
    "Work with the calls": ("sql", "export", "forget"),
}


class GroupByTask(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in TASKS.values() for name in names]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].short_help or "") for name in names]
                )


class UsualFirst(click.Command):
    def __init__(self, *arguments: Any, usual: str, unlisted: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        options = {each.opts[0]: each for each in self.params if isinstance(each, click.Option)}
        self._usual = [options[name] for name in usual.split()]
        for name in unlisted.split():
            options[name].hidden = True

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        every = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
        others = [each for each in every if each not in self._usual]
        for heading, options in (("Usual options", self._usual), ("More options", others)):
            with formatter.section(heading):
                formatter.write_dl([*filter(None, (each.get_help_record(ctx) for each in options))])


def command(
    short_help: str, usual: str, unlisted: str = ""
) -> Callable[[Callable[..., Any]], click.Command]:
    """Makes a command. `usual` and `unlisted` are names of its options, with spaces between.

    An unlisted option is a common one that means nothing to this command. It is still accepted, so
    that a script can give every command the same options.
    """
    return click.command(cls=UsualFirst, short_help=short_help, usual=usual, unlisted=unlisted)
