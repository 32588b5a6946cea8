"""The charts of `cachelens depth`."""

import altair as alt

from cachelens.render.charts import BLUE, Chart, data
from cachelens.reports.depth.study import Depth


def depth_histogram(report: Depth) -> alt.Chart:
    deepest = max(map(int, report.distribution))
    rows = [{"depth": n, "turns": report.distribution.get(str(n), 0)} for n in range(deepest + 1)]
    chart: alt.Chart = (
        alt.Chart(data(rows), height=160)
        .mark_bar(color=BLUE)
        .encode(
            x=alt.X("depth:O", title="Furthest exchange required"),
            y=alt.Y("turns:Q", title="Turns", axis=alt.Axis(tickMinStep=1, format="d")),
        )
    )
    return chart


def main_charts(report: Depth) -> dict[str, Chart]:
    return {"depths": depth_histogram(report)}
