"""LiteLLM's StandardLoggingPayload, as its logging callbacks write it."""

from msgspec import Raw, Struct, field

from cachelens.core.records import Cost, Needed, TokenCount, dollars
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format
from cachelens.formats.litellm.charges import Breakdown, response_of, set_charges
from cachelens.formats.litellm.usage import (
    Metadata,
    gateway_call,
    set_caller,
    set_cost,
    set_deployment,
)
from cachelens.formats.sightings import Sighted, SightingReader, Unbilled, sighted
from cachelens.formats.wire.openai_usage import Usage
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import Body
from cachelens.inputs.json_scan import Fields, is_object
from cachelens.inputs.lenient import decoder


class Response(Struct, gc=False):
    usage: Needed[Usage | None] = None


class Payload(Struct, gc=False):
    id: Needed[str | None] = None
    trace_id: str | None = None
    session_id: str | None = None
    call_type: str | None = None
    status: Needed[str | None] = None
    cache_hit: Needed[bool | None] = None
    started_at: Needed[float | str | None] = field(default=None, name="startTime")
    answered_at: float | str | None = field(default=None, name="completionStartTime")
    model: Needed[str | None] = None
    model_id: str | None = None
    model_group: str | None = None
    custom_llm_provider: str | None = None
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    response_cost: Cost = None
    cost_breakdown: Breakdown | None = None
    api_base: str | None = None
    metadata: Needed[Metadata | None] = None
    request_tags: list[str] | None = None
    response: Raw = Raw()
    messages: Raw = Raw()
    model_parameters: Body | None = None
    spend: Raw = Raw()  # only a spend row has it

    def request(self) -> Request | None:
        body = self.model_parameters or Body()
        if not len(self.messages) and not self.model_parameters:
            return None
        body.messages = self.messages
        # On /v1/messages, a system prompt that is a list of blocks is left out of the payload.
        may_drop = self.call_type == "anthropic_messages" and not len(body.system)
        return Request("payload", body, "system_dropped" if may_drop else None)


_decode = decoder(Payload, strict=False)
_decode_response = decoder(Response, strict=False)


class Payloads(Format):
    reader_class = SightingReader
    has_requests_with_ids = True

    def claims(self, fields: Fields) -> bool:
        return "response_cost" in fields and "startTime" in fields

    def decode(self, record: bytes) -> Sighted | Unbilled | None:
        payload = _decode(record)
        if len(payload.spend) or (payload.started_at is None and payload.call_type is None):
            return None
        cost_usd = dollars(payload.response_cost)
        # `cache_hit` is LiteLLM's own response cache: the record repeats an earlier call's usage.
        # A stream that broke off is a failure that did cost money.
        if payload.cache_hit or (payload.status == "failure" and not cost_usd):
            return Unbilled()
        metadata = payload.metadata or Metadata()
        call = gateway_call(
            payload.id,
            epoch_seconds(payload.started_at),
            payload.prompt_tokens,
            payload.completion_tokens,
            metadata.usage_object or _response_usage(payload.response),
            payload.model,
            payload.custom_llm_provider,
        )
        call.answered_at = epoch_seconds(payload.answered_at)
        # Without a session the trace id is random, and so links nothing.
        call.session_id = payload.session_id or payload.trace_id or None
        set_deployment(call, payload.model_id, payload.model_group, payload.api_base)
        set_cost(call, cost_usd, metadata)
        breakdown = payload.cost_breakdown or metadata.cost_breakdown
        response = response_of(payload.response)
        set_charges(call, payload.call_type, breakdown, response, payload.api_base)
        set_caller(call, metadata, payload.request_tags)
        return sighted(call, payload.request())

    def requests(self, record: bytes) -> list[Request]:
        payload = _decode(record)
        request, project = payload.request(), (payload.metadata or Metadata()).project
        return [request._replace(project=project)] if request else []


def _response_usage(response: Raw) -> Usage:
    return (is_object(response) and _decode_response(response).usage) or Usage()
