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
_RESTATING = _OF_VERCEL, "pydantic_ai.cache."  # their other counts follow from those of the span
_PREFIX = re.compile(
    r"(?:gen_ai|llm|ai|anthropic)\.(?:usage|token_count)\.(?:details\.)?"
    rf"|{_OF_LANGFUSE}\.|{_OF_VERCEL}\.\w+\.(?:usage\.)?(?=cache|reasoning)"
)
# What a name says after its prefix, in lower case, and without marks or the word `tokens`.
_NAMES = {
    "input": "input prompt",
    "uncached": "inputdetailsnocache",
    "output": "output completion",
    "total": "total",
    "read": """cacheread cachereadinput cached cachedinput inputcached inputcacheread cachedcontent
        cachedprompt promptdetailscacheread inputdetailscacheread inputdetailscached
        promptdetailscached promptcachehit""",
    "write": """cachewrite cachewriteinput cachecreation cachecreationinput inputcachecreation
        inputcachewrite promptdetailscachewrite inputdetailscachewrite""",
    "long_write": "cachecreationephemeral1hinput ephemeral1hinput inputcachecreation1h",
    "thinking": """reasoning reasoningoutput outputreasoning thoughts thinking
        completiondetailsreasoning outputdetailsreasoning""",
    "audio_input": "promptdetailsaudio inputaudio audioprompt",
    "audio_output": "completiondetailsaudio outputaudio audiocandidates",
    "searches": "websearchrequests servertoolusewebsearchrequests",
    "compaction_input": "compactioninput",
    "compaction_output": "compactionoutput",
    # These restate other counts, or a part of one at its rate.
    "harmless": """cachecreationephemeral5minput ephemeral5minput inputcachecreation5m
        promptcachemiss promptdetailscacheinput outputdetailstext inputtext outputtext inputimage
        textprompt imageprompt textcandidates textcache acceptedprediction rejectedprediction
        outputacceptedprediction outputrejectedprediction webfetchrequests
        servertoolusewebfetchrequests""",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_NOISE = re.compile(r"[^a-z0-9]|tokens?")


class Counts(Struct, gc=False):
    input: int | None = None  # with the cached tokens, by the conventions; not all writers obey
    uncached: int | None = None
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
        """Whether the figures show that `input` leaves out the cached tokens.

        By the conventions it includes them. It does not if it is smaller than they are, or if the
        total adds them to it. reader.py then assumes the same of that writer's later spans.
        """
        if self.input is None or not self.cached:
            return False
        is_added = self.total == self.input + self.cached + (self.output or 0)
        return is_added or self.input < self.cached or self.input == self.uncached


def counts_of(span: Span) -> Counts:
    """Of several names for one count, the largest holds: another may leave out a part."""
    counts: dict[str, int] = {}
    for name, value in _attributes(span):
        if (role := _role(name)) == "unknown":
            note_unknown(name, value)
        elif role != "harmless" and (count := _count(name, value)) is not None:
            counts[role] = max(count, counts.get(role, 0))
    return Counts(**counts)


@lru_cache(maxsize=4096)
def _role(name: str) -> str:
    if name == f"{_OF_VERCEL}.anthropic.usage.input_tokens":
        return "uncached"
    if prefix := _PREFIX.match(name):
        return _ROLES.get(_NOISE.sub("", name[prefix.end() :].lower()), "unknown")
    is_count = name.lower().endswith("tokens") and not name.startswith(_RESTATING)
    return "unknown" if is_count else "harmless"


def _attributes(span: Span) -> Iterator[tuple[str, Any]]:
    yield from span.attributes.items()
    for name, shaped in ((_OF_LANGFUSE, _with_sums), (_OF_VERCEL, dict)):
        with suppress(msgspec.DecodeError):
            if isinstance(text := span.attributes.get(name), str):
                yield from _members(
                    name, shaped(msgspec.json.decode(text, type=dict[str, Any])), depth=4
                )


def _with_sums(buckets: dict[str, Any]) -> dict[str, Any]:
    """Langfuse's own counts do not overlap: `input` and `output` are only what no other holds."""

    counts = {name: each for name, each in buckets.items() if type(each) is int}
    if "input" not in counts or counts.get("total") == counts["input"] + counts.get("output", 0):
        return buckets  # a provider's usage as it came, or one that has no other part
    words = {"input": "input|cache", "output": "output|reasoning", "cache_write": "creation|write"}
    sums = {
        name: sum(count for part, count in counts.items() if re.search(pattern, part))
        for name, pattern in words.items()
    }
    return buckets | {name: count for name, count in sums.items() if count}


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
