"""A recorded HTTP request and its reply. Headers hold keys, so only those named here are read."""

import base64
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call
from cachelens.formats.base import Format
from cachelens.formats.sdk.calls import SdkReader, new_call, sightings
from cachelens.formats.sdk.records import Records
from cachelens.formats.sightings import Unbilled
from cachelens.formats.wire.hosts import set_route
from cachelens.formats.wire.others import response_from
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import decode_body
from cachelens.formats.wire.responses import Response, events_in, folded, invocation, response_in
from cachelens.inputs.bodies import unpacked
from cachelens.inputs.json_scan import objects_in
from cachelens.inputs.unknown_counts import note_unknown

_FORM = "http"
_BILLED_PATH = re.compile(
    r"(?:/v1/messages|/chat/completions|/v1/responses|/v1/embeddings|rawpredict"
    r"|:(?:stream)?generatecontent|/model/[^/]+/(?:converse|invoke)[a-z-]*)/?$"
)
_BATCH_RESULTS_PATH = re.compile(r"/batches/[^/]+(?:/results)?$|/files/[^/]+/content$")
_COUNTING_PATH = re.compile(r"(?:count[_-]?tokens|/input_tokens)$")
_QUEUED = re.compile(rb'"status":\s*"queued"')  # a later reply has the usage
_BEDROCK_HEADERS = {
    "x-amzn-bedrock-input-token-count": "inputTokenCount",
    "x-amzn-bedrock-output-token-count": "outputTokenCount",
    "x-amzn-bedrock-cache-read-input-token-count": "cacheReadInputTokenCount",
    "x-amzn-bedrock-cache-write-input-token-count": "cacheWriteInputTokenCount",
}
_WAIT_HEADERS = (
    "x-envoy-upstream-service-time", "openai-processing-ms", "x-amzn-bedrock-invocation-latency",
)  # fmt: skip
_MAX_WAIT_MS = 3_600_000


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
    is_dated_by_reply: bool = False  # so `started_at` is in truth when the reply began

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
    is_post = traffic.method.upper() == "POST"
    is_billed = is_post and _BILLED_PATH.search(path)
    if not 200 <= traffic.status < 300:
        return Unbilled() if is_billed else None
    body = traffic.received.body()
    if _COUNTING_PATH.search(path):
        return Unbilled()
    if _BATCH_RESULTS_PATH.search(path):
        return [
            event for line in objects_in(body) if line.data for event in Records().decode(line.data)
        ]
    has_counts = b"usage" in body or b"billed_units" in body
    response = _response(body) if is_billed or has_counts else None
    response = response or _from_headers(traffic.received.headers)
    if response is None and is_post and has_counts:
        response = _of_another_api(traffic.url, body)
    if response is None:
        if is_billed and not _QUEUED.search(body):
            lack = "holds no usage: it is cut off or filtered" if body else "was saved with no body"
            raise BadRecord(f"the reply to a billed call {lack}")
        return None
    call = new_call()
    passes = response.bill(call)
    created_at = call.started_at
    call.request_id = call.request_id or traffic.received.headers.get("x-amzn-requestid")
    if call.kind == "call":
        call.started_at, call.answered_at = traffic.started_at or created_at, traffic.answered_at
    set_route(call, traffic.url)
    found = sightings(call, passes, traffic.request(), lambda: (traffic.sent.text, response.data))
    if traffic.is_dated_by_reply and call.kind == "call":
        _date_start([call, *passes], created_at, traffic.received.headers)
    return found


def _date_start(calls: list[Call], created_at: float | None, headers: Mapping[str, str]) -> None:
    """Moves the reply's date to the answer, where something says when the call began."""
    answered_at = calls[0].started_at
    stated_ms = (headers.get(name, "") for name in _WAIT_HEADERS)
    wait_ms = next((int(each) for each in stated_ms if each.isdecimal() and len(each) < 8), None)
    if answered_at and created_at and created_at < answered_at and wait_ms is None:
        wait_ms = round(1000 * (answered_at - created_at))
    if answered_at and wait_ms and wait_ms < _MAX_WAIT_MS:
        for call in calls:
            call.started_at, call.answered_at = answered_at - wait_ms / 1000, answered_at


def _response(body: bytes) -> Response | None:
    try:
        return response_in(body)
    except msgspec.DecodeError:
        return folded(events_in(body), is_one_reply=True)


def _from_headers(headers: Mapping[str, str]) -> Response | None:
    """Bedrock's InvokeModel has a body for each maker, and the same headers for all."""
    counts = {name: headers[each] for each, name in _BEDROCK_HEADERS.items() if each in headers}
    return invocation(counts) if counts else None


def _of_another_api(url: str, body: bytes) -> Response | None:
    """A stream has its usage in the last event, under one of these keys."""
    last: dict[str, Any] = {}
    for event in events_in(body):
        inner = event.get("delta") or event.get("response")
        last |= event | (inner if isinstance(inner, dict) else {})
    last.setdefault("usage", last.get("meta"))  # Cohere's first API has the same counts there
    if response := response_from(url, last):
        return response
    note_unknown("usage", last.get("usage"))
    return None
