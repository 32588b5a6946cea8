"""The chart of a session's calls."""

from collections.abc import Sequence

import altair as alt

from cachelens.diagnosis.causes import CAUSES
from cachelens.render.charts import BLUE, GREY, ORANGE, PALE, RED, colours, data
from cachelens.sections.timeline import Bar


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
    stacks = (
        alt.Chart(data(rows))
        .mark_rect()
        .encode(x=x, x2=alt.X2("x2"), y=y, y2=alt.Y2("y2"), color=colour)
    )
    misses = (
        alt.Chart(data(marks))
        .mark_point(shape="triangle-down", filled=True, opacity=1, size=55, yOffset=-6)
        .encode(x=x, y=y, color=colour)
    )
    return alt.LayerChart(layer=[stacks, misses], height=130)
