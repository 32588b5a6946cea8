"""A recorded HTTP request and its reply. Headers hold keys, so only those named here are read."""

import base64
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.formats.base import Format
from cachelens.formats.sdk.calls import SdkReader, new_call, sightings
from cachelens.formats.sightings import Unbilled
from cachelens.formats.wire.hosts import set_route
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import decode_body
from cachelens.formats.wire.responses import Response, events_in, folded, response_in
from cachelens.inputs.bodies import unpacked

_FORM = "http"
_BILLED_PATH = re.compile(
    r"(?:/v1/messages|/chat/completions|/v1/responses|/v1/embeddings|generatecontent|rawpredict"
    r"|/model/[^/]+/(?:converse|invoke)[a-z-]*)/?$"
)
_BATCH_RESULTS_PATH = re.compile(r"/batches/[^/]+/results$|/files/[^/]+/content$")


class Message(NamedTuple):
    headers: Mapping[str, str]  # by their names in lower case
    text: str
    is_base64: bool = False

    def body(self) -> bytes:
        try:
            data = base64.b64decode(self.text) if self.is_base64 else self.text.encode()
        except ValueError:
            raise BadRecord("a body is not whole base64") from None
        return unpacked(data, self.headers.get("content-encoding", ""))


class Traffic(NamedTuple):
    method: str
    url: str
    status: int
    sent: Message
    received: Message
    started_at: float | None
    answered_at: float | None = None

    def request(self) -> Request | None:
        try:
            body = decode_body(self.sent.body())
        except msgspec.DecodeError:
            return None  # left out or cut by the recorder; the usage is still good
        if betas := self.sent.headers.get("anthropic-beta"):
            body.betas = [each.strip() for each in betas.split(",")]
        return Request(_FORM, body)


class TrafficFormat(Format):
    reader_class = SdkReader
    can_be_joined = False

    def traffic(self, record: bytes) -> Traffic | None:
        raise NotImplementedError

    def decode(self, record: bytes) -> Any:
        traffic = self.traffic(record)
        return traffic and _events(traffic)

    def requests(self, record: bytes) -> list[Request]:
        traffic = self.traffic(record)
        return [request] if traffic and (request := traffic.request()) else []


def _events(traffic: Traffic) -> Any:
    path = traffic.url.partition("?")[0].lower()
    is_billed = traffic.method.upper() == "POST" and _BILLED_PATH.search(path)
    if not 200 <= traffic.status < 300:
        return Unbilled() if is_billed else None
    body = traffic.received.body()
    if b"usage" in body and _BATCH_RESULTS_PATH.search(path):
        raise BadRecord("these are the results of a batch; give them as a file of their own")
    response = _response(body) if is_billed or b"usage" in body else None
    if response is None:
        if is_billed:
            lack = "holds no usage: it is cut off or filtered" if body else "was saved with no body"
            raise BadRecord(f"the reply to a billed call {lack}")
        return None
    call = new_call()
    passes = response.bill(call)
    call.request_id = call.request_id or traffic.received.headers.get("x-amzn-requestid")
    call.started_at, call.answered_at = traffic.started_at or call.started_at, traffic.answered_at
    set_route(call, traffic.url)
    return sightings(call, passes, traffic.request(), lambda: (traffic.sent.text, response.data))


def _response(body: bytes) -> Response | None:
    try:
        return response_in(body)
    except msgspec.DecodeError:
        return folded(events_in(body))
