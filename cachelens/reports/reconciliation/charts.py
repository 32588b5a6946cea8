"""The charts of `cachelens reconcile`."""

import altair as alt

from cachelens.render.charts import BLUE, PALE, Chart, colours, cost_axis, data
from cachelens.reports.reconciliation import Reconciliation


def billed_per_day(report: Reconciliation) -> alt.Chart:
    rows = [
        {"day": str(line.day), "part": part, "cost": cost}
        for line in report.days
        for part, cost in (("Billed", line.billed_usd), ("In the logs", line.logged_usd))
    ]
    chart: alt.Chart = (
        alt.Chart(data(rows), height=170)
        .mark_bar()
        .encode(
            x=alt.X("day:O", title=None, axis=alt.Axis(labelExpr="slice(datum.label, 5)")),
            xOffset="part:N",
            y=cost_axis("cost"),
            color=colours({"Billed": BLUE, "In the logs": PALE}),
        )
    )
    return chart


def main_charts(report: Reconciliation) -> dict[str, Chart]:
    return {"daily": billed_per_day(report)}
