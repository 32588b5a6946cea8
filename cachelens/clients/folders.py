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
    """A path may offer `{choices,of,names}`, and is left out if a `$VARIABLE` in it is not set.

    The last name in a home may hold a `*`.
    """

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
        homes = _spelled(self.homes, variables)
        return [str(path) for each in homes for path in _matching(Path(each))]


class LogFolders(Places):
    # Patterns for the logs in a folder that also holds login tokens, or much else.
    only: list[str] = field(default_factory=list)
    without: list[str] = field(default_factory=list)  # patterns for what `only` fits by mistake
    # A file of one of these names shows that a folder is such a home, wherever it was copied to.
    marks: list[str] = field(default_factory=list)

    def logs_in(self, root: Path) -> list[Path]:
        if not (self.only and root.is_dir()):
            return [root]
        found = (path for pattern in self.only for path in sorted(root.glob(pattern)))
        return [path for path in found if not any(map(path.match, self.without))]

    def logs_of_home(self, home: Path) -> list[Path]:
        """Returns none unless the folder bears one of `marks`."""
        if not any(os.path.lexists(home / each) for each in self.marks):
            return []
        roots = (home / each for each in _spelled(self.folders, {}))
        return [log for root in roots if root.is_dir() for log in self.logs_in(root)]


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
        return [path for each in patterns for path in _matching(each) if path.exists()]


def _matching(path: Path) -> list[Path]:
    return sorted(path.parent.glob(path.name)) if "*" in path.name else [path]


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
