"""A finished report, in each of its forms."""

from copy import copy
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TextIO

import msgspec
from msgspec import Struct

from cachelens.core.errors import UsageError
from cachelens.inputs.discovery import stored_name
from cachelens.pricing.book import PriceBook
from cachelens.render.completion import LOGS, Completion
from cachelens.render.json_output import fields_of, json_pieces
from cachelens.render.labels import capitalized, whose, without_home
from cachelens.render.markdown import plain
from cachelens.reports.brief import brief
from cachelens.reports.deferred import Deferred
from cachelens.results.calls import Calls
from cachelens.sections.intake.caveats import withheld_caveats
from cachelens.sections.spend.wording import price_name, price_note
from cachelens.sections.subscriptions import subscription_note, subscriptions

if TYPE_CHECKING:
    from cachelens.render.charts import Chart
    from cachelens.reports.explorer import Explorer


class Report:
    """The result of a command. `to_dict()` is what `--json` prints."""

    def __init__(
        self,
        name: str,
        figures: Struct,
        calls: Calls | None = None,
        explorer: "Deferred[Explorer] | None" = None,
        book: PriceBook | None = None,
        arguments: str = LOGS,
        openings: Deferred[dict[str, str]] | None = None,
        quotes: bool = True,
        **page_figures: object,
    ) -> None:
        """`calls` are those that it is about. A report on no logs has only a `book`.

        The terminal names endpoints by their `openings`, and so does the page if it `quotes`.
        """
        self._name = name  # of its folder here, and of its template
        self._figures = figures
        self._subscriptions = subscriptions(calls) if calls else None
        self._owners = calls.owners if calls else {}
        self._is_of_one_caller = bool(calls and calls.selection.is_of_one_caller)
        self._withheld = withheld_caveats(calls) if calls else []
        self._explorer, self._has_explorer = explorer, explorer is not None
        self._may_hold_text = bool(explorer and calls and not calls.settings.redact)
        self._arguments, self._openings, self._quotes = arguments, openings, quotes
        self._page_figures = page_figures
        book = calls.book if calls else book or PriceBook()
        self._prices_file, self._list_date = _prices_file(book, calls), book.price_list.date

    @property
    def warnings(self) -> list[str]:
        """What was left out or could not be priced."""
        return [*getattr(self._figures, "warnings", ()), *self._withheld]

    @property
    def _note(self) -> str:
        sources = self._subscriptions
        return subscription_note(sources, bool(self._prices_file)) if sources else ""

    @property
    def _has_charges(self) -> bool:
        return bool(getattr(getattr(self._figures, "totals", None), "charged_requests", 0))

    @property
    def _tripped_gates(self) -> list[str]:
        return list(getattr(self._figures, "tripped_gates", ()))

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self._fields()))

    def _write_json(self, file: TextIO) -> None:
        file.writelines(json_pieces(self._fields()))

    def _brief(self) -> dict[str, Any]:
        """Opens with the terminal's first sentence, where the figures need one to be read right."""
        headline = getattr(
            import_module(f"cachelens.reports.{self._name}.screen"), "headline", None
        )
        sentence = headline and self._completion(quotes=False)(headline(self._figures))
        return brief({"headline": sentence} | self._fields())

    def _fields(self) -> dict[str, Any]:
        figures = fields_of(self._figures) | {
            "prices_file": self._prices_file,
            "price_list_date": self._list_date,
        }
        if self._subscriptions is None:
            return figures
        return figures | {"subscriptions": self._subscriptions, "owners": self._owners}

    def to_html(self) -> str:
        """One self-contained page."""
        return self._with_data(self._page(has_charts=True))

    def _with_data(self, page: str) -> str:
        if (explorer := self._explored()) is None:
            return page
        from cachelens.reports.explorer.packing import filled

        return filled(page, explorer, self._completion(self._quotes))

    def _explored(self) -> "Explorer | None":
        return self._explorer.settle() if self._explorer else None

    def _completion(self, quotes: bool) -> Completion:
        openings = self._openings.settle() if quotes and self._openings else None
        return Completion(self._arguments, openings or {})

    @property
    def _page_has_prompts(self) -> bool:
        explorer = self._explored()
        return bool(explorer and (explorer.has_excerpts or self._completion(self._quotes).openings))

    def _forgo_rest(self) -> None:
        """Spares the work that closing the logs would do for the forms that were not shown."""
        for each in (self._explorer, self._openings):
            if each:
                each.cancel()

    def _for_drawing(self) -> "Report":
        """Returns a copy with only what `_page` needs, to send to another process."""
        bare = copy(self)
        bare._explorer, bare._openings = None, self._openings if self._quotes else None
        return bare

    def _page(self, has_charts: bool) -> str:
        """Returns the page, without the data of its views."""
        from cachelens.render.pages import render_page

        if self._name == "alerts":
            raise UsageError("alerts have no page; each names the command that makes one")
        if self._name == "prices":
            raise UsageError("the rates have no page; use `show()` or `to_dict()`")
        return render_page(
            self._name,
            has_charts,
            self._completion(self._quotes),
            report=self._figures,
            subscription_note=self._note,
            prices_file=self._prices_file,
            price_list_date=self._list_date,
            price_name=price_name(self._prices_file, self._has_charges),
            price_note=price_note(self._prices_file, self._has_charges),
            owner=capitalized(whose(self._owners)),
            is_of_one_caller=self._is_of_one_caller,
            has_explorer=self._has_explorer,
            may_hold_text=self._may_hold_text,
            quotes=self._quotes,
            **self._page_figures,
        )

    def to_markdown(self) -> str:
        """For chat or mail. Only `weekly`, `usage` and `alerts` have this form."""
        module = f"cachelens.reports.{self._name}.markdown"
        if not find_spec(module):
            raise UsageError(
                "only the weekly report, the usage table and alerts have a Markdown form"
            )
        text = self._completion(quotes=False)(import_module(module).markdown(self._figures))
        if not text:
            return ""
        if self._owners and self._name != "alerts":  # each alert says whose it is
            text = f"Only {whose(self._owners, plain)}.\n\n{text}"
        if self._prices_file or self._name == "weekly":
            own_file = self._prices_file and plain(self._prices_file)
            text += f"\n{price_note(own_file, self._has_charges)}\n"
        return f"{text}\n{self._note}\n" if self._note else text

    def _write_csv(self, file: TextIO) -> None:
        import_module(f"cachelens.reports.{self._name}.spreadsheet").write(file, self._figures)

    def charts(self) -> "dict[str, Chart]":
        """The page's main charts, as Altair objects."""
        module = f"cachelens.reports.{self._name}.charts"
        if not find_spec(module):
            return {}
        return dict(import_module(module).main_charts(self._figures, **self._page_figures))

    def show(self) -> None:
        """Print the terminal summary."""
        self._show_figures()
        self._show_footnotes()

    def _show_figures(self) -> None:
        from cachelens.render.terminal import Screen

        heading = price_name(self._prices_file, self._has_charges) or "cost"
        screen = Screen(price_heading=capitalized(heading), complete=self._completion(quotes=True))
        opening = [f"Only {whose(self._owners)}."] * bool(self._owners)
        page_line = ""  # The command names its page between the figures and the notes.
        screen.reserved_rows = screen.rows_for(*opening, page_line, *self._footnotes, *self._notes)
        for line in opening:
            screen.say(line)
        import_module(f"cachelens.reports.{self._name}.screen").show(screen, self._figures)

    def _show_footnotes(self) -> None:
        from cachelens.render.terminal import Screen

        for line in self._footnotes:
            Screen().say(line)

    @property
    def _footnotes(self) -> list[str]:
        """The lines that say at whose prices the dollars are, and whether anyone paid them."""
        own_prices = self._prices_file and price_note(self._prices_file, self._has_charges)
        return [each for each in (own_prices, self._note) if each]

    @property
    def _notes(self) -> list[str]:
        """The warnings for the terminal: short ones, from a report whose page has them in full."""
        notes = getattr(self._figures, "notes", None)
        return self.warnings if notes is None else [*notes, *self._withheld]


def _prices_file(book: PriceBook, calls: Calls | None) -> str | None:
    """Returns the name of the user's prices file, in a form that may be sent to others."""
    if not book.own_file:
        return None
    if calls and calls.settings.redact:
        return "a prices file"
    return without_home(stored_name(book.own_file.resolve()))
