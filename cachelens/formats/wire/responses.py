"""Tells whose response an object is by its shape, whole or streamed, and what it bills."""

import base64
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, digest
from cachelens.formats.wire import anthropic, bedrock, gemini, openai
from cachelens.inputs.json_scan import objects_in
from cachelens.inputs.lenient import decoder

# Puts a response on a call, and returns the call's further passes.
Biller = Callable[[Call, bytes], list[Call]]

_decode_message = decoder(anthropic.Message, strict=False)
_decode_openai = decoder(openai.Response, strict=False)
_decode_converse = decoder(bedrock.Response, strict=False)
_ENDS_OF_BATCH = ("completed", "expired", "cancelled")
_ID_PREFIXES = ("msg_", "chatcmpl-", "resp_", "gen-")


class _Outline(Struct, gc=False):
    type: Any = None
    object: Any = None
    status: Any = None
    model: Any = None
    usage: Any = None
    choices: Raw = Raw()
    stop_reason: Any = field(default=None, name="stopReason")
    metrics: Any = None
    usage_metadata: Any = None
    camel_usage_metadata: Any = field(default=None, name="usageMetadata")


_decode_outline = msgspec.json.Decoder(_Outline).decode


class Response(NamedTuple):
    data: bytes
    biller: Biller
    is_excerpt: bool = False  # a model and its usage, among fields of the application's own

    def bill(self, call: Call) -> list[Call]:
        passes = self.biller(call, self.data)
        if self.is_excerpt and not (call.request_id or "").startswith(_ID_PREFIXES):
            call.request_id = None  # it may as well name a user or a ticket
        return passes


def response_in(data: bytes) -> Response | None:
    """`data` is a JSON object."""
    outline = _decode_outline(data)
    usage = outline.usage or outline.camel_usage_metadata or outline.usage_metadata
    names = usage.keys() if isinstance(usage, dict) else ()
    has_model = isinstance(outline.model, str)
    if "promptTokenCount" in names or "prompt_token_count" in names:
        return Response(data, _bill_gemini)
    if ("inputTokens" in names or "inputTokenCount" in names) and (
        outline.stop_reason or outline.metrics
    ):
        return Response(data, _bill_converse)
    if outline.object == "batch" and outline.status not in _ENDS_OF_BATCH:
        return None  # its sum still grows
    if "prompt_tokens" in names or "input_tokens_details" in names:
        is_whole = bool(outline.object or len(outline.choices))
        return Response(data, _bill_openai, not is_whole) if is_whole or has_model else None
    is_embedding = outline.object == "list" and has_model and "total_tokens" in names
    if (
        outline.object == "chat.completion"
        or (names and outline.object == "response")
        or is_embedding
    ):
        return Response(data, _bill_openai)
    if "input_tokens" in names and outline.type == "message":
        return Response(data, _bill_message)
    if "input_tokens" in names and "cache_read_input_tokens" in names and has_model:
        return Response(data, _bill_message, is_excerpt=True)
    return None


def _bill_message(call: Call, data: bytes) -> list[Call]:
    message = _decode_message(data)
    if not message.usage:
        raise BadRecord("the reply has no usage")
    call.request_id, call.model = message.id, message.model
    call.provider = anthropic.provider_of(message.id or "")
    call.findings = anthropic.findings_of(message) or None
    call.key = digest(message.id or data)  # which those of its passes follow from
    return anthropic.bill(call, message, message.usage)[0]


def _bill_openai(call: Call, data: bytes) -> list[Call]:
    openai.bill_response(call, _decode_openai(data))
    return []


def _bill_gemini(call: Call, data: bytes) -> list[Call]:
    gemini.bill_response(call, gemini.decode(data))
    return []


def _bill_converse(call: Call, data: bytes) -> list[Call]:
    bedrock.bill_response(call, _decode_converse(data))
    return []


def invocation(counts: dict[str, Any]) -> Response | None:
    """From the counts that Bedrock adds to a model's own reply. An embedding has no output."""
    usage = {"outputTokenCount": 0} | counts
    return response_in(msgspec.json.encode({"usage": usage, "stopReason": "invoked"}))


def events_in(body: bytes) -> Iterator[dict[str, Any]]:
    """The objects in any framing: server-sent events, an array, lines, or Amazon's binary one."""
    for found in objects_in(body):
        with suppress(ValueError):  # a damaged event; the next may still hold the usage
            event = msgspec.json.decode(found.data)
            if isinstance(event.get("bytes"), str):
                event = msgspec.json.decode(base64.b64decode(event["bytes"]), type=dict)
            yield event


def folded(events: Iterable[Any], is_one_reply: bool = False) -> Response | None:
    """The response that the events of one stream add up to, without its text.

    Unless they are known to be one reply, they must not differ in their ids.
    """
    whole: dict[str, Any] = {}
    ids: dict[str, None] = {}
    ends, metrics = 0, None
    for event in events:
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)} as message}:
                # Its count of the output is a stub.
                whole = {**message, "usage": usage | {"output_tokens": None}}
            case {"type": "message_delta", "delta": dict(delta), "usage": dict(usage)} if whole:
                usage = (whole.get("usage") or {}) | _stated(usage)
                whole |= _stated(event | delta) | {"type": "message", "usage": usage}
            case {"type": str(kind), "response": {"usage": dict()} as response} if kind.startswith(
                "response."
            ):
                whole = dict(response)
            case {"object": "chat.completion.chunk"} | {"choices": [{"delta": _}, *_]}:
                whole |= _stated(event) | {"object": "chat.completion"}
                if isinstance(of_groq := event.get("x_groq"), dict) and of_groq.get("usage"):
                    # Its compound models end every stream under one id.
                    whole |= {
                        "usage": of_groq["usage"],
                        "id": next(iter(ids), None) or whole.get("id"),
                    }
            case {"usageMetadata": dict()} | {"usage_metadata": dict(), "candidates": _}:
                whole |= _stated(event)
                ends += _has_finished(event)
            case {"metadata": {"usage": {"inputTokens": _}} as metadata}:
                whole = {"stopReason": "streamed", **metadata}
            case {"usage": {"inputTokens": _}, "metrics": _} if "output" not in event:
                whole = dict(event)
        if isinstance(event, dict):
            metrics = event.get("amazon-bedrock-invocationMetrics", metrics)
        ids[str(whole.get("id") or "")] = None
    if isinstance(metrics, dict) and not whole:
        return invocation(metrics)
    is_one_call = is_one_reply or (ends <= 1 and len(ids.keys() - {""}) <= 1)
    return response_in(msgspec.json.encode(whole)) if is_one_call else None


def _has_finished(geminis_event: Any) -> bool:
    match geminis_event:
        case {"candidates": [{"finishReason": str()} | {"finish_reason": str()}, *_]}:
            return True
    return False


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
