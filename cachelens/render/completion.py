"""Fills in what a report's figures and JSON leave out, as its sentences are shown.

A command in a sentence stands in backticks, and ends with `LOGS` if it reads the logs. An endpoint
with no name goes by its id, since the words of its prompt are only for some readers.
"""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from cachelens.core.units import printable

LOGS = "PATH"
CODE_SPAN = re.compile(r"`([^`\n]+)`")
_SPAN_OR_ID = re.compile(rf"{CODE_SPAN.pattern}|(?<![\w/.-])[0-9a-f]{{8}}(?![\w/-])")


class Completion(NamedTuple):
    arguments: str = LOGS  # that make a command read the same logs
    openings: Mapping[str, str] = {}  # by an endpoint's id

    def __call__(self, text: str) -> str:
        return _SPAN_OR_ID.sub(self._completed, text) if self.openings or "`" in text else text

    def _completed(self, found: re.Match[str]) -> str:
        code = found[1]
        if code is None:
            return self.openings.get(found[0], found[0])
        if code.startswith("cachelens ") and code.endswith(f" {LOGS}"):
            return f"`{(code.removesuffix(LOGS) + self.arguments).strip()}`"
        return found[0]


AS_IT_IS = Completion()


def command(verb: str, subject: str) -> str:
    return f"`cachelens {verb} {shell_word(subject)} {LOGS}`"


def shell_word(word: str) -> str:
    """Markdown would turn some characters into quotes, and free the rest of a name to be run."""
    if printable(word) == word and not set(word) & set("`<>"):
        return shlex.quote(word)
    kept = (
        chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\x{byte:02x}"
        for byte in word.encode(errors="replace")
    )
    return f"$'{''.join(kept)}'"
