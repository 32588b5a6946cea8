"""The chart of a session's calls."""

import json
from typing import Any

import altair as alt

from cachelens.render.charts import BLUE, GREEN, GREY, INK, ORANGE, PALE, RED, data
from cachelens.sections.timeline import EVENTS, Axis, Timeline

_HEIGHT = 150
_PARTS = ("Read", "Written", "Uncached")
_COST = "Running cost"
_PAUSE_SIGN = "M-.8,-1h.55v2h-.55ZM.25,-1h.55v2h-.55Z"
_LOOKS = {
    "Read": (PALE, "square"),
    "Written": (ORANGE, "square"),
    "Uncached": (BLUE, "square"),
    _COST: (GREEN, "M-1.2,-.2h2.4v.4h-2.4Z"),
    "Miss": (RED, "triangle-down"),
    "Expected miss": (GREY, "triangle-up"),
    "Compaction": (INK, "diamond"),
    "Pause": (INK, _PAUSE_SIGN),
    "Subagent": (GREY, "circle"),
}
_EVENT_ROWS_PX = dict(zip(EVENTS, (-7, -7, -7, -20, _HEIGHT + 7), strict=True))


def session_calls(timeline: Timeline) -> alt.LayerChart:
    stacks: list[dict[str, Any]] = []
    events: list[dict[str, Any]] = []
    costs = [{"x": 0.0, "cost": 0.0}]
    width = timeline.calls_per_bar * timeline.bar_width
    for bar, cost in zip(timeline.bars, timeline.running_cost, strict=True):
        start, top = bar.first_call - 1, 0
        sizes = bar.read_tokens, bar.write_tokens, bar.input_tokens
        for part, size in zip(_PARTS, sizes, strict=True):
            if size:
                stacks.append(
                    {"x": start, "x2": start + width, "part": part, "y": top + size, "y2": top}
                )
            top += size
        marked = (name for name, has in zip(EVENTS, bar.events, strict=True) if has)
        events += [_event(name, start + width / 2) for name in marked]
        costs.append({"x": start + width, "cost": cost})
    return _chart(stacks, events, costs, timeline.calls, timeline.tokens, timeline.cost)


def pattern() -> alt.LayerChart:
    """The same chart with one of each mark, for reports/scripts/timeline.js to repeat and place.

    Drawing every session takes about 35 ms and 20 kB each, and Vega in the page is not small.
    """
    stacks = [{"x": 0, "x2": 1, "part": part, "y": 1, "y2": 0} for part in _PARTS]
    axes = (Axis(1, [f"{name}:{n}" for n in range(3)]) for name in ("calls", "tokens", "cost"))
    return _chart(stacks, [_event(name, 0) for name in EVENTS], [{"x": 0, "cost": 0}], *axes)


def _event(name: str, x: float) -> dict[str, Any]:
    return {"x": x, "part": name, "row": _EVENT_ROWS_PX[name]}


def _chart(
    stacks: list[dict[str, Any]],
    events: list[dict[str, Any]],
    costs: list[dict[str, float]],
    calls: Axis,
    tokens: Axis,
    cost: Axis,
) -> alt.LayerChart:
    x = alt.X("x:Q", title=None, **_along(calls, ticks=False, labelPadding=14, labelFlush=True))
    upright = {"minExtent": 46, "maxExtent": 46, "labelPadding": 5}  # no label changes the layout
    y = alt.Y("y:Q", title="Prompt tokens", **_along(tokens, **upright))
    cost_y = alt.Y("cost:Q", title=None, **_along(cost, orient="right", grid=False, **upright))
    colours, shapes = (
        alt.Scale(domain=list(_LOOKS), range=list(looks))
        for looks in zip(*_LOOKS.values(), strict=True)
    )
    legend = alt.Legend(
        title=None, columns=alt.ExprRef("width < 500 ? 3 : 9"), direction="horizontal", offset=32
    )
    bars = (
        alt.Chart(data(stacks), name="stacks")
        .mark_rect()
        .encode(
            x=x,
            x2=alt.X2("x2"),
            y=y,
            y2=alt.Y2("y2"),
            color=alt.Color("part:N", scale=colours, legend=None),
        )
    )
    line = alt.Chart(data(costs), name="cost").mark_line(color=GREEN).encode(x=x, y=cost_y)
    marks = (
        alt.Chart(data(events), name="events")
        .mark_point(filled=True, opacity=1, size=70)
        .encode(
            x=x,
            y=alt.Y("row:Q", scale=None, axis=None),
            color=alt.Color("part:N", scale=colours, legend=legend),
            shape=alt.Shape("part:N", scale=shapes, legend=legend),
        )
    )
    apart = alt.ScaleResolveMap(y="independent", color="independent", shape="independent")
    return alt.LayerChart(
        layer=[bars, line, marks], height=_HEIGHT, resolve=alt.Resolve(scale=apart)
    )


def _along(axis: Axis, **look: Any) -> dict[str, Any]:
    return {
        "scale": alt.Scale(domain=[0, axis.top], nice=False),
        "axis": alt.Axis(
            values=[0, axis.top / 2, axis.top],
            labelExpr=f"{json.dumps(axis.labels)}[round(datum.index * 2)]",
            labelOverlap=False,
            **look,
        ),
    }
