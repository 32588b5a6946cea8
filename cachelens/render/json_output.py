"""The `--json` form: one object, unrounded. Keys are only ever added."""

from typing import Any

import msgspec

SCHEMA_VERSION = 1


def as_dict(figures: msgspec.Struct) -> dict[str, Any]:
    return {"schema_version": SCHEMA_VERSION, **msgspec.to_builtins(figures)}
