"""Stable pseudonyms for what names a person, a project or a place on disk."""

import re
from collections.abc import Callable
from hashlib import sha256

import msgspec

from cachelens.core.callers import ID_LABELS
from cachelens.core.database import Database

_COLUMNS = ("project", "branch", "user", "team", "api_key")
_QUOTED_VALUE = re.compile(r"(?<= is )`[^`]*`|'[^']*'")


def pseudonym(kind: str, name: str) -> str:
    """The same on every machine, so that redacted exports still roll up."""
    if re.fullmatch(rf"{kind}-[0-9a-f]{{10}}", name):
        return name
    return f"{kind}-{sha256(name.lower().encode('utf-8', 'replace')).hexdigest()[:10]}"


def without_values(reason: str) -> str:
    """A rejection may quote a cell, and a row that is out of step has anything in any cell."""
    return _QUOTED_VALUE.sub("(redacted)", reason)


def redact_calls(db: Database) -> None:
    for column in _COLUMNS:
        _replace(db, "results.calls", column, lambda name, kind=column: pseudonym(kind, name))
    _replace(db, "results.calls", "labels", _redacted_labels)


def redact_files(db: Database) -> None:
    _replace(db, "results.files", "path", lambda name: pseudonym("file", name))
    _replace(db, "results.files", "rejections", _redacted_rejections)


def _redacted_labels(text: str) -> str:
    labels = msgspec.json.decode(text, type=dict[str, str])
    kinds = {label: column for column, label in ID_LABELS.items()}  # so that ids still match
    redacted = {name: pseudonym(kinds.get(name, "label"), value) for name, value in labels.items()}
    return msgspec.json.encode(redacted).decode()


def _redacted_rejections(text: str) -> str:
    rejections = msgspec.json.decode(text, type=list[tuple[int, str]])
    return msgspec.json.encode([(line, without_values(why)) for line, why in rejections]).decode()


def _replace(db: Database, table: str, column: str, rename: Callable[..., str]) -> None:
    values = db.tuples(
        f'SELECT DISTINCT "{column}"::VARCHAR AS name FROM {table} WHERE name NOTNULL'
    )
    db.fill("results/sql/renamed", ({"before": name, "after": rename(name)} for (name,) in values))
    db.run(
        f'UPDATE {table} SET "{column}" = after FROM results.renamed '
        f'WHERE "{column}"::VARCHAR = before'
    )
