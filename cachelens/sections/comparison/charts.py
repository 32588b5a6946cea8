"""The chart that leads from a baseline's cost to the period's."""

from textwrap import wrap

import altair as alt

from cachelens.core.units import rounded_alike, signed_usd, usd
from cachelens.render.charts import BLUE, GREEN, RED, data
from cachelens.sections.comparison import Comparison
from cachelens.sections.comparison.driver_wording import driver_title
from cachelens.sections.comparison.wording import shown_drivers

_LABEL_CHARS = 22
_LINE_PX = 14


def waterfall(report: Comparison, before: str = "Before", after: str = "Now") -> alt.LayerChart:
    level = report.baseline.cost_usd or 0
    steps = [(before, 0.0, level, BLUE, usd(report.baseline.cost_usd))]
    for driver in shown_drivers(report):
        colour = RED if driver.usd > 0 else GREEN
        steps.append(
            (driver_title(driver), level, level + driver.usd, colour, signed_usd(driver.usd))
        )
        level += driver.usd
    steps.append((after, 0, report.period.cost_usd or 0, BLUE, usd(report.period.cost_usd)))
    texts = rounded_alike([[text for *_, text in steps]])[0]
    wrapped = {name: wrap(name, _LABEL_CHARS) for name, *_ in steps}
    rows = [
        {
            "step": "|".join(wrapped[name]),
            "start": start,
            "end": end,
            "colour": colour,
            "text": text,
            "top": max(start, end),
        }
        for (name, start, end, colour, _), text in zip(steps, texts, strict=True)
    ]
    axis = alt.Axis(
        labelExpr="split(datum.label, '|')",
        labelBaseline="middle",
        labelOffset=alt.ExprRef(f"(1 - length(split(datum.label, '|'))) * {_LINE_PX / 2}"),
        labelPadding=8,
    )
    base = alt.Chart(data(rows)).encode(y=alt.Y("step:N", sort=None, title=None, axis=axis))
    bars = base.mark_bar(size=20).encode(
        x=alt.X("start:Q", axis=None, scale=alt.Scale(nice=False)),
        x2="end",
        color=alt.Color("colour:N", scale=None),
    )
    labels = base.mark_text(align="left", dx=5, fontSize=12).encode(x="top:Q", text="text:N")
    lines = max(2, *map(len, wrapped.values()))
    return alt.LayerChart(layer=[bars, labels], height=(lines * _LINE_PX + 5) * len(rows))
