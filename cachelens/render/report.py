"""A finished report, in each of its forms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from cachelens.core.errors import UsageError
from cachelens.render.json_output import as_dict

if TYPE_CHECKING:
    from cachelens.render.charts import Chart


class Report:
    """The result of a command. `to_dict()` is what `--json` prints."""

    def __init__(self, name: str, figures: Struct, **page_figures: object) -> None:
        self._name = name  # of its template in reports/, and its module in render/screens/
        self._figures = figures
        self._page_figures = page_figures

    @property
    def warnings(self) -> list[str]:
        """What was left out or could not be priced."""
        return list(getattr(self._figures, "warnings", ()))

    def to_dict(self) -> dict[str, Any]:
        return as_dict(self._figures)

    def to_html(self) -> str:
        """One self-contained page."""
        from cachelens.render.pages import render_page

        return render_page(self._name, report=self._figures, **self._page_figures)

    def to_markdown(self) -> str:
        """For chat or mail. Only the weekly report has this form."""
        from cachelens.render.markdown import weekly_markdown
        from cachelens.reports.weekly import Weekly

        if not isinstance(self._figures, Weekly):
            raise UsageError("only the weekly report has a Markdown form")
        return weekly_markdown(self._figures)

    def charts(self) -> "dict[str, Chart]":
        """The page's main charts, as Altair objects."""
        from cachelens.render.chart_sets import chart_set

        return chart_set(self._name, self._figures, self._page_figures)

    def show(self) -> None:
        """Print the terminal summary."""
        from cachelens.render.terminal import Screen

        import_module(f"cachelens.render.screens.{self._name}").show(Screen(), self._figures)
