"""Fits a summary into a terminal of 24 rows and 80 columns, by leaving out what matters least."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from cachelens.core.units import rounded_alike
from cachelens.render.terminal import Screen

ROWS = 23  # The shell's next prompt takes the last one.
ALWAYS = 0
_GUTTER = "    "


class Part(NamedTuple):
    """Lines that are shown together, or not at all."""

    lines: Sequence[str]
    rank: int = ALWAYS  # parts of a lower rank get their rows first
    style: str = ""


def spare_rows(screen: Screen, parts: Iterable[Part]) -> int:
    """Returns the rows that are left beside the parts that are always shown."""
    needed = (line for each in parts if each.rank == ALWAYS for line in each.lines)
    return ROWS - screen.reserved_rows - screen.rows_for(*needed)


def show_fitting(screen: Screen, parts: Sequence[Part]) -> None:
    """Shows the parts in their order. A wider terminal or a pipe gets the same ones."""
    spare, left_out = spare_rows(screen, parts), set()
    for place, part in sorted(enumerate(parts), key=lambda each: each[1].rank):
        if part.rank == ALWAYS:
            continue
        if (rows := screen.rows_for(*part.lines)) <= spare:
            spare -= rows
        else:
            left_out.add(place)
    for place, part in enumerate(parts):
        for line in () if place in left_out else part.lines:
            screen.say(line, part.style)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns a table's lines, with its first column set left and the others right."""
    texts = [[*map(str, row)] for row in rounded_alike(rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in texts
    ]


def side_by_side(left: Sequence[str], right: Sequence[str], width: int) -> list[str]:
    """Joins two tables from `columns`. Where that is too wide, one stands above the other."""
    pairs = zip_longest(left, right, fillvalue="")
    lines = [f"{first:{len(left[0])}}{_GUTTER}{second}".rstrip() for first, second in pairs]
    return lines if max(map(len, lines)) <= width else [*left, *right]
