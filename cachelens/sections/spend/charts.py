"""The chart of cost per day."""

from collections.abc import Sequence
from datetime import date, timedelta

import altair as alt

from cachelens.render.charts import BLUE, RED, colours, cost_axis, data
from cachelens.sections.spend import Day


def cost_per_day(
    days: Sequence[Day], is_priced: bool = True, marked: tuple[date, date] | None = None
) -> alt.Chart:
    """Days outside `marked` are faint."""
    by_day = {day.day: day for day in days}
    span = (days[-1].day - days[0].day).days + 1 if days else 0
    # Quiet days keep their place, unless a stray date would stretch the axis over years.
    axis_days = [days[0].day + timedelta(n) for n in range(span)] if span <= 800 else list(by_day)
    pattern = "%b %d" if span <= 300 else "%Y-%m-%d"
    rows = []
    for day in days:
        total = (day.cost_usd or 0) if is_priced else day.input_equivalents
        waste = day.waste_usd if is_priced else day.waste_equivalents
        opacity = 1 if not marked or marked[0] <= day.day <= marked[1] else 0.35
        shared = {"day": f"{day.day:{pattern}}", "date": str(day.day), "opacity": opacity}
        for part, amount in (("Other spend", total - waste), ("Wasted on misses", waste)):
            rows.append(shared | {"part": part, "cost": amount})
    labels = [f"{day:{pattern}}" for day in axis_days]
    x = alt.X(
        "day:O",
        title=None,
        scale=alt.Scale(domain=labels, paddingInner=0.15, paddingOuter=1 if span < 5 else 0.1),
        axis=alt.Axis(values=labels[:: len(labels) // 14 + 1]),
    )
    palette = {"Other spend": BLUE, "Wasted on misses": RED}
    chart: alt.Chart = (
        alt.Chart(data(rows), height=150)
        .mark_bar(aria=True)
        .encode(
            x=x,
            y=cost_axis("cost", is_priced),
            color=colours(palette),
            order=alt.Order("part:N"),
            opacity=alt.Opacity("opacity:Q", scale=None),
            description=alt.Description("date:N"),  # by which a click finds its day
        )
    )
    return chart
