"""Settings as text to paste, in the syntax of their file."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from cachelens.clients.levers import SHELL

_VARIABLES = "env"  # the key under which a settings file holds variables of the environment


class Entry(Struct):
    file: str
    key: list[str]
    value: object

    @property
    def name(self) -> str:
        return ".".join(self.key).removeprefix(f"{_VARIABLES}.")

    @property
    def written(self) -> object:
        return str(self.value) if self.key[0] == _VARIABLES else self.value


class Snippet(Struct):
    file: str
    text: str  # on one line


def snippets(entries: Sequence[Entry]) -> list[Snippet]:
    found = []
    for file in dict.fromkeys(each.file for each in entries):
        found += [Snippet(file, line) for line in _lines([e for e in entries if e.file == file])]
    return found


def _lines(entries: Sequence[Entry]) -> list[str]:
    file = entries[0].file
    if file == SHELL:
        return [f"export {each.name}={each.value}" for each in entries]
    if file.endswith(".toml"):
        return [f"{each.name} = {json.dumps(each.value)}" for each in entries]
    tree: dict[str, Any] = {}
    for each in entries:
        table = tree
        for part in each.key[:-1]:
            table = table.setdefault(part, {})
        table[each.key[-1]] = each.written
    if file.endswith(".yaml"):
        return [f"{name}: {json.dumps(value)}" for name, value in tree.items()]
    return [json.dumps(tree)[1:-1]]
