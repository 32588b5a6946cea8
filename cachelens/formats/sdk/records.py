"""Any JSON record that holds a provider's response: an application's own, a batch's, Bedrock's."""

from functools import partial
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, dollars, record_digest
from cachelens.core.timestamps import Moment, find_moment
from cachelens.formats.base import Format
from cachelens.formats.operations import operation_name
from cachelens.formats.sdk.calls import SdkReader, new_call, or_rejected, sightings
from cachelens.formats.sdk.search import Exchange, dotted, exchanges, is_invocation_log
from cachelens.formats.sdk.usual_names import Value, usual_values
from cachelens.formats.sightings import Sighted
from cachelens.formats.wire import bedrock
from cachelens.formats.wire.requests import Request
from cachelens.inputs.json_scan import Fields, check_json, is_object, text_field

# The keys that mark a line of a batch's results: Anthropic's, Bedrock's and Vertex AI's.
_BATCH_KEYS = ({"custom_id", "result"}, {"recordId", "modelOutput"}, {"processed_time", "response"})
_OF_GEMINIS_BATCH = frozenset(("inlinedResponses", "inlined_responses"))
_COPIED = ("request_id", "model", "provider", "deployment", "project", "user", "team", "policy")


class Records(Format):
    reader_class = SdkReader
    is_fallback = True
    has_requests_with_ids = True
    date_order: str | None = None

    def claims(self, fields: Fields) -> bool:
        return bool(self.exchanges(msgspec.json.encode(fields)))

    def decode(self, record: bytes) -> list[Any]:
        found = self.exchanges(record)
        if not found:
            check_json(record)
        events = [event for each in found for event in or_rejected(partial(self._sightings, each))]
        own_digest = record_digest(record)
        for event in events:
            if isinstance(event, Sighted):
                event.call.record_digest = own_digest
        return events

    def requests(self, record: bytes) -> list[Request]:
        return [each.request[1] for each in self.exchanges(record) if each.request]

    def exchanges(self, record: bytes) -> list[Exchange]:
        return exchanges(record.strip())

    def values(self, exchange: Exchange, call: Call) -> dict[str, Value]:
        """Those that go on the call, over what its response says."""
        values = usual_values(exchange)
        if call.model and call.provider != "bedrock":
            values.pop("model", None)
        return values

    def _sightings(self, exchange: Exchange) -> list[Sighted]:
        call = new_call()
        passes = exchange.response.bill(call) if exchange.response else []
        for depth in range(len(exchange.path) + 1):
            _set_from_envelope(call, exchange.objects.get(exchange.path[:depth], {}))
        if not _OF_GEMINIS_BATCH.isdisjoint(exchange.path):
            call.service_tier = "batch"
        values = self.values(exchange, call)
        self._set(call, values)
        request_path, request = exchange.request or (None, None)
        found = sightings(call, passes, request, partial(_content_digest, exchange.content))
        found[0].fields = {"response": dotted(exchange.path)}
        if request_path is not None:
            found[0].fields["request"] = dotted(request_path)
        found[0].fields |= {n: values[n].path for n in ("timestamp", "session") if n in values}
        return found

    def _set(self, call: Call, values: dict[str, Value]) -> None:
        if "timestamp" in values and call.kind == "call":  # a batch states when it ran
            started = self._moment(values["timestamp"])
            call.started_at, call.is_local_time = started.seconds, not started.has_zone
            call.answered_at = self._moment(values["end"]).seconds if "end" in values else None
        if "session" in values:
            call.session_id = values["session"].text
        if "operation" in values:
            call.operation = operation_name(values["operation"].text)
        if "cost_usd" in values:
            call.logged_cost_usd = dollars(values["cost_usd"].text)
        for name in values.keys() & _COPIED:
            setattr(call, name, values[name].text)

    def _moment(self, value: Value) -> Moment:
        if moment := find_moment(value.text, self.date_order, needs_clock=False):
            return moment
        raise BadRecord(f"`{value.path}` is `{value.text[:30]}`; expected a time")


def _content_digest(data: bytes) -> int:
    return xxh3_64_intdigest(msgspec.json.format(data, indent=-1))


def _set_from_envelope(call: Call, fields: Fields) -> None:
    """Providers' own files say some things outside the response."""
    is_geminis_batch = fields.keys() == {"key", "response"} and "gemini" in (call.model or "")
    is_openais_batch = text_field(fields, "id").startswith("batch_req_")
    if is_geminis_batch or is_openais_batch or any(keys <= fields.keys() for keys in _BATCH_KEYS):
        call.service_tier = "batch"
    if "custom_id" in fields and "batch_id" in fields:  # a line item in LiteLLM's bucket
        call.service_tier, call.labels = "batch", {"batch": text_field(fields, "batch_id", 2000)}
    if "modelOutput" in fields:
        call.provider = "bedrock"
    if is_invocation_log(fields):
        for name in ("output", "input"):
            if name in fields and is_object(fields[name]):
                bedrock.bill(call, bedrock.decode_usage(fields[name]))
        call.request_id = call.request_id or text_field(fields, "requestId") or None
        if "us-gov" in text_field(fields, "region"):
            call.region = "gov"
