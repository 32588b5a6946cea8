"""Finds predecessors within a session from token counts alone.

An agent and its subagents share one session id behind a gateway, so the previous call of the
session is often not the predecessor.
"""

from collections import deque

from msgspec import Struct

from cachelens.conversation.cache import kept_automatically
from cachelens.core.lifetimes import CACHE_STEP_TOKENS

_RECENT_THREADS = 32
_MAX_GROWTH_ACROSS_SETUPS = 1.5


class Unlinked(Struct, gc=False):
    key: int
    session_id: str | None
    started_at: float | None
    answered_at: float | None
    prompt_tokens: int
    read_tokens: int
    write_tokens: int
    setup: int  # a hash of the model, and of the tools where they are logged
    is_subagent: bool = False  # of one that the log does not name

    def had_answered_before(self, later: "Unlinked") -> bool:
        answered_at = self.answered_at or self.started_at
        return answered_at is None or later.started_at is None or answered_at <= later.started_at


def link_by_usage(calls: list[Unlinked]) -> dict[int, int]:
    """Each call's predecessor, as positions in `calls`: one session's, in order of time."""
    previous = _exact_reads(calls)
    following = {before: after for after, before in previous.items()}
    recent: deque[int] = deque(maxlen=_RECENT_THREADS)
    for position, call in enumerate(calls):
        before = previous.get(position)
        if before is None:
            before = _grown_from(calls, position, recent, following)
            if before is not None:
                # A call that was sent elsewhere lies between two that read each other.
                if (after := following.get(before)) is not None:
                    previous[after], following[position] = position, after
                previous[position], following[before] = before, position
        if before is not None and before in recent:
            recent.remove(before)
        if call.prompt_tokens:
            recent.append(position)
    # A smaller prompt is a cut only in a session with one thread. Otherwise it is a new subagent.
    if all(before == after - 1 for after, before in previous.items()):
        for position in range(1, len(calls)):
            earlier, call = calls[position - 1], calls[position]
            if (
                earlier.setup == call.setup
                and not call.is_subagent
                and earlier.had_answered_before(call)
            ):
                previous.setdefault(position, position - 1)
    return previous


def _exact_reads(calls: list[Unlinked]) -> dict[int, int]:
    """A call that reads just what another left in the cache continues it."""
    previous: dict[int, int] = {}
    latest: dict[int, int] = {}
    writers: dict[int, int] = {}
    for position, call in enumerate(calls):
        # After a fork that cached nothing, the parent goes on from its own last write.
        for index in (writers, latest) if call.write_tokens else (latest,):
            before = index.get(call.read_tokens) if call.read_tokens else None
            if before is None or not calls[before].had_answered_before(call):
                continue
            if calls[before].prompt_tokens <= call.prompt_tokens:
                previous[position] = before
                writers.pop(call.read_tokens, None)
                latest.pop(call.read_tokens, None)
                break
        cached = call.read_tokens + call.write_tokens
        if call.write_tokens:
            writers[cached] = position
        elif position in previous and calls[previous[position]].write_tokens:
            writers[cached] = previous[position]
        if not call.write_tokens and not call.read_tokens % CACHE_STEP_TOKENS:
            latest[kept_automatically(call.prompt_tokens)] = position
        elif cached:
            latest[cached] = position
    return previous


def _grown_from(
    calls: list[Unlinked], position: int, recent: deque[int], following: dict[int, int]
) -> int | None:
    """The open thread whose prompt is closest below this one."""
    call = calls[position]
    best = None
    for before in recent:
        earlier = calls[before]
        if earlier.prompt_tokens > call.prompt_tokens or not earlier.had_answered_before(call):
            continue
        after = following.get(before)
        if after is not None and (
            after < position
            or call.prompt_tokens > calls[after].prompt_tokens
            or not call.had_answered_before(calls[after])
        ):
            continue
        is_near = call.prompt_tokens <= _MAX_GROWTH_ACROSS_SETUPS * earlier.prompt_tokens
        if (earlier.setup == call.setup or is_near) and (
            best is None or earlier.prompt_tokens >= calls[best].prompt_tokens
        ):
            best = before
    return best
