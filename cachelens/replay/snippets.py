"""Settings as text to paste: for each file, a whole document in its syntax."""

import json
from collections.abc import Sequence
from typing import Any, Self

from msgspec import Struct

from cachelens.clients.levers import SHELL, VARIABLES, setting_name


class Setting(Struct):
    client: str
    file: str
    name: str
    value: object
    key: list[str]  # its path in the file

    @classmethod
    def at(cls, client: str, file: str, key: Sequence[str], value: object) -> Self:
        written = str(value) if key[0] == VARIABLES else value
        return cls(client, file, setting_name(key), written, list(key))


class Snippet(Struct):
    file: str
    text: str  # on one line


def snippets(settings: Sequence[Setting]) -> list[Snippet]:
    found = []
    for file in dict.fromkeys(each.file for each in settings):
        found += [Snippet(file, line) for line in _lines([e for e in settings if e.file == file])]
    return found


def _lines(settings: Sequence[Setting]) -> list[str]:
    file = settings[0].file
    if file == SHELL:
        return [f"export {each.name}={each.value}" for each in settings]
    if file.endswith(".toml"):
        return [f"{each.name} = {json.dumps(each.value)}" for each in settings]
    tree: dict[str, Any] = {}
    for each in settings:
        table = tree
        for part in each.key[:-1]:
            table = table.setdefault(part, {})
        table[each.key[-1]] = each.value
    if file.endswith(".yaml"):
        return [f"{name}: {json.dumps(value)}" for name, value in tree.items()]
    return [json.dumps(tree)]
