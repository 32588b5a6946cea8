"""OpenCode 0.5 to 2.2, and Kilo: the database, exports, and the older `storage/` files.

A call has one key in all of them, in a fork, and in a session that OpenCode 2 took over.
"""

from functools import cached_property
from typing import Any

import msgspec
from msgspec import Raw

from cachelens.core.errors import BadRecord
from cachelens.formats.base import Format, Reader
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.formats.headings import Heading
from cachelens.formats.opencode import version_2
from cachelens.formats.opencode.calls import Session
from cachelens.formats.opencode.records import Info, Part, Record
from cachelens.formats.opencode.storage import stored_parts, stored_session
from cachelens.formats.opencode.tables import VERSION_1, VERSION_2
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.lenient import decoder
from cachelens.inputs.nesting import nested


class SessionReader(Reader):
    @cached_property
    def _session(self) -> Session:
        """Stands in until a record names one. It waits for `place`, which is set late."""
        return Session(Info(), self.place)

    def add(self, record: Record, line: int, /) -> None:
        message = record.info or record
        if message.is_session:
            self._session = Session(message, self.place)
        elif not message.role:
            self.repeats += bool(record.tokens)  # a part by itself
        elif record.info:
            if message.session_id not in (None, self._session.info.id):
                self._session = Session(Info(id=message.session_id), self.place)
            self._bill(message, record.parts, message.id or record.id, line)
        elif message.tokens:
            self._session = stored_session(self.place, message)
            self._bill(message, stored_parts(self.place, self.place.path.stem), message.id, line)

    def _bill(self, message: Info, parts: list[Part], request_id: str | None, line: int) -> None:
        if message.role == "assistant" and not message.tokens:
            raise BadRecord("a reply with no `tokens`")
        calls = list(self._session.calls(message, parts, request_id))
        self.unbilled += message.role == "assistant" and not calls
        self.records_within += len(calls[1:])
        for call in calls:
            call.line = line
            if call.previous_key is None:  # what came before may be in another file
                call.continues_thread = call.thread
        self.calls += calls


_decode_record = decoder(Record)


def _decode(data: bytes | Raw) -> Record:
    found = _decode_record(data)
    is_of_version_2 = found.type in version_2.KINDS and (found.id or "").startswith("msg")
    return version_2.as_record(data) if is_of_version_2 else found


class OpenCode(Format):
    reader_class = SessionReader
    tables = (VERSION_1, VERSION_2)
    has_heading_first = True
    can_resume = False

    def claims(self, fields: Fields) -> bool:
        if "info" in fields and ("messages" in fields or "parts" in fields):
            return b'"ses_' in bytes(fields["info"])
        if "sessionID" in fields:
            return "messageID" in fields or ("role" in fields and "time" in fields)
        return text_field(fields, "id").startswith("ses_") and fields.keys() >= {"time", "version"}

    def decode(self, record: bytes) -> Any:
        found = _decode(record)
        if found.messages:
            listed, found.messages = found.messages, []
            return [found, *nested(record, listed, _decode)]
        return found if found.info or found.is_session or found.session_id else None

    def utterances(self, record: bytes) -> list[Utterance]:
        found = msgspec.json.decode(record, type=dict[str, Any])
        messages = found.get("messages")
        return [
            said
            for each in (messages if type(messages) is list else [found])
            for said in _said(each)
        ]

    def origin(self, record: bytes) -> Origin | None:
        session = _session_in(record)
        return origin(session.id, session.folder) if session else None

    def heading(self, record: bytes) -> Heading | None:
        session = _session_in(record)
        return Heading(session.id, session.title) if session else None


def _session_in(record: bytes) -> Info | None:
    found = _decode(record)
    return info if (info := found.info or found).is_session else None


def _said(message: Any) -> list[Utterance]:
    match message:
        case {"info": {"role": role}, "parts": list(parts)}:
            typed = [each for each in parts if type(each) is dict and not each.get("synthetic")]
            return spoken({"role": role, "content": typed})
        case {"type": "user", "text": str(text)}:
            return spoken({"role": "user", "content": text})
        case {"type": "assistant", "content": list(content)}:
            return spoken({"role": "assistant", "content": content})
    return []
