"""Log formats. Each yields the same `Call` records."""

from collections.abc import Sequence
from pathlib import Path

from cachelens.core.assets import asset_dir
from cachelens.sources.base import Format
from cachelens.sources.claude_code import ClaudeCode
from cachelens.sources.codex import Codex
from cachelens.sources.defined import load_definition
from cachelens.sources.exports import Exports
from cachelens.sources.litellm.otel import Spans
from cachelens.sources.litellm.payloads import Payloads
from cachelens.sources.litellm.spend import SpendRows
from cachelens.sources.pi import Pi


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
