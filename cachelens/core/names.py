"""One name per model and provider, however a log spells it."""

import re
from functools import lru_cache
from typing import NamedTuple

_PROVIDERS = {
    "amazon-bedrock": "bedrock",
    "bedrock_converse": "bedrock",
    "aws": "bedrock",
    "vertex_ai": "vertex",
    "vertex_ai_beta": "vertex",
    "google-vertex": "vertex",
    "gemini": "google",
    "openai-codex": "openai",
    "github-copilot-enterprise": "github-copilot",
    "github_copilot": "github-copilot",
    "vscode-lm": "github-copilot",
    "openai-native": "openai",
    "azure_ai": "azure",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    "xai": "x-ai",
}
_MAX_NAME_CHARS = 2048
_PREVIEW_VERSION = (4, 6)  # the generation beside which Mythos Preview came out
_FAMILY = r"(?P<family>opus|sonnet|haiku|fable|mythos)"
_VERSION = r"(?P<major>\d)(?:-(?P<minor>\d{1,2}))?"
_SUFFIX = r"(?P<fast>-fast)?(?:-latest|-\d{8})?(?:-v\d(?::\d)?)?"
_CLAUDE = [
    re.compile(rf"claude-{_FAMILY}-{_VERSION}{_SUFFIX}"),
    re.compile(rf"claude-{_VERSION}-{_FAMILY}(?:-v\d)?{_SUFFIX}"),
]
_BEDROCK_ID = re.compile(r"(?:([a-z-]+)\.)?(?:anthropic\.(claude.*)|openai\.(gpt-\d.*))")
# OpenRouter's ways to route and Bedrock's sizes of context. `:free` has a price of its own.
_VARIANT = re.compile(r"(?::(?:thinking|nitro|floor|exacto|online|\d+k))+$", re.IGNORECASE)
_PUBLIC = re.compile(
    r"(?:gpt-\d[.\d]*o?|o\d|gemini-\d[.\d]*)(?:-(?:mini|nano|pro|codex|max|flash|lite|sol|terra|luna|astra))*"
)
_SNAPSHOT_DATE = re.compile(r"-\d{4}-\d\d-\d\d$")


class ModelName(NamedTuple):
    canonical: str
    version: tuple[int, int] | None = None  # Claude only
    is_regional: bool = False  # a Bedrock id that is not global
    is_gov: bool = False  # in AWS GovCloud

    @property
    def standard(self) -> str:
        """Gateways name Claude's fast mode in the model. This is the model itself."""
        return self.canonical.removesuffix("-fast") if self.version else self.canonical


def provider_name(provider: str | None) -> str | None:
    return _PROVIDERS.get(provider.lower(), provider.lower()) if provider else None


def version_numbers(version: str | None) -> tuple[int, ...]:
    """Of a client, to compare. Empty if it is not known."""
    return tuple(map(int, re.findall(r"\d{1,9}", version or "")[:3]))


def without_variant(logged: str) -> str:
    return _VARIANT.sub("", logged.strip()[:_MAX_NAME_CHARS])


def parse_model(logged: str) -> ModelName:
    name = without_variant(logged).lower().removesuffix("[1m]").rpartition("/")[2].partition("@")[0]
    name = name.replace("databricks-claude-", "claude-")
    is_regional, is_gov = False, "us-gov" in logged.lower()
    if bedrock := _BEDROCK_ID.fullmatch(name):
        is_regional, name = bedrock[1] != "global", bedrock[2] or bedrock[3]
    for pattern in _CLAUDE:
        if match := pattern.fullmatch(re.sub(r"[. ]", "-", name)):
            major, minor = int(match["major"]), int(match["minor"] or 0)
            canonical = f"claude-{match['family']}-{major}" + (f"-{minor}" if minor else "")
            return ModelName(canonical + (match["fast"] or ""), (major, minor), is_regional, is_gov)
    if name.startswith("claude-mythos-preview"):
        return ModelName("claude-mythos-preview", _PREVIEW_VERSION, is_regional, is_gov)
    return ModelName(_SNAPSHOT_DATE.sub("", name) or logged, None, is_regional, is_gov)


@lru_cache(maxsize=1024)
def public_name(logged: str) -> str | None:
    """None for what may be a gateway's alias of any model."""
    name = parse_model(logged)
    return name.canonical if name.version or _PUBLIC.fullmatch(name.canonical) else None
