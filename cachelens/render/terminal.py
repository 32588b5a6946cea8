"""Terminal output. Every string goes in as plain text, so a log cannot add markup or escapes."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cachelens.units import printable

MAX_WIDTH = 110


class Screen:
    def __init__(self, is_stderr: bool = False) -> None:
        self.console = Console(stderr=is_stderr, highlight=False, markup=False, emoji=False)
        if self.console.is_terminal:
            self.console.width = min(self.console.width, MAX_WIDTH)
        else:
            self.console.width = 200  # a pipe or a mail has no edge to wrap a table at

    def say(self, text: str = "", style: str = "") -> None:
        self.console.print(Text(printable(text), style), soft_wrap=not self.console.is_terminal)

    def table(self, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
        """A heading that starts with `>` is aligned right."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading in header:
            is_number = heading.startswith(">")
            table.add_column(
                Text(printable(heading.removeprefix(">"))),
                justify="right" if is_number else "left",
                no_wrap=is_number,
                overflow="fold",
            )
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        if table.row_count:
            self.say()
            self.console.print(table)
