"""Log formats. Each yields the same `Call` records."""

from cachelens.assets import asset_dir
from cachelens.sources.base import Format
from cachelens.sources.claude_code import ClaudeCode
from cachelens.sources.defined import load_definition
from cachelens.sources.litellm.payloads import Payloads
from cachelens.sources.pi import Pi


def built_in_formats() -> list[Format]:
    return [
        ClaudeCode(),
        Pi(),
        Payloads(),
        *map(load_definition, sorted(asset_dir("parsers").glob("*.toml"))),
    ]
