"""Turns Altair charts into inline SVG."""

from markupsafe import Markup

from cachelens.render.charts import GREY, Chart

_WIDTHS = {"wide": 860, "narrow": 350}
_CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "background": None,
    "view": {"stroke": None},
    "aria": False,
    "axis": {
        "labelColor": GREY,
        "titleColor": GREY,
        "titleFontWeight": "normal",
        "labelFontSize": 12,
        "labelLimit": 0,  # with a limit, each label is measured twice, at a millisecond a time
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
        "labelLimit": 0,
        "offset": 14,
    },
}


def inline_svg(chart: Chart, description: str) -> Markup:
    """Drawn twice, because one drawing scaled down to a phone has unreadable labels."""
    import vl_convert

    spec = chart.to_dict(validate=False)
    spec |= {"config": _CONFIG, "autosize": {"type": "fit-x", "contains": "padding"}}
    # Any width will do: it is only a number at the top of the compiled chart.
    compiled = vl_convert.vegalite_to_vega(spec | {"width": _WIDTHS["wide"]})
    figure = Markup('<figure role="img" aria-label="{}">').format(description)
    for name, width in _WIDTHS.items():
        svg = vl_convert.vega_to_svg(compiled | {"width": width})
        figure += Markup(f'<div class="{name}">{svg}</div>')
    return figure + Markup("</figure>")


def missing_svg(chart: Chart, description: str) -> Markup:
    return Markup('<p class="note">{}: this chart could not be drawn.</p>').format(description)
