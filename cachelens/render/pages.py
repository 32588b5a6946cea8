"""Self-contained HTML pages from the templates in `reports/`."""

from functools import cache

import jinja2

from cachelens.core import units
from cachelens.core.assets import asset_dir
from cachelens.diagnosis.causes import CAUSES
from cachelens.render import change_wording, charts, comparison_charts, policy_wording, wording


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(asset_dir("reports")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    filters = ("usd", "signed_usd", "count", "tokens", "percent", "plural", "duration")
    environment.filters |= {name: getattr(units, name) for name in filters}
    environment.globals |= {
        "CAUSES": CAUSES,
        "words": wording,
        "change": change_wording,
        "policy": policy_wording,
        "charts": charts,
        "compared": comparison_charts,
    }
    return environment


def render_page(name: str, **figures: object) -> str:
    page = _environment().get_template(f"{name}.html.j2").render(figures)
    return "\n".join(units.printable(line) for line in page.split("\n") if line.strip())
