"""Rows as compact JSON, which `unpacked` in reports/scripts/data.js turns back."""

from collections.abc import Iterable
from typing import Any

from cachelens.core.units import printable

Row = dict[str, Any]


def by_column(rows: Iterable[Row]) -> Row:
    whole = list(rows)
    names = whole[0] if whole else ()
    return {"length": len(whole), "columns": {n: _column([row[n] for row in whole]) for n in names}}


def _column(values: list[Any]) -> list[Any] | Row:
    """A value that all rows share stands once. So does text that repeats, with its places."""
    if values.count(values[0]) == len(values):
        return {"all": shown(values[0])}
    if not any(isinstance(each, str) for each in values):
        return values
    places = {each: place for place, each in enumerate(dict.fromkeys(values))}
    texts = [*map(shown, places)]
    if len(places) == len(values):
        return texts
    return {"values": texts, "places": [places[each] for each in values]}


def shown(value: Any) -> Any:
    """Text as the rest of the page has it. Other values stay as they are."""
    return "\n".join(map(printable, value.split("\n"))) if isinstance(value, str) else value
