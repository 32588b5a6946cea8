"""A request as hashes and sizes, and how its lists are stored without repeating them.

A list of parts is cut into pieces where a part's hash says so, and the list of pieces likewise,
up to one root. Requests that share a run of messages share its pieces, wherever the run stands,
so the ledger grows with new messages even under a sliding window.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

EMPTY = 0  # the root of a list with no parts
TOOLS_END, SYSTEM_END = -2, -1  # places of breakpoints; a message's place is its index
_MEAN_PIECE = 8
_MAX_PIECE = 32

MAX_STRETCH_CHARS = 160
OPENING_STRETCHES = 24  # of a prompt, among which an endpoint's name is sought
VOLATILE_KINDS = ("timestamp", "id")  # of a stretch

Pieces = dict[int, str]  # JSON by hash: a list of parts, or of the hashes of other pieces
# Why a log does not show the whole of what the provider saw.
Blindness = Literal["redacted", "truncated", "media", "system_dropped", "span", "partial"]
# Of a log that copies some fields of a request. What it lacks may have been sent all the same.
EXCERPTS = ("span", "partial")


class Part(NamedTuple):
    """A tool, a message, or a stretch of the system prompt."""

    hash: int
    kind: str  # the tool's name, the message's role, or what the stretch looks like
    chars: int
    blocks: int = 1


class Breakpoint(Struct, array_like=True, gc=False):
    place: int
    prefix: int  # a hash of everything up to here; 0 where that is not known
    share: float  # of the request's characters


class Fingerprint(Struct, omit_defaults=True, gc=False):
    """Only fingerprints of one form are compared: each form spells a request in its own way."""

    form: str
    tools: int | None = None  # roots; None is not logged
    system: int | None = None
    messages: int | None = None
    parameters: dict[str, str] | None = None
    breakpoints: list[Breakpoint] | None = None
    system_end: Breakpoint | None = None  # what parallel calls share on an automatic cache
    blindness: Blindness | None = None
    # Hashes by which a later request finds this one, and this one its predecessor, best first.
    offers: list[int] | None = None
    seeks: list[int] | None = None
    head: int | None = None  # of the setup and the first message
    length: int = 0  # messages
    opening: int | None = None  # a root: the stretches of the text that begins a lone message
    has_media: bool = False  # so its tokens are out of proportion to its characters
    is_continuation: bool = False  # the provider holds the history, which is therefore unchanged
    # A root, where opening messages add to `system`. A continuation sends only this part again.
    instructions: int | None = None


def pack(parts: Sequence[Part], pieces: Pieces) -> int:
    """Adds the list's pieces to `pieces`, and returns its root."""
    level: Sequence[Part | int] = parts
    hashes = [part.hash for part in parts]
    while hashes:
        packed = [_piece(tuple(level[start:end])) for start, end in _spans(hashes)]
        pieces.update(packed)
        level = hashes = [piece_hash for piece_hash, _ in packed]
        if len(hashes) == 1:
            return hashes[0]
    return EMPTY


def _spans(hashes: list[int]) -> Iterator[tuple[int, int]]:
    start = 0
    for end, each in enumerate(hashes, 1):
        if (not each % _MEAN_PIECE and end - start > 1) or end - start == _MAX_PIECE:
            yield start, end
            start = end
    if start < len(hashes):
        yield start, len(hashes)


@lru_cache(maxsize=1 << 14)
def _piece(members: tuple[Part | int, ...]) -> tuple[int, str]:
    body = msgspec.json.encode(members)
    return xxh3_64_intdigest(body), body.decode()


decode_piece = msgspec.json.Decoder(list[Part | int]).decode


def unpack(root: int | None, pieces: Mapping[int, list[Part | int]]) -> list[Part] | None:
    """None if the list was not logged, or a piece of it is missing."""
    if root == EMPTY:
        return []
    if root is None or root not in pieces:
        return None
    parts: list[Part] = []
    for member in pieces[root]:
        if not isinstance(member, int):
            parts.append(member)
        elif (inner := unpack(member, pieces)) is None:
            return None
        else:
            parts += inner
    return parts
