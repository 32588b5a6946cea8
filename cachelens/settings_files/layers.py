"""Which value of a setting an agent on this machine uses, by the precedence of its files."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from cachelens.clients.folders import SettingsPlaces
from cachelens.clients.levers import SHELL, VARIABLES, Lever, setting_name
from cachelens.core.errors import CachelensError
from cachelens.settings_files.documents import Document

_RECENT_LOGS = 20  # whose projects are taken to be the ones in use
_HEAD_BYTES = 1 << 16
_WORKING_FOLDER = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.){1,4096}")')

Rank = Literal["managed", "project", "user", "shell"]


class Model(NamedTuple):
    provider: str | None
    name: str  # as logged

    def filled(self, key: Sequence[str]) -> list[str]:
        return [part.format(model=self, provider=self.provider, name=self.name) for part in key]

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"


class Stated(NamedTuple):
    """A value, and where it is set."""

    key: list[str]
    value: object
    rank: Rank
    document: Document | None  # None for the shell

    @property
    def name(self) -> str:
        return setting_name(self.key)

    @property
    def number(self) -> object:
        """A variable holds a number as text."""
        is_text = self.key[0] == VARIABLES and re.fullmatch(r"[0-9]{1,9}", str(self.value))
        return int(str(self.value)) if is_text else self.value


class Layers(NamedTuple):
    """A file that cannot be parsed says nothing, to its client or to a report."""

    user: Document
    managed: Sequence[Document] = ()  # the strongest first
    projects: Sequence[Sequence[Document]] = ()  # likewise, for each project in use
    here: Sequence[Document] = ()  # of the working folder, which may be a project too
    is_user_file_faulty: bool = False

    @classmethod
    def read(cls, places: SettingsPlaces, logs: Sequence[str]) -> Self:
        """`logs` are the agent's own, the newest first."""
        faulty: list[Path] = []

        def read(path: Path) -> Document:
            try:
                return Document.read(path, places.has_comments)
            except CachelensError:
                faulty.append(path)
                return Document(path, "", places.has_comments)

        user = read(places.users_file())
        folders = dict.fromkeys(filter(None, map(_project_folder, logs[:_RECENT_LOGS])))
        own = (
            [each / name for name in reversed(places.project)] for each in (Path.cwd(), *folders)
        )
        here, *projects = ([read(path) for path in paths if path != user.path] for paths in own)
        managed = [*map(read, reversed(places.managed_files()))]
        return cls(user, managed, projects, here, user.path in faulty)

    def in_force(self, lever: Lever, is_subagent: bool, model: Model) -> Stated | None:
        """A project's own value counts if all projects in use have it."""
        found = [
            next(self._stated(lever, is_subagent, model, files), None)
            for files in (*self.projects, ())
        ]
        first, *others = found[:-1] or found
        is_shared = first and all(each and each.value == first.value for each in others)
        return first if is_shared else found[-1]

    def stronger(self, lever: Lever, is_subagent: bool, model: Model) -> Iterator[Stated]:
        """Yields all that would beat the lever's key in the user's file, in any project."""
        own_key = model.filled(lever.key_for(is_subagent))
        for files in (*self.projects, self.here):
            for each in self._stated(lever, is_subagent, model, files):
                is_own = each.key == own_key and each.rank in ("user", "shell")
                if not is_own and each.key != lever.fallback_key:
                    yield each

    def _stated(
        self, lever: Lever, is_subagent: bool, model: Model, project: Sequence[Document]
    ) -> Iterator[Stated]:
        """Yields each value that is set, the strongest first. A variable beats every key."""
        ranked: list[tuple[Rank, Document]] = [("managed", each) for each in self.managed]
        ranked += [*(("project", each) for each in project), ("user", self.user)]
        key, variable = lever.key_for(is_subagent), lever.variable_for(is_subagent)
        if key and (lever.file == SHELL or key[0] == VARIABLES):
            key, variable = [], key[-1]

        def in_files(keys: Sequence[list[str]]) -> Iterator[Stated]:
            for rank, document in ranked:
                for each in keys:
                    if (value := document.value_at(each)) is not None:
                        yield Stated(each, value, rank, document)

        if variable:
            yield from in_files([[VARIABLES, variable]])
            if value := os.environ.get(variable):
                yield Stated([VARIABLES, variable], value, "shell", None)
        keys = filter(None, (*lever.overriding_keys, key, lever.fallback_key))
        yield from in_files([*map(model.filled, keys)])


def _project_folder(log: str) -> Path | None:
    with suppress(OSError, ValueError), Path(log).open("rb") as file:
        if found := _WORKING_FOLDER.search(file.read(_HEAD_BYTES)):
            folder = Path(json.loads(found[1]))
            return folder if folder.is_absolute() and folder.is_dir() else None
    return None
