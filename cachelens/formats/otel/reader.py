"""Makes one call of the spans that lie within each other. A child ends, and is written, first."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.records import Call
from cachelens.formats.litellm.otel import CallSpan, RequestSpan
from cachelens.formats.otel.genai import Traced
from cachelens.formats.sightings import SightingReader

T = TypeVar("T")
_MAX_WAITING = 1000  # spans, of each kind


class _Calls(Struct, array_like=True, gc=False):
    key: int  # of the last
    request_id: str | None
    output_tokens: int
    count: int = 1


class _State(Struct):
    requests: dict[str, Fingerprint] = field(default_factory=dict)  # LiteLLM's, by the parent's id
    inner: dict[str, _Calls] = field(default_factory=dict)  # by the id of the span around them
    outer: dict[str, _Calls] = field(default_factory=dict)  # by their own, for a late child
    counting_scopes: set[str] = field(default_factory=set)  # seen to log cache counts
    writing_scopes: set[str] = field(default_factory=set)  # and to log writes
    exclusive_writers: set[str] = field(default_factory=set)  # seen to leave them out of the input


def _remember(waiting: dict[str, T], span_id: str, value: T) -> None:
    if span_id:
        waiting[span_id] = value
    if len(waiting) > _MAX_WAITING:
        del waiting[next(iter(waiting))]


class SpanReader(SightingReader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._state = msgspec.msgpack.decode(checkpoint, type=_State) if checkpoint else _State()

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.msgpack.encode(self._state), []

    def add(self, event: Any, line: int, /) -> None:
        if isinstance(event, Traced):
            self._add_traced(event, line)
        elif isinstance(event, RequestSpan):
            _remember(self._state.requests, event.parent_id, event.fingerprint)
            self.pieces |= event.pieces
        elif isinstance(event, CallSpan):
            call = event.sighted.call
            if sent := self._state.requests.pop(event.span_id or "", None):
                call.fingerprints = [sent, *(call.fingerprints or ())]
                call.caching = bool(sent.breakpoints)
            super().add(event.sighted, line)
        else:
            super().add(event, line)

    def _add_traced(self, span: Traced, line: int) -> None:
        within = self._state.inner.pop(span.span_id, None)
        if span.found:
            call = span.found[0].call
            self._complete_counts(call, span)
            if self._is_sum(call, within):
                self.repeats += 1
            else:
                within = self._identify(call, span, within)
                for each in span.found:
                    super().add(each, line)
        elif span.is_failure:
            self.unbilled += 1
        elif span.is_call and not within:
            raise BadRecord("the span of a call has no usage; a stream may need `include_usage`")
        if within:
            if earlier := self._state.inner.get(span.parent_id):
                within = _sum(earlier, within)
            _remember(self._state.inner, span.parent_id, within)

    def _complete_counts(self, call: Call, span: Traced) -> None:
        """Completes a span's counts from what earlier spans of the same writer have shown.

        A missing cache count is zero only for a library that has been seen to log one.
        """
        state = self._state
        if call.cache_read_tokens is not None:
            state.counting_scopes.add(span.scope)
        elif span.scope in state.counting_scopes:
            call.cache_read_tokens, call.lacks_cache_counts = 0, False
        if call.cache_write_tokens is not None:
            state.writing_scopes.add(span.scope)
        elif span.scope in state.writing_scopes:
            call.cache_write_tokens = 0
        if span.leaves_out_cached:
            state.exclusive_writers.add(span.writer)
        elif span.leaves_out_cached is False and span.writer in state.exclusive_writers:
            call.input_tokens = call.prompt_tokens

    def _is_sum(self, call: Call, within: _Calls | None) -> bool:
        return bool(within and within.count > 1 and within.output_tokens == call.output_tokens)

    def _identify(self, call: Call, span: Traced, within: _Calls | None) -> _Calls:
        """Returns all the calls that the span covers."""
        around = None if call.request_id else self._state.outer.get(span.parent_id)
        own = _Calls(call.key, call.request_id, call.output_tokens or 0)
        for other in (around, within):
            if other and other.output_tokens == own.output_tokens:
                if other.request_id or not own.request_id:
                    own.key, own.request_id = other.key, other.request_id
                within = None
        call.key, call.request_id = own.key, own.request_id
        _remember(self._state.outer, span.span_id, own)
        return _sum(within, own) if within else own


def _sum(earlier: _Calls, later: _Calls) -> _Calls:
    if earlier.key == later.key:  # two spans of one call, side by side
        return earlier
    output_tokens = earlier.output_tokens + later.output_tokens
    return _Calls(later.key, later.request_id, output_tokens, earlier.count + later.count)
