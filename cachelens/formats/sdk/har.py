"""HAR 1.2, as proxies and browsers save it. A record is one of its entries."""

from msgspec import Struct, field

from cachelens.core.records import Needed
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.sdk.traffic import Message, Traffic, TrafficFormat
from cachelens.inputs.json_scan import Fields
from cachelens.inputs.lenient import decoder

_DAY_MS = 86_400_000


class _Header(Struct, gc=False):
    name: str
    value: str | None = None


class _Content(Struct, gc=False):
    text: str | None = None
    encoding: str | None = None


class _Side(Struct, gc=False, rename="camel"):
    method: str = ""
    url: str = ""
    status: Needed[int] = 0
    headers: list[_Header] | None = None
    post_data: _Content | None = None
    content: Needed[_Content | None] = None

    def message(self) -> Message:
        content = self.post_data or self.content or _Content()
        headers = {each.name.lower(): each.value or "" for each in self.headers or ()}
        return Message(headers, content.text or "", content.encoding == "base64")


class _Timings(Struct, gc=False):
    receive_ms: float | None = field(default=None, name="receive")


class _Entry(Struct, gc=False):
    started: Needed[str | None] = field(default=None, name="startedDateTime")
    total_ms: float | None = field(default=None, name="time")
    request: _Side = field(default_factory=_Side)
    response: Needed[_Side | None] = None
    timings: _Timings | None = None


_decode = decoder(_Entry, strict=False)


class Har(TrafficFormat):
    def claims(self, fields: Fields) -> bool:
        return all(name in fields for name in ("startedDateTime", "request", "response"))

    def traffic(self, record: bytes) -> Traffic | None:
        entry = _decode(record)
        sent, received, started_at = entry.request, entry.response, epoch_seconds(entry.started)
        if not received:
            return None
        receive_ms = (entry.timings and entry.timings.receive_ms) or 0
        wait_ms = (entry.total_ms or 0) - max(0, receive_ms)
        answered_at = started_at + wait_ms / 1000 if started_at and 0 < wait_ms < _DAY_MS else None
        messages = sent.message(), received.message()
        return Traffic(sent.method, sent.url, received.status, *messages, started_at, answered_at)
