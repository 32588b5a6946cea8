"""The command that leads from an alert to its evidence. It is posted in chat, and pasted."""

import re
import shlex
from collections.abc import Sequence

from cachelens.core.settings import OWNER_COLUMNS, Settings
from cachelens.core.units import printable
from cachelens.results.calls import Calls

_SHOWN_PATHS = 3
_MAY_HOLD_SECRET = re.compile(r"://.*[@?=]", re.DOTALL)
# Those that change a figure, or where the history is.
_REPEATED = ("db", "timezone", "model", "prices", "min_tokens", "min_share")


def source_arguments(paths: Sequence[str], given: Settings) -> list[str]:
    """What reads the same logs in the same way. PATH stands for what cannot be shown."""
    is_hidden = given.redact or paths[_SHOWN_PATHS:] or "-" in paths
    if paths and (is_hidden or any(map(_MAY_HOLD_SECRET.search, paths))):
        paths = ["PATH"]
    options = [(name, getattr(given, name)) for name in _REPEATED]
    options += [("format", each) for each in given.formats]
    words = [*paths, *["--redact"] * given.redact]
    for name, value in options:
        if value or (name, value) == ("min_tokens", 0):
            is_file = name in ("db", "prices", "format")
            shown = f"{value * 100:g}%" if name == "min_share" else str(value)
            words += [f"--{name.replace('_', '-')}", "FILE" if is_file and given.redact else shown]
    return words


def evidence_command(name: str, calls: Calls, source: Sequence[str]) -> str:
    options = {column: option for option, column in OWNER_COLUMNS.items()}
    words = ["cachelens", name, *source]
    for column, owner in calls.owners.items():
        words += [f"--{options[column]}", owner]
    words += ["--since", str(calls.period.since), "--until", str(calls.period.until)]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """Markdown would turn some characters into quotes, and free the rest of a name to be run."""
    if printable(word) == word and not set(word) & set("`<>"):
        return shlex.quote(word)
    kept = (
        chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\x{byte:02x}"
        for byte in word.encode(errors="replace")
    )
    return f"$'{''.join(kept)}'"
