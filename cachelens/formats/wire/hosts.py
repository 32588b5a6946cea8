"""What the address of a provider's API says of a call."""

import re
from urllib.parse import unquote

from cachelens.core.records import Call

_REGIONAL_HOST = re.compile(
    r"https://(?:[\w-]+-aiplatform\.googleapis|aiplatform\.\w+\.rep\.googleapis|\w+\.api\.openai)\.com"
)
_PROVIDERS = {  # by a part of the host's name
    "api.anthropic.com": "anthropic",
    "api.openai.com": "openai",
    "azure": "azure",
    "bedrock": "bedrock",
    "aiplatform": "vertex",
    "generativelanguage": "google",
    "openrouter.ai": "openrouter",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.together": "together",
    "api.fireworks.ai": "fireworks",
}
_MODEL_IN_PATH = re.compile(r"/model/([^/]+)/(?:converse|invoke)|/models/([^/:]+):")


def region_of(url: str | None) -> str | None:
    """As `Call.region`."""
    if url and "us-gov" in url:
        return "gov"
    return "regional" if url and _REGIONAL_HOST.match(url) else None


def set_route(call: Call, url: str) -> None:
    """The query is never looked at: it may hold a key."""
    address = url.partition("?")[0]
    host = address.partition("://")[2].partition("/")[0]
    known = (provider for part, provider in _PROVIDERS.items() if part in host)
    call.provider = next(known, call.provider)
    call.region = region_of(address) or call.region
    if named := _MODEL_IN_PATH.search(address):
        # Bedrock's id says whether it is regional. Gemini's reply resolves an alias.
        call.model = unquote(named[1]) if named[1] else call.model or named[2]
