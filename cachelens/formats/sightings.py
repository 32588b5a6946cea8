"""Events for formats in which one record is one whole call, and the reader that takes them."""

from typing import Any

import msgspec

from cachelens.core.additions import PERSON
from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import EXCERPTS, Fingerprint, Pieces
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.core.records import Call, digest
from cachelens.formats.base import Reader
from cachelens.formats.wire.openai import stated_ttl_seconds
from cachelens.formats.wire.requests import Request, fingerprint
from cachelens.formats.wire.requests.additions import additions
from cachelens.formats.wire.requests.bodies import Body


class Unbilled:
    """The event for a call that the provider did not charge for."""


class Sighted(msgspec.Struct, array_like=True, gc=False):
    """The event for a call, with the pieces that its fingerprints refer to."""

    call: Call
    pieces: Pieces
    fields: dict[str, str] | None = None  # see `Reader.fields`


def sighted(call: Call, request: Request | None) -> Sighted:
    pieces: Pieces = {}
    if request:
        messages = request.message_list()
        attach(call, fingerprint(request, pieces, messages))
        if isinstance(previous_id := request.body.previous_response_id, str):
            call.previous_key = digest(previous_id)
        _set_stated_lifetime(call, request.body)
        additions(messages).put_on(call)
        if call.added_chars:
            call.starts_turn = call.added_chars.keys() == {PERSON}
    return Sighted(call, pieces)


def _set_stated_lifetime(call: Call, body: Body) -> None:
    """From the request, where the reply does not say."""
    options, retention = body.prompt_cache_options, body.prompt_cache_retention
    call.ttl_seconds = call.ttl_seconds or stated_ttl_seconds(options, retention)
    if call.caching and call.long_write_tokens is None and body.asks_only_for_an_hour():
        call.ttl_seconds, call.long_write_tokens = LONG_TTL_SECONDS, call.cache_write_tokens


def attach(call: Call, found: Fingerprint) -> None:
    call.fingerprints = [found]
    is_whole = None not in (found.system, found.messages) and found.blindness not in EXCERPTS
    if call.caching is None and (found.breakpoints or is_whole):
        call.caching = bool(found.breakpoints)


class SightingReader(Reader):
    def add(self, event: Any, line: int, /) -> None:
        if isinstance(event, BadRecord):  # it costs one call, and not all that its record holds
            raise event
        if isinstance(event, Unbilled):
            self.unbilled += 1
        else:
            event.call.line = line
            self.calls.append(event.call)
            self.pieces |= event.pieces
