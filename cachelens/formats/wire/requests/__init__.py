"""Turns a logged request into its fingerprint, the same way for every source."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from cachelens.core.fingerprints import (
    EXCERPTS,
    OPENING_STRETCHES,
    SYSTEM_END,
    TOOLS_END,
    Blindness,
    Breakpoint,
    Fingerprint,
    Part,
    Pieces,
    pack,
)
from cachelens.formats.wire.requests import anchors, parts
from cachelens.formats.wire.requests.bodies import Body

_REDACTED = b"redacted-by-litellm"
# Raise it when a request gets other hashes. A ledger's older ones are then not compared with them.
_SPELLING = 2
_MIN_OPENING_CHARS = 2000  # of a message that may hold a shared prompt; no cache takes less
_raw_list = msgspec.json.Decoder(list[Raw]).decode


class Request(NamedTuple):
    form: str
    body: Body
    blindness: Blindness | None = None
    project: str | None = None

    def message_list(self) -> list[Raw]:
        try:
            messages = _raw_list(self.body.messages)
        except msgspec.DecodeError:
            return []
        is_redacted = len(messages) == 1 and _REDACTED in bytes(memoryview(messages[0])[:200])
        return [] if is_redacted else messages

    def texts(self) -> dict[int, str]:
        """The text behind each of the fingerprint's hashes."""
        messages = self.message_list()
        leading = _leading_system([parts.hash_message(raw) for raw in messages])
        system = _system_blocks(bytes(self.body.system), tuple(map(bytes, messages[:leading])))
        pairs = [*parts.tool_texts(_decoded(bytes(self.body.tools))), *parts.system_texts(system)]
        if len(messages) == leading + 1:
            pairs += islice(_opening(messages[-1]), OPENING_STRETCHES)
        return {part.hash: text for part, text in pairs} | {
            parts.hash_message(raw).part.hash: parts.message_text(parts.as_message(raw))
            for raw in messages
        }


class Section(NamedTuple):
    root: int
    pieces: Pieces
    chars: int
    has_breakpoint: bool
    blindness: Blindness | None


def form_name(form: str) -> str:
    return f"{form}/{_SPELLING}"


def _decoded(raw: bytes) -> Any:
    return msgspec.json.decode(raw) if raw else None


def _section(texts: list[tuple[Part, str]], blocks: list[dict[str, Any]]) -> Section:
    pieces: Pieces = {}
    return Section(
        pack([part for part, _ in texts], pieces),
        pieces,
        sum(part.chars for part, _ in texts),
        any(block.get("cache_control") for block in blocks),
        parts.blindness_of("".join(text for _, text in texts)),
    )


@lru_cache(maxsize=64)
def tools_section(raw: bytes) -> Section:
    tools = parts.blocks_of(_decoded(raw))
    return _section(list(parts.tool_texts(tools)), tools)


def _system_blocks(raw: bytes, messages: tuple[bytes, ...]) -> list[dict[str, Any]]:
    blocks = parts.blocks_of(_decoded(raw))
    for message in messages:
        blocks += parts.message_blocks(parts.as_message(Raw(message)))
    return blocks


@lru_cache(maxsize=64)
def system_section(raw: bytes, messages: tuple[bytes, ...] = ()) -> Section:
    blocks = _system_blocks(raw, messages)
    return _section(list(parts.system_texts(blocks)), blocks)


def _opening(message: Raw) -> Iterator[tuple[Part, str]]:
    """Yields the stretches of the text that a message begins with."""
    blocks = parts.message_blocks(parts.as_message(message))
    texts = takewhile(lambda block: str(block.get("type")).endswith("text"), blocks)
    return parts.system_texts([*texts])


def _leading_system(messages: list[parts.Hashed]) -> int:
    is_turn = (message.part.kind not in parts.SYSTEM_ROLES for message in messages)
    return next((index for index, found in enumerate(is_turn) if found), len(messages))


def fingerprint(request: Request, pieces: Pieces, raws: list[Raw] | None = None) -> Fingerprint:
    """`raws` is the request's message list, for a caller that has it already."""
    body, raws = request.body, raws or request.message_list()
    tools = tools_section(bytes(body.tools))
    pieces |= tools.pieces
    result = Fingerprint(form_name(request.form), tools.root, parameters=body.settings())
    if body.is_continuation:
        instructions = system_section(bytes(body.system))
        pieces |= instructions.pieces
        result.system, result.is_continuation = instructions.root, True
        result.blindness = tools.blindness or instructions.blindness
        return result
    if not raws:
        result.blindness = "redacted"
        return result

    hashed = [parts.hash_message(raw) for raw in raws]
    leading = _leading_system(hashed)
    system = system_section(bytes(body.system), tuple(map(bytes, raws[:leading])))
    pieces |= system.pieces
    if leading and len(body.input):
        instructions = system_section(bytes(body.system))
        pieces |= instructions.pieces
        result.instructions = instructions.root
    is_system_marked = system.has_breakpoint or any(m.has_breakpoint for m in hashed[:leading])
    hashed = hashed[leading:]
    messages = [message.part for message in hashed]
    is_system_hidden = request.blindness == "system_dropped" and not leading
    result.system = None if is_system_hidden else system.root
    result.messages, result.length = pack(messages, pieces), len(messages)
    result.blindness = (
        (request.blindness if is_system_hidden or request.blindness in EXCERPTS else None)
        or tools.blindness
        or system.blindness
        or next((message.blindness for message in hashed if message.blindness), None)
    )

    if len(messages) == 1 and messages[0].chars >= _MIN_OPENING_CHARS:
        result.opening = pack([part for part, _ in _opening(raws[-1])], pieces)
    result.has_media = bool(body.cached_content) or any(each.has_media for each in hashed)

    setup, setup_chars = anchors.mix(tools.root, system.root), tools.chars + system.chars
    chain = anchors.running_hashes(messages)
    total_chars = setup_chars + sum(message.chars for message in messages) or 1

    def point(place: int) -> Breakpoint:
        if place == TOOLS_END:
            return Breakpoint(place, tools.root, round(tools.chars / total_chars, 4))
        chars = setup_chars + sum(message.chars for message in messages[: place + 1])
        prefix = setup if place == SYSTEM_END else anchors.mix(setup, chain[place])
        return Breakpoint(place, 0 if is_system_hidden else prefix, round(chars / total_chars, 4))

    places = {index for index, message in enumerate(hashed) if message.has_breakpoint}
    places |= {len(messages) - 1} if body.cache_control else set()
    places |= {SYSTEM_END} if is_system_marked else set()
    places |= {TOOLS_END} if tools.has_breakpoint else set()
    result.breakpoints = [point(place) for place in sorted(places)[-4:]]
    result.system_end = None if places else point(SYSTEM_END)
    if messages:
        result.offers, result.seeks = anchors.anchors(messages, chain, setup, setup_chars)
        result.head = anchors.mix(setup, chain[0])
    return result
