"""The charts of `cachelens weekly`."""

from datetime import timedelta
from itertools import dropwhile

import altair as alt

from cachelens.render.charts import BLUE, RED, Chart, colours, cost_axis, data
from cachelens.reports.weekly import Week, Weekly
from cachelens.sections.comparison.charts import waterfall

_TREND_WEEKS = 26


def shown_weeks(report: Weekly) -> list[Week]:
    logged = {week.since: week for week in report.trend}
    mondays = (report.period.since - timedelta(weeks=n) for n in reversed(range(_TREND_WEEKS)))
    return [
        logged.get(monday) or Week("", monday, 0, 0, 0, is_partial=False)
        for monday in dropwhile(lambda monday: monday not in logged, mondays)
    ]


def weekly_trend(report: Weekly) -> alt.Chart:
    weeks = shown_weeks(report)
    rows = [
        {"week": _label(week), "part": part, "cost": cost}
        for week in weeks
        for part, cost in (
            ("Other spend", (week.cost_usd or 0) - week.waste_usd),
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


def _label(week: Week) -> str:
    return f"{week.since:%b %d}" + "*" * week.is_partial + " (unpriced)" * (week.cost_usd is None)


def main_charts(report: Weekly) -> dict[str, Chart]:
    return {"drivers": waterfall(report), "trend": weekly_trend(report)}
