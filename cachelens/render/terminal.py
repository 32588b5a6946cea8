"""Terminal output. Every string goes in as plain text, so a log cannot add markup or escapes."""

import re
from collections.abc import Iterable, Sequence
from math import ceil
from textwrap import wrap

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cachelens.core.units import printable, rounded_alike
from cachelens.render.completion import AS_IT_IS, Completion

MAX_WIDTH = 110
_NARROW_WIDTH = 80
_COMMAND_SPAN = re.compile("`cachelens [^`]+`")
_MARGIN = re.compile(r"^ *(\d\. )?")


class Screen:
    def __init__(
        self, is_stderr: bool = False, price_heading: str = "Cost", complete: Completion = AS_IT_IS
    ) -> None:
        self._complete = complete
        self.reserved_rows = 0  # for what is printed around a summary that must fit one screen
        self.price_heading = f">{price_heading}"  # for a column of dollars: whose prices they are
        self.console = Console(stderr=is_stderr, highlight=False, markup=False, emoji=False)
        self._wraps = self.console.is_terminal
        if self.console.is_terminal:
            self.console.width = min(self.console.width, MAX_WIDTH)
        else:
            self.console.width = 200  # a pipe or a mail has no edge to wrap a table at

    def keep_narrow(self) -> None:
        """In a pipe too, for what gets pasted into a ticket."""
        self.console.width, self._wraps = min(self.console.width, _NARROW_WIDTH), True

    def say(self, text: str = "", style: str = "") -> None:
        lines = self._lines(text, self.console.width if self._wraps else None)
        self.console.print(Text("\n".join(lines), style), soft_wrap=True)

    def rows_for(self, *texts: str) -> int:
        """Returns the rows that `say` takes for these texts in a terminal of the usual width."""
        lines = (line for text in texts for line in self._lines(text, _NARROW_WIDTH))
        return sum(max(1, ceil(cell_len(line) / _NARROW_WIDTH)) for line in lines)

    def _lines(self, text: str, width: int | None) -> list[str]:
        """A wrapped line goes on under its own text, past any indent or number."""
        shown = printable(self._complete(text))
        if width is None or len(shown) <= width:
            return [shown]
        # A command that is broken over two lines cannot be pasted.
        joined = _COMMAND_SPAN.sub(lambda code: code[0].replace(" ", "\0"), shown)
        margin = " " * (len(shown) - len(_MARGIN.sub("", shown)))
        lines = wrap(
            joined, width, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
        )
        return [line.replace("\0", " ") for line in lines]

    def code(self, text: str) -> None:
        for line in text.split("\n"):
            self.console.print(Text(f"  {printable(line)}", "green"), soft_wrap=True)

    def highlight(self, margin: str, before: str, marked: tuple[str, str], after: str) -> None:
        """`marked` is a text and its style. Each line begins with the margin."""
        whole = Text()
        for text, style in ((before, ""), marked, (after, "")):
            whole.append("\n".join(map(printable, text.split("\n"))), style)
        for line in whole.split(allow_blank=True):
            self.console.print(Text(margin) + line, soft_wrap=not self._wraps)

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Iterable[object]],
        total: Sequence[str] | None = None,
    ) -> None:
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
        alike = rounded_alike([*map(list, rows)])
        texts = [[printable(self._complete(str(cell))) for cell in row] for row in alike]
        for row in texts:
            table.add_row(*map(Text, row))
        if texts and total:
            table.add_row(*map(Text, total), style="bold")
            texts.append(list(total))
        if texts:
            self.say()
            # Squeezed any further, rich would leave out whole columns.
            usual_width = self.console.width
            self.console.width = max(usual_width, least_width(header, texts))
            self.console.print(table)
            self.console.width = usual_width


def least_width(header: Sequence[str], rows: Sequence[Sequence[str]], fold_at: int = 12) -> int:
    """Numbers are never folded."""
    names = [heading.removeprefix(">") for heading in header]
    widths = (max(map(cell_len, column)) for column in zip(names, *rows, strict=True))
    return 2 * (len(header) - 1) + sum(
        width if heading.startswith(">") else min(width, fold_at)
        for heading, width in zip(header, widths, strict=True)
    )
