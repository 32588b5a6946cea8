"""Charts that set periods, policies or a bill side by side."""

from datetime import timedelta
from itertools import dropwhile
from textwrap import wrap

import altair as alt

from cachelens.core.units import printable, signed_usd, usd
from cachelens.render.change_wording import driver_title, shown_drivers
from cachelens.render.charts import BLUE, GREEN, GREY, ORANGE, PALE, RED, colours, cost_axis, data
from cachelens.reports.depth.study import Depth
from cachelens.reports.reconciliation import Reconciliation
from cachelens.reports.simulation import Simulation
from cachelens.reports.weekly import Week, Weekly
from cachelens.sections.comparison import Comparison

_TREND_WEEKS = 26
_MAX_POINTS = 300
_LINE_COLOURS = (BLUE, ORANGE, GREEN, RED, "#7b5ea7", GREY, "#56b4e9", "#8c564b")


def waterfall(report: Comparison, before: str = "Before", after: str = "Now") -> alt.LayerChart:
    level = report.baseline.cost_usd
    steps = [(before, 0.0, level, BLUE, usd(level))]
    for driver in shown_drivers(report):
        colour = RED if driver.usd > 0 else GREEN
        steps.append(
            (driver_title(driver), level, level + driver.usd, colour, signed_usd(driver.usd))
        )
        level += driver.usd
    steps.append((after, 0, report.period.cost_usd, BLUE, usd(report.period.cost_usd)))
    rows = [
        {
            "step": "|".join(wrap(name, 22)),
            "start": start,
            "end": end,
            "colour": colour,
            "text": text,
            "top": max(start, end),
        }
        for name, start, end, colour, text in steps
    ]
    axis = alt.Axis(
        labelExpr="split(datum.label, '|')",
        labelBaseline="middle",
        labelOffset=alt.ExprRef("indexof(datum.label, '|') < 0 ? 0 : -7"),
        labelPadding=8,
    )
    base = alt.Chart(data(rows)).encode(y=alt.Y("step:N", sort=None, title=None, axis=axis))
    bars = base.mark_bar(size=20).encode(
        x=alt.X("start:Q", axis=None, scale=alt.Scale(nice=False)),
        x2="end",
        color=alt.Color("colour:N", scale=None),
    )
    labels = base.mark_text(align="left", dx=5, fontSize=12).encode(x="top:Q", text="text:N")
    return alt.LayerChart(layer=[bars, labels], height=33 * len(rows))


def weekly_trend(report: Weekly) -> alt.Chart:
    logged = {week.since: week for week in report.trend}
    mondays = (report.period.since - timedelta(weeks=n) for n in reversed(range(_TREND_WEEKS)))
    weeks = [
        logged.get(monday) or Week("", monday, 0, 0, 0, is_partial=False)
        for monday in dropwhile(lambda monday: monday not in logged, mondays)
    ]
    rows = [
        {"week": f"{week.since:%b %d}" + "*" * week.is_partial, "part": part, "cost": cost}
        for week in weeks
        for part, cost in (
            ("Other spend", week.cost_usd - week.waste_usd),
            ("Wasted on misses", week.waste_usd),
        )
    ]
    scale = alt.Scale(paddingInner=0.2, paddingOuter=1 if len(weeks) < 5 else 0.1)
    chart: alt.Chart = (
        alt.Chart(data(rows), height=140)
        .mark_bar()
        .encode(
            x=alt.X("week:O", sort=None, title=None, scale=scale),
            y=cost_axis("cost"),
            color=colours({"Other spend": BLUE, "Wasted on misses": RED}),
            order="part:N",
        )
    )
    return chart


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
            color=colours(palette, columns=2),
        )
    )
    return chart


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
