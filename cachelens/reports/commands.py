"""The commands that lead from an alert or a page to more. They are sent on, and pasted."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from cachelens.core.settings import OWNER_COLUMNS, Settings
from cachelens.ledger.scope import is_pipe
from cachelens.render.completion import LOGS, shell_word
from cachelens.results.calls import Calls

_SHOWN_PATHS = 5
# Those that change a figure, or where the history is.
_REPEATED = ("db", "timezone", "model", "prices", "min_tokens", "min_share")
_PUBLIC_PARAMETER = re.compile(
    r"(schema|host|hostaddr|port|dbname|user|service|sslmode|sslaccept|sslrootcert)=[^=]*"
)

# The arguments that read the same logs in the same way. None if they cannot be shown.
Source = list[str] | None


class Evidence(Struct):
    command: str
    selection: str  # the options for whose calls, and which days
    line: str | None  # all of it, unless the paths cannot be shown


def source_arguments(paths: Sequence[str], given: Settings) -> Source:
    if (given.redact and not given.demo) or paths[_SHOWN_PATHS:] or any(map(is_pipe, paths)):
        return None
    options = [(name, getattr(given, name)) for name in _REPEATED]
    options += [("format", each) for each in given.formats]
    words = [f"./{path}" if path.startswith("-") else _without_secrets(path) for path in paths]
    words += ["--demo"] * given.demo
    for name, value in options:
        if value or (name, value) == ("min_tokens", 0):
            shown = f"{value * 100:g}%" if name == "min_share" else str(value)
            words += [f"--{name.replace('_', '-')}", shown]
    return words


def evidence(command: str, calls: Calls, source: Source) -> Evidence:
    words = [*_whose(calls), "--since", str(calls.period.since), "--until", str(calls.period.until)]
    line = None if source is None else _joined(["cachelens", command, *source, *words])
    return Evidence(command, _joined(words), line)


def logs_arguments(calls: Calls, paths: Sequence[str], given: Settings) -> str:
    """Returns what stands for `LOGS` in a printed command. It names no one's home folder.

    The word `PATH` stays where the paths cannot be shown: with --redact, for standard input, and
    for too many folders.
    """
    if paths[_SHOWN_PATHS:]:  # such as the files that a shell found for *.jsonl
        folders = (str(Path(e).parent) if Path(e).is_file() else e for e in paths)
        paths = list(dict.fromkeys(folders))
    source = source_arguments(paths, given)
    home = f"{Path.home()}/"
    words = (
        f"~/{shell_word(each.removeprefix(home))}" if each.startswith(home) else shell_word(each)
        for each in (*([LOGS] if source is None else source), *_whose(calls))
    )
    return " ".join(words)


def _whose(calls: Calls) -> list[str]:
    options = {column: option for option, column in OWNER_COLUMNS.items()}
    words = ["--redact"] * calls.settings.redact
    for column, owner in calls.owners.items():
        words += [f"--{options[column]}", owner]
    return words


def _without_secrets(path: str) -> str:
    """Whoever pastes it has their own password, in PGPASSWORD or ~/.pgpass."""
    if not re.match(r"\w+://", path):
        return path
    # A password that was not escaped may hold @, / and ?. So the last @ that is left ends it.
    path = re.sub(r"(?i)(?<=[?&])\w*password=[^&]*", "", path)
    path = re.sub(r"(?<=[?&]user=)([^&@]*)@(?=[\w.-]*(&|$))", r"\1%40", path)
    path = re.sub(r"(?s)^(\w+://[^:/?]*):.*@", r"\1@", path)
    place, _, query = path.partition("?")
    kept = "&".join(filter(_PUBLIC_PARAMETER.fullmatch, query.split("&")))
    return f"{place}?{kept}" if kept else place


def _joined(words: Sequence[str]) -> str:
    return " ".join(map(shell_word, words))
