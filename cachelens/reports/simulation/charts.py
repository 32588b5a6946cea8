"""The charts of `cachelens simulate`."""

import altair as alt

from cachelens.core.units import printable
from cachelens.render.charts import BLUE, GREEN, GREY, ORANGE, RED, Chart, colours, cost_axis, data
from cachelens.reports.simulation import Simulation

_MAX_POINTS = 300
_LINE_COLOURS = (BLUE, ORANGE, GREEN, RED, "#7b5ea7", GREY, "#56b4e9", "#8c564b")


def policy_curves(report: Simulation, is_total: bool) -> alt.Chart:
    rows, palette = [], {}
    for number, curve in enumerate(report.policies):
        name, total = printable(curve.policy), 0.0
        palette[name] = _LINE_COLOURS[number % len(_LINE_COLOURS)]
        stride = len(curve.turn_usd) // _MAX_POINTS + 1
        for start in range(0, len(curve.turn_usd), stride):
            costs = curve.turn_usd[start : start + stride]
            total += sum(costs)
            cost = total if is_total else sum(costs) / len(costs)
            rows.append({"turn": start + len(costs), "part": name, "cost": cost})
    chart: alt.Chart = (
        alt.Chart(data(rows), height=220)
        .mark_line(strokeWidth=1.8, opacity=0.85)
        .encode(
            x=alt.X("turn:Q", title="Turn", axis=alt.Axis(format="d", tickMinStep=1)),
            y=cost_axis("cost"),
            color=colours(palette, columns=2, labelLimit=160),
        )
    )
    return chart


def main_charts(report: Simulation) -> dict[str, Chart]:
    return {
        "per_turn": policy_curves(report, is_total=False),
        "total": policy_curves(report, is_total=True),
    }
