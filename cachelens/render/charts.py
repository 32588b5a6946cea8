"""Altair charts, and their conversion to inline SVG."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, TypeAlias

import altair as alt
import vl_convert
from markupsafe import Markup

from cachelens.diagnosis.causes import CAUSES
from cachelens.render.wording import gap_band
from cachelens.sections.gaps import Gaps
from cachelens.sections.sessions import Bar
from cachelens.sections.spend import Day

Chart: TypeAlias = alt.Chart | alt.LayerChart

BLUE, PALE, ORANGE, RED, GREEN, GREY = (
    "#3b6ea5",
    "#b7cde4",
    "#e69f3a",
    "#c0392b",
    "#2e8b6f",
    "#5c6672",
)
_WIDTHS = {"wide": 860, "narrow": 350}
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "aria": False,
    "axis": {
        "labelColor": GREY,
        "titleColor": GREY,
        "titleFontWeight": "normal",
        "labelFontSize": 12,
        "titleFontSize": 12,
        "gridColor": "#eceff2",
        "domainColor": "#c9cfd6",
        "tickColor": "#c9cfd6",
    },
    "axisY": {"domain": False, "ticks": False, "tickCount": 4},
    "axisX": {"grid": False, "labelAngle": 0, "labelOverlap": True, "labelSeparation": 8},
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "labelColor": GREY,
        "offset": 14,
    },
}


def inline_svg(chart: Chart, description: str) -> Markup:
    """Drawn twice, because one drawing scaled down to a phone has unreadable labels."""
    spec = chart.to_dict(validate=False)
    spec |= {"config": _CONFIG, "autosize": {"type": "fit-x", "contains": "padding"}}
    figure = Markup('<figure role="img" aria-label="{}">').format(description)
    for name, width in _WIDTHS.items():
        svg = vl_convert.vegalite_to_svg(spec | {"width": width})
        figure += Markup(f'<div class="{name}">{svg}</div>')
    return figure + Markup("</figure>")


def data(rows: Sequence[Mapping[str, Any]]) -> alt.InlineData:
    return alt.InlineData(values=list(rows))


def colours(palette: Mapping[str, str], columns: int = 0) -> alt.Color:
    scale = alt.Scale(domain=list(palette), range=list(palette.values()))
    return alt.Color("part:N", scale=scale, legend=alt.Legend(columns=columns, title=None))


def cost_axis(field: str, is_priced: bool = True) -> alt.Y:
    title = None if is_priced else "Input-token equivalents"
    return alt.Y(f"{field}:Q", title=title, axis=alt.Axis(format="$,~f" if is_priced else "~s"))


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
        for part, amount in (("Other spend", total - waste), ("Wasted on misses", waste)):
            rows.append(
                {"day": f"{day.day:{pattern}}", "part": part, "cost": amount, "opacity": opacity}
            )
    labels = [f"{day:{pattern}}" for day in axis_days]
    x = alt.X(
        "day:O",
        title=None,
        scale=alt.Scale(domain=labels, paddingInner=0.15, paddingOuter=1 if span < 5 else 0.1),
        axis=alt.Axis(values=labels[:: len(labels) // 14 + 1]),
    )
    palette = {"Other spend": BLUE, "Wasted on misses": RED}
    chart: alt.Chart = (
        alt.Chart(data(rows), height=190)
        .mark_bar()
        .encode(
            x=x,
            y=cost_axis("cost", is_priced),
            color=colours(palette),
            order="part:N",
            opacity=alt.Opacity("opacity:Q", scale=None),
        )
    )
    return chart


def gap_histogram(gaps: Gaps) -> alt.LayerChart:
    rows, totals, bound = [], [], None
    for band in gaps.bands:
        label, bound = gap_band(band.up_to_seconds, bound), band.up_to_seconds
        totals.append({"band": label, "calls": band.gaps})
        rows.append({"band": label, "part": "Within the TTL", "calls": band.gaps - band.past_ttl})
        rows.append({"band": label, "part": "Past the TTL", "calls": band.past_ttl})
    axis = alt.Axis(labelExpr="split(replace(datum.label, ' ', '|'), '|')", labelOverlap=False)
    x = alt.X("band:O", sort=None, title="Time since the previous call", axis=axis)
    y = alt.Y("calls:Q", title="Calls", axis=alt.Axis(format="~s", tickMinStep=1))
    palette = {"Within the TTL": BLUE, "Past the TTL": RED}
    bars = alt.Chart(data(rows)).mark_bar().encode(x=x, y=y, color=colours(palette))
    counts = (
        alt.Chart(data(totals))
        .mark_text(dy=-7, color=GREY, fontSize=12)
        .encode(x=x, y=y, text=alt.Text("calls:Q", format=","))
    )
    return alt.LayerChart(layer=[bars, counts], height=160)


def session_calls(bars: Sequence[Bar]) -> alt.LayerChart:
    rows, marks = [], []
    for bar in bars:
        start, width = bar.first_call - 0.5, bar.calls_per_bar * (0.85 if len(bars) < 60 else 1)
        top = 0
        for part, size in (
            ("Read", bar.read_tokens),
            ("Written", bar.write_tokens),
            ("Uncached", bar.input_tokens),
        ):
            if size:
                rows.append(
                    {"x": start, "x2": start + width, "part": part, "y": top + size, "y2": top}
                )
            top += size
        if bar.cause:
            part = "Expected miss" if CAUSES[bar.cause].is_expected else "Miss"
            marks.append({"x": start + width / 2, "y": top, "part": part})
    palette = {"Read": PALE, "Written": ORANGE, "Uncached": BLUE, "Miss": RED}
    if any(mark["part"] != "Miss" for mark in marks):
        palette["Expected miss"] = GREY
    scale = alt.Scale(nice=False, zero=False)
    x = alt.X("x:Q", title="Call", scale=scale, axis=alt.Axis(format="d", tickMinStep=1))
    y = alt.Y("y:Q", title="Prompt tokens", axis=alt.Axis(format="~s"))
    colour = colours(palette, columns=4)
    stacks = alt.Chart(data(rows)).mark_rect().encode(x=x, x2="x2", y=y, y2="y2", color=colour)
    misses = (
        alt.Chart(data(marks))
        .mark_point(shape="triangle-down", filled=True, opacity=1, size=55, yOffset=-6)
        .encode(x=x, y=y, color=colour)
    )
    return alt.LayerChart(layer=[stacks, misses], height=130)
