"""A page's one inline script, joined from the files in `reports/scripts/`."""

from base64 import b64encode
from hashlib import sha256
from typing import NamedTuple

from markupsafe import Markup

from cachelens.core.assets import asset_dir

_TABLES = ("elements", "copying", "tables")
_EXPLORER = (
    "data",
    "units",
    "parts",
    "lists",
    "timeline",
    "groups",
    "session",
    "miss",
    "endpoint",
    "action",
    "summary",
    "navigation",
)


class Script(NamedTuple):
    text: Markup
    digest: str  # by which the page's security policy allows it, and no other


def page_script(has_explorer: bool) -> Script:
    names = _TABLES + _EXPLORER * has_explorer
    files = (asset_dir("reports") / f"scripts/{name}.js" for name in names)
    lines = [line.strip() for file in files for line in file.read_text("utf-8").splitlines()]
    text = "\n".join(filter(None, lines))
    return Script(Markup(text), f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}")
