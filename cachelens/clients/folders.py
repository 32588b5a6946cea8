"""Where a client keeps its logs and its settings."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from os.path import expanduser
from pathlib import Path
from string import Template

from msgspec import Struct, field

_CHOICE = re.compile(r"\{([^{}]*)\}")


class Places(Struct, forbid_unknown_fields=True):
    """A path may offer `{choices,of,names}`, and is left out if a `$VARIABLE` in it is not set."""

    homes: list[str]
    folders: list[str]  # in each home
    variable: str | None = None  # of the environment; if set, it replaces `homes`
    separator: str | None = None  # if the variable may list several

    def paths(self) -> list[Path]:
        variables = _variables()
        # Clients expand a `~` in their variables, where no shell has.
        folders = [*map(expanduser, _spelled(self.folders, variables))]
        homes = map(expanduser, self._homes(variables))
        return [Path(home, folder) for home in homes for folder in folders]

    def _homes(self, variables: dict[str, object]) -> list[str]:
        if self.variable and (given := os.environ.get(self.variable)):
            return given.split(self.separator) if self.separator else [given]
        return list(_spelled(self.homes, variables))


class LogFolders(Places):
    # Patterns for the logs in a folder that also holds login tokens, or much else.
    only: list[str] = field(default_factory=list)

    def logs_in(self, root: Path) -> list[Path]:
        if not (self.only and root.is_dir()):
            return [root]
        return [path for pattern in self.only for path in sorted(root.glob(pattern))]


class SettingsPlaces(Places):
    """Its `folders` are the names that the user's own file may have."""

    project: list[str] = field(default_factory=list)  # in a project's folder; later ones win
    managed: Places | None = None  # an administrator's, which beat all others. They may hold a *
    has_comments: bool = False  # the client takes JSON with comments and trailing commas

    def users_file(self) -> Path:
        paths = self.paths()
        return next((each for each in paths if each.exists()), paths[0])

    def managed_files(self) -> list[Path]:
        patterns = self.managed.paths() if self.managed else []
        return [path for each in patterns for path in sorted(each.parent.glob(each.name))]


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
