"""A span's counts, under the names of each convention and tracer, and of their older versions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_TOKENS, TokenCount
from cachelens.formats.otel.spans import Span
from cachelens.inputs.unknown_counts import note_unknown

# These hold an object of counts, as JSON: Langfuse's, and the Vercel AI SDK's for each provider.
_OF_LANGFUSE, _OF_VERCEL = "langfuse.observation.usage_details", "ai.response.providerMetadata"
_PREFIX = re.compile(
    r"(?:gen_ai|llm|ai|anthropic)\.(?:usage|token_count)\.(?:details\.)?"
    rf"|{_OF_LANGFUSE}\.|{_OF_VERCEL}\.\w+\.(?=cache|reasoning)"
)
# What a name says after its prefix, in lower case, and without marks or the word `tokens`.
_NAMES = {
    "input": "input prompt",
    "output": "output completion",
    "total": "total",
    "read": """cacheread cachereadinput cached cachedinput inputcached inputcacheread cachedcontent
        cachedprompt promptdetailscacheread inputdetailscacheread inputdetailscached
        promptcachehit""",
    "write": """cachewrite cachewriteinput cachecreation cachecreationinput inputcachecreation
        inputcachewrite promptdetailscachewrite inputdetailscachewrite""",
    "long_write": "cachecreationephemeral1hinput ephemeral1hinput",
    "thinking": """reasoning reasoningoutput outputreasoning thoughts thinking
        completiondetailsreasoning outputdetailsreasoning""",
    "audio_input": "promptdetailsaudio inputaudio audioprompt",
    "audio_output": "completiondetailsaudio outputaudio audiocandidates",
    "searches": "websearchrequests servertoolusewebsearchrequests",
    "compaction_input": "compactioninput",
    "compaction_output": "compactionoutput",
    # These restate other counts, or a part of one at its rate.
    "harmless": """cachecreationephemeral5minput ephemeral5minput inputdetailsnocache
        promptcachemiss promptdetailscacheinput outputdetailstext inputtext outputtext inputimage
        textprompt imageprompt textcandidates textcache acceptedprediction rejectedprediction
        outputacceptedprediction outputrejectedprediction webfetchrequests
        servertoolusewebfetchrequests""",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_NOISE = re.compile(r"[^a-z0-9]|tokens?")
_LOOKS_LIKE_COUNT = re.compile(r"tokens$", re.IGNORECASE)


class Counts(Struct, gc=False):
    input: int | None = None  # with the cached tokens, by the conventions; not all writers obey
    output: int | None = None
    total: int | None = None
    read: int | None = None
    write: int | None = None
    long_write: int | None = None
    thinking: int | None = None
    audio_input: int | None = None
    audio_output: int | None = None
    searches: int | None = None
    # Anthropic's own pass over the history, which the others leave out.
    compaction_input: int | None = None
    compaction_output: int | None = None

    @property
    def cached(self) -> int:
        return (self.read or 0) + (self.write or 0)

    @property
    def leaves_out_cached(self) -> bool:
        """Whether the figures show that `input` does."""
        if self.input is None or not self.cached:
            return False
        return self.input < self.cached or self.total == self.input + self.cached + (
            self.output or 0
        )


def counts_of(span: Span) -> Counts:
    """Of several names for one count, the largest holds: another may leave out a part."""
    counts: dict[str, int] = {}
    for name, value in _attributes(span):
        if (role := _role(name)) == "unknown":
            note_unknown(name, value)
        elif role not in (None, "harmless") and (count := _count(name, value)) is not None:
            counts[role] = max(count, counts.get(role, 0))
    return Counts(**counts)


@lru_cache(maxsize=4096)
def _role(name: str) -> Any:
    if prefix := _PREFIX.match(name):
        return _ROLES.get(_NOISE.sub("", name[prefix.end() :].lower()), "unknown")
    return "unknown" if _LOOKS_LIKE_COUNT.search(name) else None


def _attributes(span: Span) -> Iterator[tuple[str, Any]]:
    yield from span.attributes.items()
    for name in (_OF_LANGFUSE, _OF_VERCEL):
        with suppress(msgspec.DecodeError):
            if isinstance(text := span.attributes.get(name), str):
                yield from _members(name, msgspec.json.decode(text), depth=2)


def _members(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if not (isinstance(value, dict) and depth):
        yield name, value
        return
    for key, each in value.items():
        yield from _members(f"{name}.{key}", each, depth - 1)


def _count(name: str, value: Any) -> int | None:
    try:
        return None if value == "NaN" else msgspec.convert(value, TokenCount | None, strict=False)
    except msgspec.ValidationError:
        raise BadRecord(f"`{name[:80]}` is not a count from 0 to {MAX_TOKENS:,}") from None
