"""Terminal output. Every string goes in as plain text, so a log cannot add markup or escapes."""

from collections.abc import Iterable, Sequence
from textwrap import fill

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cachelens.core.units import printable, rounded_alike
from cachelens.render.completion import AS_IT_IS, CODE_SPAN, Completion

MAX_WIDTH = 110
_NARROW_WIDTH = 80


class Screen:
    def __init__(
        self, is_stderr: bool = False, price_heading: str = "Cost", complete: Completion = AS_IT_IS
    ) -> None:
        self._complete = complete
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
        shown = printable(self._complete(text))
        if has_command := self._wraps and "`cachelens " in shown:
            # A command that is broken over two lines cannot be pasted.
            joined = CODE_SPAN.sub(lambda code: code[0].replace(" ", "\0"), shown)
            lines = fill(joined, self.console.width, break_long_words=False, break_on_hyphens=False)
            shown = lines.replace("\0", " ")
        self.console.print(Text(shown, style), soft_wrap=has_command or not self._wraps)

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
