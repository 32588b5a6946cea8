"""LiteLLM's OpenTelemetry spans, versions 1 and 2.

Token semantics (LiteLLM 1.108): `gen_ai.usage.input_tokens` includes cache reads and writes.
Version 1 logs objects as Python reprs, and the provider's request in a child span.
"""

import ast
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Fingerprint, Pieces
from cachelens.core.records import Cost, TokenCount, dollars
from cachelens.core.tomlfile import plain_validation_error
from cachelens.formats.base import Format
from cachelens.formats.litellm.charges import Breakdown, set_charges
from cachelens.formats.litellm.usage import Metadata, gateway_call, set_caller
from cachelens.formats.otel.spans import Span, spans_of
from cachelens.formats.sightings import Sighted, SightingReader, Unbilled, sighted
from cachelens.formats.wire.openai import Outcome, Usage
from cachelens.formats.wire.requests import Request, fingerprint
from cachelens.formats.wire.requests.bodies import Body
from cachelens.inputs.json_scan import Fields

_MAX_WAITING_REQUESTS = 500
_MAX_REPR_CHARS = 8 << 20  # Python's parser needs far more memory than the text
_CALLER_FIELDS = [name for name in Metadata.__struct_fields__ if name.startswith("user_api_key")]


class Billed(Struct, gc=False):
    response_id: str | None = field(default=None, name="gen_ai.response.id")
    prompt: TokenCount | None = field(default=None, name="gen_ai.usage.input_tokens")
    old_prompt: TokenCount | None = field(default=None, name="gen_ai.usage.prompt_tokens")
    output: TokenCount | None = field(default=None, name="gen_ai.usage.output_tokens")
    old_output: TokenCount | None = field(default=None, name="gen_ai.usage.completion_tokens")
    read: TokenCount | None = field(default=None, name="gen_ai.usage.cache_read.input_tokens")
    write: TokenCount | None = field(default=None, name="gen_ai.usage.cache_write.input_tokens")
    old_write: TokenCount | None = field(
        default=None, name="gen_ai.usage.cache_creation.input_tokens"
    )
    cost: Cost = field(default=None, name="litellm.cost.total")
    old_cost: Cost = field(default=None, name="gen_ai.cost.total_cost")
    first_chunk_seconds: float | None = field(
        default=None, name="gen_ai.response.time_to_first_chunk"
    )


class CallSpan(NamedTuple):
    span_id: str | None
    sighted: Sighted


class RequestSpan(NamedTuple):
    parent_id: str
    fingerprint: Fingerprint
    pieces: Pieces


class SpanReader(SightingReader):
    """A child span ends, and so is written, before its parent."""

    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        shape = dict[str, Fingerprint]
        self._waiting = msgspec.msgpack.decode(checkpoint, type=shape) if checkpoint else {}

    def add(self, event: CallSpan | RequestSpan | Unbilled | BadRecord, line: int, /) -> None:
        if isinstance(event, BadRecord):
            raise event
        if isinstance(event, RequestSpan):
            self._waiting[event.parent_id] = event.fingerprint
            self.pieces |= event.pieces
            if len(self._waiting) > _MAX_WAITING_REQUESTS:
                del self._waiting[next(iter(self._waiting))]
        elif isinstance(event, CallSpan):
            call = event.sighted.call
            if sent := self._waiting.pop(event.span_id or "", None):
                call.fingerprints = [sent, *(call.fingerprints or ())]
                call.caching = bool(sent.breakpoints)
            super().add(event.sighted, line)
        else:
            super().add(event, line)

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.msgpack.encode(self._waiting), []


class Spans(Format):
    reader_class = SpanReader

    def claims(self, fields: Fields) -> bool:
        is_console = all(name in fields for name in ("context", "attributes", "start_time"))
        return is_console or "resourceSpans" in fields

    def decode(self, record: bytes) -> list[Any]:
        events = [_event(span) for span in spans_of(record)]
        return sorted(events, key=lambda event: not isinstance(event, RequestSpan))

    def requests(self, record: bytes) -> list[Request]:
        return [
            request._replace(project=_caller(span).project)
            for span in spans_of(record)
            if (request := _sent_request(span) or _span_request(span))
        ]


def _event(span: Span) -> CallSpan | RequestSpan | Unbilled | BadRecord | None:
    if span.parent_id and (sent := _sent_request(span)):
        pieces: Pieces = {}
        return RequestSpan(span.parent_id, fingerprint(sent, pieces), pieces)
    try:
        billed = msgspec.convert(span.attributes, Billed, strict=False)
        if billed.prompt is None and billed.old_prompt is None:
            return None
        # Other programs log sums over several calls under the same names.
        if not any(name.startswith(("litellm.", "metadata.")) for name in span.attributes):
            return None
        cost = dollars(billed.old_cost if billed.cost is None else billed.cost)
        if span.is_failure and not cost:
            return Unbilled()
        return CallSpan(span.span_id, _call(span, billed, cost))
    except (BadRecord, msgspec.ValidationError) as error:
        return BadRecord(plain_validation_error(error))  # costs this span, not its whole batch


def _call(span: Span, billed: Billed, cost: float | None) -> Sighted:
    text = span.text
    logged_usage = text("metadata.usage_object")
    if logged_usage and logged_usage != "None" and _literal(logged_usage) is None:
        raise BadRecord("`metadata.usage_object`, which holds the cache counts, is cut off")
    usage = msgspec.convert(_mapping(logged_usage), Usage, strict=False)
    if billed.read is not None:
        usage.cache_read_input_tokens = billed.read
    usage.cache_creation_input_tokens = (
        billed.write or billed.old_write or usage.cache_creation_input_tokens
    )
    prompt, output = billed.prompt or billed.old_prompt, billed.output or billed.old_output
    call = gateway_call(billed.response_id, span.started_at, prompt, output, usage)
    call.answered_at = span.ended_at
    if span.started_at and 0 < (billed.first_chunk_seconds or 0) < 86400:
        call.answered_at = span.started_at + (billed.first_chunk_seconds or 0)
    call.session_id = text("gen_ai.conversation.id") or _session(span.attributes)
    call.model = text("litellm.provider.model", "gen_ai.request.model")
    call.provider = text("gen_ai.provider.name", "gen_ai.system")
    model_id = _mapping(text("hidden_params")).get("model_id")
    host = text("server.address")
    call.deployment = str(model_id) if model_id else host and f"{host}:{text('server.port') or 443}"
    call.logged_cost_usd = cost
    call.lacks_cache_counts &= billed.cost is None  # version 2 leaves out counts of zero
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
    set_caller(call, _caller(span), None)
    return sighted(call, _span_request(span))


def _caller(span: Span) -> Metadata:
    text = span.text
    caller = {name: text(f"metadata.{name}", f"litellm.metadata.{name}") for name in _CALLER_FIELDS}
    metadata = msgspec.convert(caller, Metadata)
    metadata.user_api_key_hash = metadata.user_api_key_hash or text("litellm.api_key.hash")
    metadata.user_api_key_team_alias = metadata.user_api_key_team_alias or text(
        "litellm.team.alias", "litellm.team.id"
    )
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


def _span_request(span: Span) -> Request | None:
    """Parameters, some tools and some system prompts are not in a call's own span."""
    attributes = span.attributes
    messages = attributes.get("gen_ai.input.messages")
    tools: list[dict[str, Any]] = []
    for prefix in ("gen_ai.tool", "llm.request.functions"):
        while f"{prefix}.{len(tools)}.name" in attributes:
            fields = ("name", "description", "parameters")
            tools.append({name: attributes.get(f"{prefix}.{len(tools)}.{name}") for name in fields})
    if not isinstance(messages, str) and not tools:
        return None
    body = Body(messages=Raw(str(messages).encode()), tools=Raw(msgspec.json.encode(tools)))
    if system := _literal(attributes.get("gen_ai.system_instructions")):
        body.system = Raw(msgspec.json.encode(system))
    return Request("span", body, "span")
