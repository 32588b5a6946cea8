"""What all records of an SDK's calls share."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, digest
from cachelens.core.tomlfile import plain_validation_error
from cachelens.formats.equal_records import EqualRecords
from cachelens.formats.sightings import Sighted, SightingReader, sighted
from cachelens.formats.wire.requests import Request

SOURCE = "sdk"
_OF_WHOLE_REQUEST = (
    *("source", "request_id", "session_id", "started_at", "answered_at", "is_local_time"),
    *("provider", "deployment", "region", "service_tier", "project", "user", "team", "policy"),
)


def new_call() -> Call:
    return Call(key=0, source=SOURCE, vantage="sdk", kind="call", input_tokens=0)


def sightings(
    call: Call, passes: list[Call], request: Request | None, content: Callable[[], object]
) -> list[Sighted]:
    """`content` tells the call from others, where it has no id."""
    call.key = digest(call.request_id or (call.started_at, content()))
    if request and isinstance(asked_for := request.body.model_id or request.body.model, str):
        # Bedrock's id says whether it is regional. Elsewhere the reply resolves an alias.
        call.model = asked_for if call.provider == "bedrock" else call.model or asked_for
    for each in passes:
        for name in _OF_WHOLE_REQUEST:
            setattr(each, name, getattr(call, name))
    return [sighted(call, request), *(Sighted(each, {}) for each in passes)]


def or_rejected(events: Callable[[], list[Any]]) -> list[Any]:
    """For a record that holds several calls, so that a bad one costs only itself."""
    try:
        return events()
    except (BadRecord, msgspec.ValidationError) as error:
        return [BadRecord(plain_validation_error(error))]


class _State(Struct):
    history_digest: int = 0
    equal_records: EqualRecords = field(default_factory=EqualRecords)


class SdkReader(SightingReader):
    """A call with no id is known by its time and content, or else by the calls before it too."""

    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._state = msgspec.msgpack.decode(checkpoint, type=_State) if checkpoint else _State()

    def add(self, event: Any, line: int, /) -> None:
        super().add(event, line)
        if isinstance(event, Sighted):
            call, state = event.call, self._state
            if call.request_id is None and call.started_at is None:
                call.key = state.history_digest = digest(state.history_digest, call.key)
            elif call.request_id is None and call.started_at:
                call.key = state.equal_records.own_key(call.key, call.started_at // 1)
            for name, path in (event.fields or {}).items():
                self.fields.setdefault(name, path)

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.msgpack.encode(self._state), []
