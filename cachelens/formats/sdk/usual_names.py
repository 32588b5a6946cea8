"""Finds a call's time, conversation, model and route by the names that applications give them."""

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
    "operation": ["route", "endpoint", "feature", "operation", "promptname", "funcname"],
    "wrapper": ["meta", "metadata", "requestmetadata", "context", "extra", "attributes", "labels"],
}
_MAX_KEYS = 500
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
    for objects in exchange.enclosing:
        for role, value in _candidates(exchange, objects):
            if role in ("session", "model"):  # a time out there is not each call's
                values.setdefault(role, value)
    return values


def _candidates(exchange: Exchange, objects: dict[Path, Fields]) -> Iterator[tuple[str, Value]]:
    """On the way to the response or the request. A user or an order has times of its own."""
    ends = exchange.path, exchange.request[0] if exchange.request else ()
    owners = dict.fromkeys(end[:depth] for end in ends for depth in range(len(end) + 1))
    wrappers = [
        (*path, name)
        for path in owners
        for role, name in _known(objects.get(path))
        if role == "wrapper"
    ]
    for path in sorted((*owners, *wrappers), key=len):
        for role, name in _known(objects.get(path)):
            if role != "wrapper" and (found := _value((*path, name), objects[path][name])):
                yield role, found


def _known(fields: Fields | None) -> list[tuple[str, str]]:
    """Roles, and the keys that fill them. A table of very many is of records by their ids."""
    return _known_names(tuple(fields)) if fields and len(fields) <= _MAX_KEYS else []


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
