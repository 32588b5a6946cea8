"""The curve of saving against compactions."""

import altair as alt

from cachelens.render.charts import BLUE, GREEN, GREY, cost_axis, data
from cachelens.sections.actions import Action


def compaction_curve(action: Action) -> alt.LayerChart:
    rows = [
        {
            "compactions": point.compactions,
            "saving": point.saving_usd,
            "tokens": point.trigger_tokens,
            "label": f"{point.trigger_tokens // 1000}k",
            "colour": GREEN if point.is_chosen else BLUE,
            "size": 220 if point.is_chosen else 50,
        }
        for point in action.curve
    ]
    axis = alt.Axis(tickMinStep=1, format="d")
    base = alt.Chart(data(rows)).encode(
        x=alt.X("compactions:Q", title="More compactions", axis=axis),
        y=cost_axis("saving"),
    )
    line = base.mark_line(color=BLUE).encode(order=alt.Order("tokens:Q"))
    points = base.mark_circle(opacity=1).encode(
        color=alt.Color("colour:N", scale=None), size=alt.Size("size:Q", scale=None)
    )
    labels = base.mark_text(align="left", dx=8, dy=11, color=GREY, fontSize=12).encode(
        text=alt.Text("label:N")
    )
    return alt.LayerChart(layer=[line, points, labels], height=190)
