"""Hashes by which a request finds the one that it continues, with no id to go by.

A request offers hashes of how it ends. A later one seeks the same hashes at each point of its
history where the model began to answer.
"""

from collections.abc import Sequence

from cachelens.core.fingerprints import Part

_SOUGHT_ENDS = 3  # calls may be missing from a log
_TELLING_CHARS = 32  # "yes" and "hello" end a thousand conversations
_MODEL_ROLES = ("assistant", "function_call", "reasoning")
_PRIME, _MASK = 0x100000001B3, (1 << 64) - 1


def mix(*hashes: int) -> int:
    mixed = 0xCBF29CE484222325
    for each in hashes:
        mixed = ((mixed ^ each) * _PRIME + (mixed >> 29)) & _MASK
    return mixed


def running_hashes(messages: Sequence[Part]) -> list[int]:
    """For each message, a hash of the history up to it."""
    chain, running = [], 0
    for message in messages:
        running = ((running ^ message.hash) * _PRIME + (running >> 29)) & _MASK
        chain.append(running)
    return chain


def anchors(
    messages: Sequence[Part], chain: list[int], setup: int, setup_chars: int
) -> tuple[list[int], list[int]]:
    """What the request offers, and what it seeks."""

    def ending_at(last: int) -> list[int]:
        window = messages[max(0, last - 3) : last + 1]
        # A short text tells only beside a setup of the same size.
        salt = 0 if sum(each.chars for each in window) >= _TELLING_CHARS else setup_chars
        found = [mix(setup, chain[last]), mix(1, salt, chain[last])]
        if last and messages[last - 1].chars + messages[last].chars >= _TELLING_CHARS:
            found.append(mix(2, messages[last - 1].hash, messages[last].hash))  # after a cut
        if messages[last].chars >= _TELLING_CHARS:
            found.append(mix(3, setup, messages[last].hash))  # after a cut to one exchange
        reply = next((each for each in reversed(window) if each.kind == "assistant"), None)
        if reply and reply.chars >= _TELLING_CHARS:
            found.append(mix(4, setup, reply.hash))  # the last message was edited since
        return found

    ends: list[int] = []
    for index in range(len(messages) - 1, 0, -1):
        if messages[index].kind in _MODEL_ROLES and messages[index - 1].kind not in _MODEL_ROLES:
            ends.append(index - 1)
            if len(ends) == _SOUGHT_ENDS:
                break
    # Further back, only the whole history counts.
    seeks = [each for n, end in enumerate(ends) for each in ending_at(end)[: 1 if n else None]]
    return ending_at(len(messages) - 1), seeks
