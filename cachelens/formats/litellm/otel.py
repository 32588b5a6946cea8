"""LiteLLM's OpenTelemetry spans, versions 1 and 2.

Token semantics (LiteLLM 1.108): `gen_ai.usage.input_tokens` includes cache reads and writes.
Version 1 logs objects as Python reprs, and the provider's request in a child span.
"""

import ast
import re
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Fingerprint, Pieces
from cachelens.core.records import dollars
from cachelens.formats.litellm.charges import Breakdown, set_charges
from cachelens.formats.litellm.usage import (
    Metadata,
    gateway_call,
    set_caller,
    set_cost,
    set_deployment,
)
from cachelens.formats.otel.counts import Counts, counts_of
from cachelens.formats.otel.requests import request_of
from cachelens.formats.otel.spans import Span
from cachelens.formats.sightings import Sighted, Unbilled, sighted
from cachelens.formats.wire.openai import Outcome
from cachelens.formats.wire.openai_usage import Usage
from cachelens.formats.wire.requests import Request, fingerprint
from cachelens.formats.wire.requests.bodies import Body
from cachelens.inputs.lenient import decoder

_OWN_ATTRIBUTE = re.compile(
    r"litellm\.|metadata\.(?:user_api_key|usage_object)|llm\.\w+\.messages$"
)
_MAX_REPR_CHARS = 8 << 20  # Python's parser needs far more memory than the text
_CALLER_FIELDS = [name for name in Metadata.__struct_fields__ if name.startswith("user_api_key")]
_decode_usage = decoder(Usage, strict=False)


class CallSpan(NamedTuple):
    span_id: str | None
    sighted: Sighted


class RequestSpan(NamedTuple):
    parent_id: str
    fingerprint: Fingerprint
    pieces: Pieces


def has_written(span: Span) -> bool:
    is_own = "litellm" in (span.scope, span.service) or span.name == "raw_gen_ai_request"
    return is_own or any(map(_OWN_ATTRIBUTE.match, span.attributes))


def request(span: Span) -> Request | None:
    found = _sent_request(span) or request_of(span)
    return found and found._replace(project=_caller(span).project)


def event(span: Span) -> CallSpan | RequestSpan | Unbilled | None:
    if span.parent_id and (sent := _sent_request(span)):
        pieces: Pieces = {}
        return RequestSpan(span.parent_id, fingerprint(sent, pieces), pieces)
    counts = counts_of(span)
    if counts.input is None:
        return None
    cost = dollars(span.text("litellm.cost.total", "gen_ai.cost.total_cost"))
    if span.is_failure and not cost:
        return Unbilled()
    return CallSpan(span.span_id, _call(span, counts, cost))


def _call(span: Span, counts: Counts, cost: float | None) -> Sighted:
    text = span.text
    logged_usage = text("metadata.usage_object")
    if logged_usage and logged_usage != "None" and _literal(logged_usage) is None:
        raise BadRecord("`metadata.usage_object`, which holds the cache counts, is cut off")
    usage = _decode_usage(msgspec.json.encode(_mapping(logged_usage)))
    if counts.read is not None:
        usage.cache_read_input_tokens = counts.read
    usage.cache_creation_input_tokens = counts.write or usage.cache_creation_input_tokens
    call = gateway_call(
        text("gen_ai.response.id"),
        span.started_at,
        counts.input,
        counts.output,
        usage,
        text("litellm.provider.model", "gen_ai.request.model"),
        text("gen_ai.provider.name", "gen_ai.system"),
    )
    call.answered_at = span.answered_at
    call.session_id = text("gen_ai.conversation.id") or _session(span.attributes)
    hidden, host = _mapping(text("hidden_params")), text("server.address")
    if model_id := hidden.get("model_id"):
        alias = text("litellm.model_group")
        set_deployment(call, str(model_id), alias, str(hidden.get("api_base")))
    elif host:
        call.deployment = f"{host}:{text('server.port') or 443}"
    caller = _caller(span)
    set_cost(call, cost, caller)
    # Version 2 leaves out counts of zero.
    if "litellm.cost.total" in span.attributes:
        call.lacks_cache_counts, call.cache_write_tokens = False, call.cache_write_tokens or 0
    breakdown = Breakdown(
        text("gen_ai.cost.service_tier"),
        text("gen_ai.cost.data_residency"),
        text("gen_ai.cost.vertex_location"),
        text("litellm.cost.tool_usage", "gen_ai.cost.tool_usage_cost"),
        text("litellm.cost.cache_creation", "gen_ai.cost.cache_creation_cost"),
    )
    response = Outcome(text("openai.response.service_tier", "gen_ai.openai.response.service_tier"))
    call_type = text("litellm.call_type", "llm.request.type")
    set_charges(call, call_type, breakdown, response, host and f"https://{host}")
    set_caller(call, caller, None)
    return sighted(call, request_of(span))


def _caller(span: Span) -> Metadata:
    text = span.text
    caller = {name: text(f"metadata.{name}", f"litellm.metadata.{name}") for name in _CALLER_FIELDS}
    metadata = msgspec.convert(caller, Metadata)
    metadata.used_client_oauth_token = text("metadata.used_client_oauth_token") == "True"
    metadata.user_api_key_hash = metadata.user_api_key_hash or text("litellm.api_key.hash")
    metadata.user_api_key_team_alias = metadata.user_api_key_team_alias or text(
        "litellm.team.alias"
    )
    metadata.user_api_key_team_id = metadata.user_api_key_team_id or text("litellm.team.id")
    return metadata


def _literal(text: Any) -> Any:
    """From JSON or a Python repr. None if it is neither."""
    if not isinstance(text, str) or len(text) > _MAX_REPR_CHARS:
        return None
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        try:
            return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(text)))
        except (ValueError, SyntaxError, TypeError, MemoryError, OverflowError):
            return None


def _mapping(text: Any) -> dict[str, Any]:
    value = _literal(text)
    return value if isinstance(value, dict) else {}


def _session(attributes: dict[str, Any]) -> str | None:
    metadata = _mapping(attributes.get("metadata.requester_metadata"))
    headers = _mapping(attributes.get("metadata.requester_custom_headers"))
    candidates = [
        metadata.get("session_id"),
        *(value for name, value in headers.items() if name.endswith("session-id")),
        str(metadata.get("user_id")).partition("_session_")[2],
    ]
    return next((str(each) for each in candidates if each), None)


def _sent_request(span: Span) -> Request | None:
    """The body that went to the provider, under `llm.<provider>.`."""
    prefix = next(
        (n[:-8] for n in span.attributes if n.startswith("llm.") and n.endswith(".messages")), None
    )
    if prefix is None:
        return None
    body = Body()
    for name in Body.__struct_fields__:
        if text := span.attributes.get(prefix + name):
            value = _literal(text) or text
            is_raw = isinstance(getattr(body, name), Raw)
            setattr(body, name, Raw(msgspec.json.encode(value)) if is_raw else value)
    request = Request("provider-span", body)
    return request if request.message_list() else None
