"""A table of any shape, for the terminal, a spreadsheet or a program."""

import csv
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import isfinite
from typing import TYPE_CHECKING, Any

from cachelens.core.units import printable
from cachelens.render.json_output import SCHEMA_VERSION
from cachelens.render.terminal import Screen, least_width

if TYPE_CHECKING:
    import polars as pl
    from _typeshed import SupportsWrite

MAX_SHOWN_ROWS = 1000
_FORMULA_STARTS = ("=", "+", "-", "@")


def show_frame(frame: "pl.DataFrame") -> None:
    screen = Screen()
    header = [">" * kind.is_numeric() + name.lstrip(">") for name, kind in frame.schema.items()]
    rows = [[str(_shown(cell)) for cell in row] for row in frame.head(MAX_SHOWN_ROWS).iter_rows()]
    if least_width(header, rows, fold_at=40) <= screen.console.width:
        screen.table(header, rows)
    else:
        for number, row in enumerate(rows, 1):
            screen.table((f"Row {number}", ""), zip(frame.columns, row, strict=True))
    if frame.height > MAX_SHOWN_ROWS:
        screen.say(f"The first {MAX_SHOWN_ROWS:,} of {frame.height:,} rows; --csv prints all.")
    elif not frame.height:
        screen.say("No rows.")


def _shown(cell: object) -> object:
    if isinstance(cell, float) and isfinite(cell):
        return f"{cell:.4f}" if abs(cell) >= 0.001 or not cell else f"{cell:.3g}"
    return "" if cell is None else cell


def frame_json(frame: "pl.DataFrame") -> str:
    rows = [
        {name: _plain(cell) for name, cell in row.items()} for row in frame.iter_rows(named=True)
    ]
    answer = {"schema_version": SCHEMA_VERSION, "columns": frame.columns, "rows": rows}
    return json.dumps(answer, default=str)


def _plain(cell: Any) -> Any:
    if isinstance(cell, Decimal):
        return int(cell) if cell == int(cell) else float(cell)
    if isinstance(cell, float) and not isfinite(cell):
        return None
    return cell.isoformat() if hasattr(cell, "isoformat") else cell


def write_csv(
    file: "SupportsWrite[str]", header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula. An apostrophe keeps it text."""
    if not isinstance(cell, str):
        return _plain(cell)
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)
