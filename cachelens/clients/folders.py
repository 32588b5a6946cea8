"""Where a client keeps its logs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from os.path import expanduser
from pathlib import Path
from string import Template

from msgspec import Struct, field

_CHOICE = re.compile(r"\{([^{}]*)\}")


class LogFolders(Struct, forbid_unknown_fields=True):
    """A path may offer `{choices,of,names}`, and is left out if a `$VARIABLE` in it is not set."""

    homes: list[str]
    folders: list[str]  # in each home
    variable: str | None = None  # of the environment; if set, it replaces `homes`
    separator: str | None = None  # if the variable may list several
    # Patterns for the logs in a folder that also holds login tokens, or much else.
    only: list[str] = field(default_factory=list)

    def paths(self) -> list[Path]:
        variables = _variables()
        # Clients expand a `~` in their variables, where no shell has.
        folders = [*map(expanduser, _spelled(self.folders, variables))]
        homes = map(expanduser, self._homes(variables))
        return [Path(home, folder) for home in homes for folder in folders]

    def logs_in(self, root: Path) -> list[Path]:
        if not (self.only and root.is_dir()):
            return [root]
        return [path for pattern in self.only for path in sorted(root.glob(pattern))]

    def _homes(self, variables: dict[str, object]) -> list[str]:
        if self.variable and (given := os.environ.get(self.variable)):
            return given.split(self.separator) if self.separator else [given]
        return list(_spelled(self.homes, variables))


def _variables() -> dict[str, object]:
    home = Path.home()
    usual = {"XDG_CONFIG_HOME": home / ".config", "XDG_DATA_HOME": home / ".local/share"}
    return {**usual, **{name: value for name, value in os.environ.items() if value}, "HOME": home}


def _spelled(templates: list[str], variables: dict[str, object]) -> Iterator[str]:
    for template in templates:
        if choice := _CHOICE.search(template):
            chosen = [template.replace(choice[0], each) for each in choice[1].split(",")]
            yield from _spelled(chosen, variables)
        else:
            with suppress(KeyError):
                yield Template(template).substitute(variables)
