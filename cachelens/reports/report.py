"""A finished report, in each of its forms."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from cachelens.core.errors import UsageError
from cachelens.render.json_output import as_dict

if TYPE_CHECKING:
    from cachelens.render.charts import Chart


class Report:
    """The result of a command. `to_dict()` is what `--json` prints."""

    def __init__(self, name: str, figures: Struct, **page_figures: object) -> None:
        self._name = name  # of its folder here, and of its template
        self._figures = figures
        self._page_figures = page_figures

    @property
    def warnings(self) -> list[str]:
        """What was left out or could not be priced."""
        return list(getattr(self._figures, "warnings", ()))

    @property
    def _tripped_gates(self) -> list[str]:
        return list(getattr(self._figures, "tripped_gates", ()))

    def to_dict(self) -> dict[str, Any]:
        return as_dict(self._figures)

    def to_html(self) -> str:
        """One self-contained page."""
        return self._page(has_charts=True)

    def _page(self, has_charts: bool) -> str:
        from cachelens.render.pages import render_page

        return render_page(self._name, has_charts, report=self._figures, **self._page_figures)

    def to_markdown(self) -> str:
        """For chat or mail. Only the weekly report has this form."""
        from cachelens.reports.weekly import Weekly
        from cachelens.reports.weekly.markdown import weekly_markdown

        if not isinstance(self._figures, Weekly):
            raise UsageError("only the weekly report has a Markdown form")
        return weekly_markdown(self._figures)

    def charts(self) -> "dict[str, Chart]":
        """The page's main charts, as Altair objects."""
        module = f"cachelens.reports.{self._name}.charts"
        if not find_spec(module):
            return {}
        return dict(import_module(module).main_charts(self._figures, **self._page_figures))

    def show(self) -> None:
        """Print the terminal summary."""
        from cachelens.render.terminal import Screen

        import_module(f"cachelens.reports.{self._name}.screen").show(Screen(), self._figures)
