"""Self-contained HTML pages from the templates in `reports/`."""

import re
from contextvars import ContextVar
from functools import cache
from importlib import import_module

import jinja2
from altair.utils.schemapi import debug_mode
from markupsafe import Markup

from cachelens.core import units
from cachelens.core.assets import asset_dir
from cachelens.render import html_text, labels
from cachelens.render.completion import AS_IT_IS, Completion, command
from cachelens.render.scripts import page_script
from cachelens.render.svg import inline_svg, missing_svg

_SHARED_TEMPLATE = re.compile(r"sections/|page\.|parts\.")
_FILTERS = (
    units.count,
    units.duration,
    units.percent,
    units.plural,
    units.signed_usd,
    units.tokens,
    units.usd,
    html_text.figure,
    html_text.one_precision,
    labels.capitalized,
    labels.local_time,
    labels.meter_width,
    labels.short_id,
    labels.short_path,
)


_completion = ContextVar("completion", default=AS_IT_IS)  # a section's macros see no page's figures


def _finalized(value: object) -> object:
    """Completes each sentence. What must stay exactly as it is, a template escapes itself."""
    is_sentence = isinstance(value, str) and not isinstance(value, Markup)
    return html_text.with_code(_completion.get()(str(value))) if is_sentence else value


@cache
def _environment(has_charts: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(asset_dir("reports")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
        finalize=_finalized,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    environment.filters["inline_svg"] = inline_svg if has_charts else missing_svg
    # A template names the sections, wording and charts that it uses, so they need no list here.
    environment.globals |= {
        "section": lambda topic: environment.get_template(f"sections/{topic}.html.j2").module,
        "module": lambda name: import_module(f"cachelens.{name}"),
        "day_range": labels.day_range,
        "command": command,
        "page_script": page_script,
    }
    return environment


def render_page(name: str, has_charts: bool, complete: Completion, /, **figures: object) -> str:
    _completion.set(complete)
    with debug_mode(False):  # or Altair checks every row and copy against Vega-Lite's schema
        page = _environment(has_charts).get_template(f"{name}.html.j2").render(figures)
    return "\n".join(units.printable(line) for line in page.split("\n") if line.strip())


def warm_up() -> None:
    """Does the part of a first page's work that needs no figures."""
    import vl_convert

    vl_convert.vega_to_svg(vl_convert.vegalite_to_vega({"mark": "bar"}))
    for name in filter(_SHARED_TEMPLATE.match, _environment(True).list_templates()):
        _environment(True).get_template(name)
