"""Fits a summary into a terminal of 24 rows and 80 columns, by leaving out what matters least."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from cachelens.core.units import rounded_alike
from cachelens.render.terminal import Screen

ROWS = 23  # The shell's next prompt takes the last one.
ALWAYS = 0
_GUTTER = "    "

Table = Sequence[Sequence[str]]  # Each row has a name and a figure.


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


def side_by_side(left: Table, right: Table, width: int) -> list[str]:
    """Returns the lines of two small tables. Where they are too wide, one is above the other."""
    rows = [[*map(str, row)] for row in rounded_alike([*left, *right])]
    first, second = _aligned(rows[: len(left)]), _aligned(rows[len(left) :])
    pairs = zip_longest(first, second, fillvalue="")
    lines = [f"{start:{len(first[0])}}{_GUTTER}{end}".rstrip() for start, end in pairs]
    return lines if max(map(len, lines)) <= width else [*first, *second]


def _aligned(rows: Table) -> list[str]:
    name_width, figure_width = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [f"{name:{name_width}}  {figure:>{figure_width}}" for name, figure in rows]
