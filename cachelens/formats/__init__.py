"""The registry of log formats. Each format yields the same `Call` records."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from cachelens.core.assets import asset_dir
from cachelens.formats.base import Format
from cachelens.formats.defined.definition import read_definition


class Listed(Format):
    """Stands for a format until a file has to be read, so that only then is its code imported.

    Raise the `version` when the format's result changes: files still on disk are read again.
    """

    def __init__(self, name: str, version: int, location: str, *arguments: object) -> None:
        self.name, self.version = name, version
        self._location, self._arguments = location, arguments
        self._loaded: Format | None = None

    def loaded(self) -> Format:
        if self._loaded is None:
            found = resolve_name(f"cachelens.formats.{self._location}")(*self._arguments)
            found.name, found.version = self.name, self.version
            found.is_users_own = self.is_users_own
            self._loaded = found
        return self._loaded


BUILT_IN = [
    Listed("claude-code", 9, "claude_code:ClaudeCode"),
    Listed("pi", 5, "pi:Pi"),
    Listed("openclaw", 1, "pi.openclaw_store:OpenClawStore"),
    Listed("codex", 6, "codex:Codex"),
    Listed("gemini-cli", 2, "gemini_cli:GeminiCli"),
    Listed("opencode", 3, "opencode:OpenCode"),
    Listed("cline-tasks", 2, "cline.tasks:Tasks"),
    Listed("cline-sessions", 2, "cline.sessions:Sessions"),
    Listed("copilot-cli", 2, "copilot_cli.events:CopilotCli"),
    Listed("copilot-store", 1, "copilot_cli.store:CopilotStore"),
    Listed("cursor", 1, "cursor:Cursor"),
    Listed("litellm-payloads", 7, "litellm.payloads:Payloads"),
    Listed("litellm-spend", 7, "litellm.spend:SpendRows"),
    Listed("litellm-spans", 8, "otel.format:Otlp", "litellm"),
    Listed("otel-spans", 4, "otel.format:Otlp", "application"),
    Listed("agent-telemetry", 1, "otel.format:Otlp", "agent"),
    Listed("claude-code-bodies", 1, "telemetry.bodies:Bodies"),
    Listed("cachelens-export", 3, "exports:Exports"),
    Listed("har", 2, "sdk.har:Har"),
    Listed("vcr-cassette", 2, "sdk.cassettes:Cassettes"),
    Listed("sdk-responses", 4, "sdk.records:Records"),
]
# Their writers remove calls that were billed, as on an undo or a restart, or begin at another
# date each time. In any other log that is an edit.
FORMATS_THAT_DROP_CALLS = (
    "gemini-cli", "opencode", "cline-tasks", "cline-sessions", "cachelens-export",
    "agent-telemetry", "cursor", "openclaw",
)  # fmt: skip


def known_formats(own_definitions: Sequence[str | Path] = ()) -> list[Format]:
    """The user's formats come first."""
    built_in = [*BUILT_IN, *map(_defined, sorted(asset_dir("parsers").glob("*.toml")))]
    own = [_defined(Path(path)) for path in own_definitions]
    for each in own:
        each.is_users_own = True
    return [*own, *built_in]


def _defined(path: Path) -> Listed:
    definition = read_definition(path)
    location = "text_logs:TextFormat" if definition.text else "json_logs:JsonFormat"
    if definition.is_by_shape:
        location = "shaped_logs:ShapedFormat"
    return Listed(definition.name, definition.version(), f"defined.{location}", definition)
