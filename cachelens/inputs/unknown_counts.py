"""Collects the names of the counts that were met in a block, and that no reader knows.

Any decoder may meet one, at any depth, so they are gathered on the side as warnings are.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from cachelens.core.masking import masked

MAX_NAMES = 20  # of a file
_MAX_NAME_CHARS = 80
_MAX_DEPTH = 8
# Times, speeds, limits and amounts of money stand among the counts, and are none.
_NO_COUNT = re.compile(
    r"time|latency|duration|speed|per_?second|_[mu]s\b|(?-i:Ms)\b|cost|price|usd"
    r"|(?:\b|_)(?:max|limit|budget|remaining)",
    re.IGNORECASE,
)
_met: ContextVar[set[str]] = ContextVar("unknown_counts")


@contextmanager
def collected_in(names: set[str]) -> Iterator[None]:
    earlier = _met.set(names)
    try:
        yield
    finally:
        _met.reset(earlier)


def note_unknown(name: str, value: Any, depth: int = 0) -> None:
    """`value` may be a group of counts. Those that are zero change no bill."""
    if not value or depth > _MAX_DEPTH or _NO_COUNT.search(name):
        return
    if isinstance(value, dict):
        for key, each in value.items():
            note_unknown(f"{name}.{key}", each, depth + 1)
    elif isinstance(value, list):
        for each in value:
            note_unknown(name, each, depth + 1)
    elif _is_count(value) and len(names := _met.get(set())) < MAX_NAMES:
        names.add(masked(name[:_MAX_NAME_CHARS]))


def _is_count(value: Any) -> bool:
    """OTLP writes whole numbers as text."""
    return type(value) in (int, float) or (str(value).isdecimal() and bool(value.strip("0")))
