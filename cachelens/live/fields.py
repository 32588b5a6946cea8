"""A client's JSON. Fields come and go with its versions, so one that is odd counts as absent.

The fields that this package reads follow the types of Claude Code's Agent SDK 0.3.358.
"""

import json
import sys
from typing import Any

from cachelens.core.errors import CachelensError

_MAX_INPUT_BYTES = 16 << 20
_MAX_NUMBER = 10**10  # above any count, and any time in seconds
_PROMPT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Fields:
    def __init__(self, value: object) -> None:
        self._values: dict[str, Any] = value if isinstance(value, dict) else {}

    def __bool__(self) -> bool:
        return bool(self._values)

    def __getitem__(self, name: str) -> "Fields":
        return Fields(self._values.get(name))

    def is_(self, name: str, constant: bool | None) -> bool:
        return self._values.get(name, ...) is constant

    def text(self, name: str) -> str:
        value = self._values.get(name)
        return value if isinstance(value, str) else ""

    def items(self, name: str) -> list[object]:
        value = self._values.get(name)
        return value if isinstance(value, list) else []

    def number(self, name: str) -> float | None:
        value = self._values.get(name)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return value if is_number and 0 <= value < _MAX_NUMBER else None  # type: ignore[operator]

    def count(self, name: str) -> int:
        return int(self.number(name) or 0)


def prompt_tokens(usage: Fields) -> int:
    return sum(map(usage.count, _PROMPT_COUNTS))


def decoded(data: bytes) -> Fields:
    try:
        return Fields(json.loads(data.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return Fields(None)


def standard_input() -> Fields:
    fields = None if sys.stdin.isatty() else decoded(sys.stdin.buffer.read(_MAX_INPUT_BYTES))
    if not fields:
        raise CachelensError("expected Claude Code's JSON on standard input")
    return fields
