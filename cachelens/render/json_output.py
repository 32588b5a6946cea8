"""The `--json` form: one object, unrounded. Keys are only ever added."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

SCHEMA_VERSION = 1
_ITEMS_AT_ONCE = 2000


def fields_of(figures: msgspec.Struct) -> dict[str, Any]:
    return {"schema_version": SCHEMA_VERSION, **msgspec.structs.asdict(figures)}


def json_pieces(fields: Mapping[str, Any]) -> Iterator[str]:
    """Yields a JSON object in pieces. A gateway's list of misses can take a gigabyte at once."""
    for number, (name, value) in enumerate(fields.items()):
        yield f"{', ' if number else '{'}{json.dumps(name)}: "
        if isinstance(value, list) and value:
            for start in range(0, len(value), _ITEMS_AT_ONCE):
                items = json.dumps(msgspec.to_builtins(value[start : start + _ITEMS_AT_ONCE]))
                yield f"{', ' if start else '['}{items[1:-1]}"
            yield "]"
        else:
            yield json.dumps(msgspec.to_builtins(value))
    yield "}"
