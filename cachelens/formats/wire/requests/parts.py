"""Hashes tools, system prompts and messages, in each provider's spelling.

What the provider does not put in the prefix is left out: breakpoints, deferred tools, and whether
a text is a string or a single block.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from cachelens.core.fingerprints import MAX_STRETCH_CHARS, Blindness, Part
from cachelens.core.records import digest

SYSTEM_ROLES = ("system", "developer")
_MAX_REMEMBERED = 100_000
_BILLING_HEADER = "x-anthropic-billing-header"  # Claude Code's; the provider strips it
_VOLATILE = re.compile(
    r"(?P<hidden>\.\.\. \(litellm_truncated skipped (?P<skipped>\d{1,9}) chars.{0,400}?\) \.\.\.)"
    r"|\b(?P<timestamp>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
    r"|\d\d?:\d\d(?::\d\d)?|\d\d?/\d\d?/\d{4}|1\d{9}(?:\d{3})?\b)"
    r"|\b(?P<id>[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{12,64}\b)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[\u3002\uff01\uff1f])")
_MARKERS = ("cache_control", "prompt_cache_breakpoint")
# In a block's type, or where it has none in its keys.
_MEDIA = re.compile("image|audio|video|document|file|blob|uri|inline", re.IGNORECASE)
_encode = msgspec.json.Encoder().encode


class Hashed(NamedTuple):
    part: Part
    has_breakpoint: bool
    blindness: Blindness | None
    has_media: bool


def blindness_of(text: str) -> Blindness | None:
    if "litellm_truncated" in text:
        return "truncated"
    return "media" if "base64_data truncated" in text else None


def blocks_of(content: Any) -> list[dict[str, Any]]:
    items = content if isinstance(content, list) else [content] if content else []
    blocks: list[dict[str, Any]] = []
    for item in items:
        block = item if isinstance(item, dict) else {"text": item}
        if "cachePoint" in block:  # Bedrock's breakpoint is a block of its own
            blocks[-1:] = [last | {"cache_control": True} for last in blocks[-1:]]
        elif "type" not in block and block.get("text") is not None:
            blocks.append(block | {"type": "text"})
        else:
            blocks.append(block)
    return blocks


def _is_media(block: dict[str, Any]) -> bool:
    return _MEDIA.search(str(block.get("type") or [*_envelope(block)])) is not None


def _envelope(fields: dict[str, Any], *left_out: str) -> dict[str, Any]:
    """The order of these keys is lost on the way to the model; that inside their values is not."""
    left_out += _MARKERS
    return {k: v for k, v in sorted(fields.items()) if k not in left_out and v is not None}


def block_text(block: dict[str, Any]) -> str:
    # OpenTelemetry puts a text under `content`.
    text = block.get("text", block.get("content"))
    if isinstance(text, str) and block.get("type") in ("text", "input_text", "output_text"):
        return text
    if block.get("type") == "tool_result" and isinstance(block.get("content"), str | list):
        inner = [_envelope(each) for each in blocks_of(block["content"])]
        block = block | {"content": inner}
    return _encode(_envelope(block)).decode()


def message_blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = blocks_of(message.get("content", message.get("parts")))
    return content + blocks_of(message.get("tool_calls"))


def message_text(message: dict[str, Any]) -> str:
    texts = [block_text(block) for block in message_blocks(message)]
    rest = _envelope(message, "role", "content", "parts", "tool_calls", "provider_specific_fields")
    return "\n".join([*texts, _encode(rest).decode()] if rest else texts)


_remembered: dict[int, Hashed] = {}


def hash_message(raw: msgspec.Raw) -> Hashed:
    """Each request repeats the history, so nearly every message has been seen before."""
    raw_hash = xxh3_64_intdigest(raw)
    if hashed := _remembered.get(raw_hash):
        return hashed
    if len(_remembered) > _MAX_REMEMBERED:
        _remembered.clear()
    message = as_message(raw)
    blocks, text = message_blocks(message), message_text(message)
    role = str(message.get("role") or message.get("type") or "user")[:24]
    nested = [each for block in blocks for each in blocks_of(block.get("content"))]
    has_breakpoint = any(each.get("cache_control") for each in (message, *blocks, *nested))
    part = Part(digest(role, len(blocks), text), role, len(text), len(blocks))
    has_media = any(map(_is_media, (*blocks, *nested)))
    hashed = _remembered[raw_hash] = Hashed(part, has_breakpoint, blindness_of(text), has_media)
    return hashed


def as_message(raw: msgspec.Raw) -> dict[str, Any]:
    message = msgspec.json.decode(raw)
    if not isinstance(message, dict):
        return {"content": message}
    return message | {"role": "assistant"} if message.get("role") == "model" else message


def tool_texts(tools: list[Any]) -> Iterator[tuple[Part, str]]:
    for listed in blocks_of(tools):
        declared = listed.get("functionDeclarations") or listed.get("function_declarations")
        for tool in blocks_of(declared) or [listed]:
            if not tool.get("defer_loading"):
                inner = tool.get("function") or tool.get("toolSpec")
                fields = _envelope(inner if isinstance(inner, dict) else tool, "defer_loading")
                text = _encode(fields).decode()
                name = str(fields.get("name") or fields.get("type") or next(iter(fields), ""))[:80]
                yield Part(digest(text), name, len(text)), text


def system_texts(blocks: list[dict[str, Any]]) -> Iterator[tuple[Part, str]]:
    """Short stretches, with each timestamp and id apart, so that a diff can say where and what."""
    for text in map(block_text, blocks):
        if not text.startswith(_BILLING_HEADER):
            for line in text.splitlines(keepends=True):
                yield from _line_stretches(line)


@lru_cache(maxsize=1 << 13)
def _line_stretches(line: str) -> list[tuple[Part, str]]:
    """By sentence, so that a value of another length leaves the rest of a long line as it was."""
    is_whole = len(line) <= MAX_STRETCH_CHARS or "litellm_truncated" in line
    return [
        each
        for text in ([line] if is_whole else _SENTENCE_END.split(line))
        for each in _stretches(text)
    ]


@lru_cache(maxsize=1 << 13)
def _stretches(line: str) -> list[tuple[Part, str]]:
    stretches = []
    position = 0
    for match in (*_VOLATILE.finditer(line), None):
        end = match.start() if match else len(line)
        for start in range(position, end, MAX_STRETCH_CHARS):
            text = line[start : min(end, start + MAX_STRETCH_CHARS)]
            stretches.append((Part(digest(text), "text", len(text)), text))
        if match:
            chars = int(match["skipped"] or len(match[0]))
            stretches.append((Part(digest(match[0]), str(match.lastgroup), chars), match[0]))
            position = match.end()
    return stretches
