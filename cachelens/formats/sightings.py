"""Events for formats in which one record is one whole call, and the reader that takes them."""

from typing import Any

import msgspec

from cachelens.core.additions import PERSON
from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import EXCERPTS, Fingerprint, Pieces
from cachelens.core.records import Call, digest
from cachelens.formats.base import Reader
from cachelens.formats.wire.requests import Request, fingerprint
from cachelens.formats.wire.requests.additions import additions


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
        additions(messages).put_on(call)
        if call.added_chars:
            call.starts_turn = call.added_chars.keys() == {PERSON}
    return Sighted(call, pieces)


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
