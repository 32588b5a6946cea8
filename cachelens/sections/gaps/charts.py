"""The chart of pauses between calls."""

import altair as alt

from cachelens.render.charts import BLUE, GREY, RED, colours, data
from cachelens.sections.gaps import Gaps
from cachelens.sections.gaps.wording import gap_band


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
