"""The cassettes of VCR.py, and of Ruby's and Go's VCR, in YAML or JSON.

A record is one interaction. It is dated by the reply's `Date`, in whole seconds.
"""

from typing import Any

import msgspec
from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import Needed
from cachelens.core.timestamps import http_date_seconds
from cachelens.formats.sdk.traffic import Message, Traffic, TrafficFormat
from cachelens.inputs.json_scan import Fields, top_level_fields
from cachelens.inputs.lenient import decoder
from cachelens.inputs.yaml_layout import BINARY


class _Status(Struct, gc=False):
    code: int = 0


class _Side(Struct, gc=False):
    method: str = ""
    uri: str = ""
    url: str = ""
    headers: dict[str, Any] | None = None
    body: Any = None
    parsed_body: Any = None  # Pydantic AI keeps JSON as YAML
    content: Any = None  # and `status_code`: httpx, before VCR.py 6
    status: _Status | str | None = None
    status_code: int = 0
    code: int = 0

    def message(self) -> Message:
        headers = {
            name.lower(): ",".join(map(str, value)) if isinstance(value, list) else str(value or "")
            for name, value in (self.headers or {}).items()
        }
        if self.parsed_body is not None:
            headers.pop("content-encoding", None)
            return Message(headers, msgspec.json.encode(self.parsed_body).decode())
        body, is_base64 = self.body or self.content, False
        while isinstance(body, dict):
            is_base64 |= BINARY in body
            body = body.get(BINARY) or body.get("string")
        return Message(headers, body if isinstance(body, str) else "", is_base64)


class _Interaction(Struct, gc=False):
    request: _Side | None = None
    response: Needed[_Side | None] = None
    recorded_at: str = ""


_decode = decoder(_Interaction, strict=False)


class Cassettes(TrafficFormat):
    def claims_list(self, name: str) -> bool:
        return name in ("interactions", "http_interactions")

    def claims(self, fields: Fields) -> bool:
        is_pair = "request" in fields and fields.keys() <= {"request", "response", "recorded_at"}
        return is_pair and {"method", "uri"} <= top_level_fields(fields["request"]).keys()

    def traffic(self, record: bytes) -> Traffic | None:
        found = _decode(record)
        sent, received = found.request, found.response
        if not received:
            if sent:
                raise BadRecord("the request has no reply: the cassette is cut off")
            return None
        sent = sent or _Side()
        stated = received.status.code if isinstance(received.status, _Status) else 0
        # A cassette that is cut off ends before its last status.
        status = stated or received.status_code or received.code or 200
        reply = received.message()
        started_at = http_date_seconds(reply.headers.get("date") or found.recorded_at)
        return Traffic(
            sent.method,
            sent.uri or sent.url,
            status,
            sent.message(),
            reply,
            started_at,
            is_dated_by_reply=True,
        )
