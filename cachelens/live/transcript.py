"""The end of a Claude Code transcript. The work is bounded, whatever the size of the file."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cachelens.conversation.cache import Floor, outlasts, shortfall_tokens
from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_TTL_SECONDS, asked_ttl_seconds
from cachelens.core.names import parse_model
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.live.fields import Fields, decoded, prompt_tokens

_MAX_SCANNED_BYTES = 16 << 20  # a result with images is one line of several MB
_MAX_DECODED_BYTES = 1 << 20
_MAX_LINES = 300
_SUMMARIZED = "compact_boundary"


class Reply:
    """A response of the main thread, and what followed it before the next."""

    def __init__(self, line: Fields, later_events: set[str]) -> None:
        message = line["message"]
        usage, passes = message["usage"], map(Fields, message["usage"].items("iterations"))
        # With several passes over the conversation, the top level is their sum.
        own = [each for each in passes if each.text("type") == "message"] or [usage]
        self.id, self.model = message.text("id"), message.text("model")
        self.is_fast = usage.text("speed") == "fast"
        self.region = "us" if usage.text("inference_geo") == "us" else None
        self.first_pass_tokens, self.tokens = prompt_tokens(own[0]), prompt_tokens(own[-1])
        self.read_tokens = own[0].count("cache_read_input_tokens")
        self.is_cached = self.tokens > own[-1].count("input_tokens")
        self.ttl_seconds = None
        if written := usage.count("cache_creation_input_tokens"):
            long_written = usage["cache_creation"].count("ephemeral_1h_input_tokens")
            has_searched = usage["server_tool_use"].count("web_search_requests") > 0
            self.ttl_seconds = asked_ttl_seconds(written, long_written, has_searched)
        self.verdict = message["diagnostics"]["cache_miss_reason"].text("type")
        self.started_at = epoch_seconds(line.text("timestamp"))
        self.later_events = later_events  # the kinds of the system lines

    @property
    def is_summarized(self) -> bool:
        return _SUMMARIZED in self.later_events


class Tail:
    """Reads backwards, only as far as a question needs."""

    def __init__(self, path: str) -> None:
        self._unread = _replies(_lines_backwards(path))
        self._read: list[Reply] = []

    def _replies(self, start: int = 0) -> Iterator[Reply]:
        while start < len(self._read) or self._read_one():
            yield self._read[start]
            start += 1

    def _read_one(self) -> bool:
        if reply := next(self._unread, None):
            self._read.append(reply)
        return reply is not None

    def last(self) -> Reply | None:
        return next(self._replies(), None)

    def ttl_seconds(self, replies_back: int = 0) -> int:
        """That of the latest write."""
        tiers = (each.ttl_seconds for each in self._replies(replies_back))
        return next(filter(None, tiers), SHORT_TTL_SECONDS)

    def last_miss(self, floor: Floor) -> str | None:
        """Its cause, in the client's names. Only the rules that need no more than two replies."""
        pairs = zip(self._replies(), self._replies(1), strict=False)
        for replies_back, (reply, previous) in enumerate(pairs, 1):
            unread = shortfall_tokens(previous.tokens, reply.first_pass_tokens, reply.read_tokens)
            is_expected = previous.is_summarized or "microcompact_boundary" in previous.later_events
            if floor.admits(unread, reply.read_tokens) and previous.is_cached and not is_expected:
                return _cause(reply, previous, self.ttl_seconds(replies_back))
        return None


def is_other_model(one: str, other: str) -> bool:
    """An alias may stand for any model."""
    names = parse_model(one), parse_model(other)
    return all(name.version for name in names) and names[0].canonical != names[1].canonical


def _cause(reply: Reply, previous: Reply, ttl_seconds: int) -> str:
    if is_other_model(reply.model, previous.model):
        return "model_changed"
    if outlasts(seconds_between(previous.started_at, reply.started_at), ttl_seconds):
        return "ttl_expired_1h" if ttl_seconds == LONG_TTL_SECONDS else "ttl_expired_5m"
    return reply.verdict if reply.verdict.endswith("_changed") else "unknown"


def _replies(lines: Iterator[bytes]) -> Iterator[Reply]:
    """The latest first. A request starts at the prompt or result before its reply's first line."""
    reply, has_start, left_bytes = None, True, _MAX_DECODED_BYTES
    events: set[str] = set()
    for text in lines:
        is_telling = not has_start or b'"assistant"' in text or b'"subtype"' in text
        if not is_telling or len(text) > left_bytes:
            continue
        line, left_bytes = decoded(text), left_bytes - len(text)
        kind, at = line.text("type"), epoch_seconds(line.text("timestamp"))
        if line.is_("isSidechain", True):
            continue
        if kind == "system":
            events.add(line.text("subtype"))
        elif kind == "user" and reply and not has_start:
            reply.started_at, has_start = at or reply.started_at, True
        elif kind == "assistant" and (found := Reply(line, events)).tokens:
            if reply and (found.id, found.tokens) == (reply.id, reply.tokens):
                reply.started_at = found.started_at
            else:
                yield from filter(None, [reply])
                reply, events = found, set()
            has_start = False
    yield from filter(None, [reply])


def _lines_backwards(path: str) -> Iterator[bytes]:
    """One that is absent or empty has none: the client writes it after the first prompt."""
    with suppress(OSError, ValueError):
        if not (file := Path(path).expanduser()).is_file():
            return
        with file.open("rb") as opened:
            data = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        with data:
            end, limit = len(data), max(0, len(data) - _MAX_SCANNED_BYTES)
            for _ in range(_MAX_LINES):
                start = data.rfind(b"\n", limit, end) + 1
                if (start or not limit) and end - start <= _MAX_DECODED_BYTES:
                    yield data[start:end]
                if not start:
                    return
                end = start - 1
