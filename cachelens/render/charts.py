"""The colours and encodings that all charts share."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import altair as alt

Chart: TypeAlias = alt.Chart | alt.LayerChart
# reports/style.css names some of these again, to hatch them or to lighten them in dark mode.
INK, BLUE, PALE, ORANGE, RED, GREEN, GREY = (
    "#1c2430",
    "#3b6ea5",
    "#b7cde4",
    "#e69f3a",
    "#c0392b",
    "#2e8b6f",
    "#5c6672",
)


def data(rows: Sequence[Mapping[str, Any]]) -> alt.InlineData:
    return alt.InlineData(values=tuple(rows))  # Altair would copy a list at every step


def colours(palette: Mapping[str, str], **legend: Any) -> alt.Color:
    scale = alt.Scale(domain=list(palette), range=list(palette.values()))
    return alt.Color("part:N", scale=scale, legend=alt.Legend(title=None, **legend))


def cost_axis(field: str, is_priced: bool = True) -> alt.Y:
    title = None if is_priced else "Input-token equivalents"
    return alt.Y(f"{field}:Q", title=title, axis=alt.Axis(format="$,~f" if is_priced else "~s"))
