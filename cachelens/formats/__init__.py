"""Log formats. Each yields the same `Call` records."""

from collections.abc import Sequence
from pathlib import Path

from cachelens.core.assets import asset_dir
from cachelens.formats.base import Format
from cachelens.formats.claude_code import ClaudeCode
from cachelens.formats.codex import Codex
from cachelens.formats.defined import load_definition
from cachelens.formats.exports import Exports
from cachelens.formats.litellm.otel import Spans
from cachelens.formats.litellm.payloads import Payloads
from cachelens.formats.litellm.spend import SpendRows
from cachelens.formats.pi import Pi


def built_in_formats() -> list[Format]:
    return [
        ClaudeCode(),
        Pi(),
        Codex(),
        Payloads(),
        SpendRows(),
        Spans(),
        Exports(),
        *map(load_definition, sorted(asset_dir("parsers").glob("*.toml"))),
    ]


def known_formats(own_definitions: Sequence[str | Path] = ()) -> list[Format]:
    """The user's formats come first. Naming a built-in one changes nothing."""
    built_in = built_in_formats()
    names = {each.name for each in built_in}
    own = [load_definition(Path(path)) for path in own_definitions if path not in names]
    for each in own:
        each.is_users_own = True
    return own + built_in
