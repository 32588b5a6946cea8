"""How much of its prompt one request shares with another, in characters."""

from array import array
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from itertools import chain, compress, pairwise
from typing import Literal, NamedTuple

from cachelens.conversation.diagnosis.diff import LoadedPieces
from cachelens.core.fingerprints import (
    EMPTY,
    MAX_STRETCH_CHARS,
    OPENING_STRETCHES,
    VOLATILE_KINDS,
    Fingerprint,
    Part,
    unpack,
)

_ALIKE_SHARE = 0.8  # of the characters, for "nearly the same"
_SKETCH_KEYS = 4
_NAMED_TOOLS = 6
_KEPT_OPENINGS = 6
_MIN_OPENING_CHARS = 20

# Where the shared part ends.
Place = Literal["tools", "in_system", "system", "in_message", "messages"]


class Section(NamedTuple):
    """Arrays, because thousands are kept."""

    root: int
    hashes: Sequence[int]
    sizes: Sequence[int]
    is_steady: bytes  # for each part: not a timestamp or an id
    chars: int
    steady_chars: int

    def common_start(self, other: "Section", most: int | None = None) -> tuple[int, int]:
        """The number of parts with which both begin, and their characters."""
        pairs = enumerate(zip(self.hashes[:most], other.hashes[:most], strict=False))
        length = min(len(self.hashes[:most]), len(other.hashes[:most]))
        same = (
            length
            if self.root == other.root
            else next((n for n, (a, b) in pairs if a != b), length)
        )
        return same, sum(self.sizes[:same])

    def common_chars(self, other: "Section") -> int:
        """In any order."""
        if self.root == other.root:
            return self.chars
        is_common = map(set(other.hashes).__contains__, self.hashes)
        return min(sum(compress(self.sizes, is_common)), other.chars)


def _section(root: int, parts: list[Part]) -> Section:
    sizes = array("Q", [part.chars for part in parts])
    is_steady = bytes([part.kind not in VOLATILE_KINDS for part in parts])
    hashes = array("Q", [part.hash for part in parts])
    return Section(root, hashes, sizes, is_steady, sum(sizes), sum(compress(sizes, is_steady)))


class Prompt(NamedTuple):
    tools: Section
    system: Section
    leading: Section  # all messages but the last, or the stretches that begin a lone one
    is_lone: bool
    chars: int
    tool_names: list[str]  # the first few, by the alphabet

    def keys(self, least_chars: int) -> Iterator[int]:
        """Prompts that are alike have one in common, all but surely."""
        if self.tools.chars + self.system.chars >= least_chars:
            steady = list(compress(self.system.hashes, self.system.is_steady))
            yield hash((sum(self.tools.hashes), sum(steady)))
            # Neighbours together, since prompts of one author share single sentences.
            yield from nsmallest(_SKETCH_KEYS, {a ^ (b >> 1) for a, b in pairwise([0, *steady])})
        start, chars = [self.tools.root], 0
        for part, size, is_steady in chain(
            *(zip(e.hashes, e.sizes, e.is_steady, strict=True) for e in (self.system, self.leading))
        ):
            start += [part] * is_steady
            if (chars := chars + size * is_steady) >= least_chars:
                yield hash(tuple(start))
                return


class Prompts:
    """Makes each list once, however many requests have it."""

    def __init__(self, pieces: LoadedPieces) -> None:
        self._pieces = pieces
        self._sections: dict[int | None, Section | None] = {}
        self._tool_names: dict[int, list[str]] = {}

    def of(self, form: Fingerprint) -> Prompt | None:
        """None if the log hides a part of it."""
        tools, system = self._section(form.tools), self._section(form.system)
        messages = unpack(form.messages, self._pieces)
        if tools is None or system is None or not messages:
            return None
        leading = self._section(form.opening) or _section(form.messages or EMPTY, messages[:-1])
        chars = tools.chars + system.chars + sum(each.chars for each in messages)
        if tools.root not in self._tool_names:
            names = (each.kind for each in unpack(tools.root, self._pieces) or ())
            self._tool_names[tools.root] = sorted(names)[:_NAMED_TOOLS]
        return Prompt(
            tools, system, leading, len(messages) == 1, chars, self._tool_names[tools.root]
        )

    def _section(self, root: int | None) -> Section | None:
        if root not in self._sections:
            parts = unpack(root, self._pieces)
            self._sections[root] = None if root is None or parts is None else _section(root, parts)
        return self._sections[root]


def opening_hashes(before: Prompt, after: Prompt) -> list[int]:
    """Returns the first lines or sentences that both have, by which an endpoint can be named.

    It leaves out one that goes on from an id, or from a cut in a long line, since that may begin
    inside a secret.
    """
    found = []
    for own, other in ((after.system, before.system), (after.leading, before.leading)):
        shared, is_start = set(other.hashes[: 2 * OPENING_STRETCHES]), True
        parts = zip(own.hashes[:OPENING_STRETCHES], own.sizes, own.is_steady, strict=False)
        for part, chars, is_steady in parts:
            if is_start and is_steady and chars >= _MIN_OPENING_CHARS and part in shared:
                found.append(part)
                if len(found) == _KEPT_OPENINGS:
                    return found
            is_start = bool(is_steady) and chars < MAX_STRETCH_CHARS
    return found


class Overlap(NamedTuple):
    chars: int  # that would be a common start if what varies were moved behind it
    start_chars: int  # that are one as it is
    setup_chars: int  # of `chars`, those in the tools and the system prompt
    place: Place
    leading_parts: int = 0


def overlap(before: Prompt, after: Prompt, most_leading_parts: int | None) -> Overlap | None:
    """None for prompts that are neither nearly the same, nor begin the same."""
    tools_chars, system_chars = (
        after.tools.common_chars(before.tools),
        after.system.common_chars(before.system),
    )
    has_same_tools = before.tools.root == after.tools.root
    start_chars = after.tools.common_start(before.tools)[1]
    if has_same_tools:
        start_chars += after.system.common_start(before.system)[1]
    setup_chars, sides = tools_chars + system_chars, (before, after)
    if system_chars < _ALIKE_SHARE * max(each.system.steady_chars for each in sides) or (
        setup_chars < _ALIKE_SHARE * max(e.tools.chars + e.system.steady_chars for e in sides)
    ):
        # Such as instructions, followed by what was retrieved for the call.
        return (
            Overlap(start_chars, start_chars, start_chars, "in_system") if has_same_tools else None
        )
    parts, leading_chars = after.leading.common_start(before.leading, most_leading_parts)
    if has_same_tools and before.system.root == after.system.root:
        start_chars += leading_chars
    place: Place = "system" if after.system.chars else "tools"
    if parts:
        place = "in_message" if after.is_lone else "messages"
    return Overlap(setup_chars + leading_chars, start_chars, setup_chars, place, parts)
