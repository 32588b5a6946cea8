"""The whole requests and responses that Claude Code saves, by the index that lies beside them."""

from pathlib import PurePath
from typing import Any

from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, Needed, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format
from cachelens.formats.claude_code.calls import SOURCE
from cachelens.formats.sightings import Sighted, SightingReader, sighted
from cachelens.formats.telemetry.claude_code import place, request_key
from cachelens.formats.wire.anthropic import Message, bill, findings_of, provider_of
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import Body
from cachelens.inputs.json_scan import Fields
from cachelens.inputs.lenient import decoder


class Entry(Struct, gc=False):
    timestamp: Needed[str | None] = None  # at which the response ended
    session_id: str | None = None
    query_source: str | None = None
    request_id: str | None = None
    request_file: str = ""
    response_file: str = ""


class _IndexReader(SightingReader):
    def add(self, entry: Any, line: int, /) -> None:
        # Only a file in the index's own folder is opened, whatever path the index gives.
        reply = self.place.json_of(PurePath(entry.response_file).name, Message)
        if not (reply and reply.usage and reply.id):
            raise BadRecord("the response that it names is not beside it, or holds no usage")
        ended_at = epoch_seconds(entry.timestamp)
        call = Call(
            key=digest(reply.id),
            alias_key=request_key(entry.request_id),
            source=SOURCE,
            vantage="echo",
            kind="call",
            request_id=reply.id,
            session_id=entry.session_id,
            started_at=ended_at,
            answered_at=ended_at,
            model=reply.model,
            provider=provider_of(reply.id),
            input_tokens=0,
            findings=findings_of(reply) or None,
        )
        place(call, entry.query_source)
        passes, _ = bill(call, reply, reply.usage)
        body = self.place.json_of(PurePath(entry.request_file).name, Body)
        # A summarizing call has other betas, which do not explain why it reads a little less.
        found = sighted(call, Request("body", body) if body and call.kind == "call" else None)
        for each in (found, *(Sighted(each, {}) for each in passes)):
            super().add(each, line)


_decode = decoder(Entry)


class Bodies(Format):
    reader_class = _IndexReader

    def claims(self, fields: Fields) -> bool:
        return fields.keys() >= {"session_id", "request_file", "response_file"}

    def decode(self, record: bytes) -> Entry | None:
        entry = _decode(record)
        return entry if entry.response_file else None
