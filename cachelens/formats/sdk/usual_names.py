"""Finds a call's time, conversation and model by the names that applications give them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec
from msgspec import Raw

from cachelens.core.timestamps import find_moment
from cachelens.formats.sdk.search import Exchange, Path, dotted
from cachelens.inputs.json_scan import Fields

# In lower case and without marks, the best first.
_NAMES = {
    "timestamp": [
        *("startedat", "starttime", "sentat", "requesttime", "timestamp", "ts", "time", "datetime"),
        *("asctime", "loggedat", "createdat", "at", "date", "created", "when"),
    ],
    "end": ["endedat", "endtime", "finishedat"],
    "session": [
        *("conversationid", "genaiconversationid", "threadid", "chatid", "sessionid", "convid"),
        *("conversation", "chat", "session"),  # a logger's `thread` is the process's
    ],
    "model": ["modelid", "model", "modelname"],
}
_WRAPPERS = {"meta", "metadata", "requestmetadata", "context", "extra", "attributes", "labels"}
_MAX_VALUE_BYTES = 400
_MARKS = re.compile(r"[^a-z0-9]")


class Value(NamedTuple):
    path: str
    text: str


def usual_values(exchange: Exchange) -> dict[str, Value]:
    """By the names of `[fields]` in a definition. The one nearest to the record's top is taken."""
    values: dict[str, Value] = {}
    for role, value in _candidates(exchange, exchange.objects):
        if role not in values and (role not in ("timestamp", "end") or find_moment(value.text)):
            values[role] = value
    for role, value in _candidates(exchange, exchange.enclosing):
        if role in ("session", "model"):  # a time out there is not each call's
            values.setdefault(role, value)
    return values


def _candidates(exchange: Exchange, objects: dict[Path, Fields]) -> Iterator[tuple[str, Value]]:
    ends = exchange.path, exchange.request[0] if exchange.request else ()
    for path in sorted(objects, key=len):
        # Not a user's or an order's, which have times of their own.
        owner = path[:-1] if path and _plain(path[-1]) in _WRAPPERS else path
        if any(end[: len(owner)] == owner for end in ends):
            fields = objects[path]
            for role, name in _known_names(tuple(fields)):
                if found := _value((*path, name), fields[name]):
                    yield role, found


@lru_cache(maxsize=256)
def _known_names(names: tuple[str, ...]) -> list[tuple[str, str]]:
    spelled = {_plain(name): name for name in names}
    return [(role, spelled[e]) for role, usual in _NAMES.items() for e in usual if e in spelled]


def _plain(name: str) -> str:
    return _MARKS.sub("", name.lower())


def _value(path: Path, raw: Raw) -> Value | None:
    value = msgspec.json.decode(raw) if len(raw) <= _MAX_VALUE_BYTES else None
    if isinstance(value, dict):
        inner = "id" if "id" in value else "timestamp"
        path, value = (*path, inner), value.get(inner)
    is_scalar = isinstance(value, str | int | float) and not isinstance(value, bool)
    # An id is one word. More may be what was said.
    is_prose = is_scalar and _plain(path[-1]) in _NAMES["session"] and " " in str(value)
    return Value(dotted(path), str(value)) if is_scalar and value != "" and not is_prose else None
