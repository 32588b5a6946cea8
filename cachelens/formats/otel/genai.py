"""An application's spans: by the GenAI conventions, or by a tracer's own."""

import re
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import structs

from cachelens.core.records import Call, digest
from cachelens.formats.findings import SUMMARIZED
from cachelens.formats.operations import operation_name
from cachelens.formats.otel.counts import Counts, counts_of
from cachelens.formats.otel.requests import request_of
from cachelens.formats.otel.spans import Span
from cachelens.formats.sdk.calls import new_call, sightings
from cachelens.formats.sightings import Sighted
from cachelens.formats.wire import anthropic, openai, openai_usage
from cachelens.formats.wire.hosts import set_route
from cachelens.formats.wire.responses import Response, response_in
from cachelens.formats.wire.totals import adding_up

_CALL_KINDS = (
    *("chat", "text_completion", "generate_content", "embeddings"),
    *("llm", "embedding", "generation"),
)
_MODEL_NAMES = (
    *("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "embedding.model_name"),
    "langfuse.observation.model.name",
)
# These leave out a count of zero. With any other, a missing count may be one that it never logs.
_LOGS_CACHE_COUNTS = re.compile(
    r"com\.anthropic\.|pydantic-ai|opentelemetry\.instrumentation\.genai\."
    r"|openinference\.instrumentation\.(?:anthropic|openai)"
)
# OpenLLMetry 0.62 adds the stub in a stream's first event to the output.
_OVERCOUNTS_STREAMS = "anthropic.chat"
_SESSION_NAMES = (
    *("gen_ai.conversation.id", "session.id"),
    *(
        f"traceloop.association.properties.{n}_id"
        for n in ("conversation", "chat", "thread", "session")
    ),
)
_OPERATION_NAMES = (
    *("http.route", "gen_ai.prompt.name", "gen_ai.agent.name", "ai.telemetry.functionId"),
    "traceloop.workflow.name",
)
_TIER_NAMES = [f"{name}.response.service_tier" for name in ("anthropic", "openai", "gen_ai.openai")]
_PROVIDERS = {
    "aws.bedrock": "bedrock",
    "gcp.vertex_ai": "vertex",
    "gcp.vertex.agent": "",  # Google's ADK, whichever provider it calls
    "google.vertex.chat": "vertex",
    "gcp.gemini": "google",
    "gcp.gen_ai": "google",
    "azure.ai.openai": "azure",
    "az.ai.openai": "azure",
}


class Traced(NamedTuple):
    """A span that is not LiteLLM's."""

    span_id: str
    parent_id: str
    is_call: bool = False  # or a wrapper around one
    is_failure: bool = False
    found: tuple[Sighted, ...] = ()  # the call, and then its passes
    scope: str = ""
    writer: str = ""  # all spans of one writer count input in one way
    leaves_out_cached: bool | None = None  # None where the counts are the provider's own


def traced(span: Span, parent: Span | None) -> Traced:
    """`parent` is known only if it is in the same batch."""
    place = Traced(span.span_id or "", span.parent_id or "")
    # An agent's span repeats the usage of its calls, under the same names.
    kind = span.text(
        "openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type"
    )
    model = span.text(*_MODEL_NAMES)
    if ".do" in (span.text("ai.operationId") or ""):  # the Vercel AI SDK's span of one request
        model = model or span.text("ai.model.id")
    if not (kind.lower() in _CALL_KINDS if kind else model):
        return place
    place = place._replace(is_call=True, is_failure=span.is_failure)
    call, counts, response = new_call(), counts_of(span), _response(span)
    if response is None and not (counts.input or counts.cached or counts.output):
        return place
    call.model = None if response else model
    passes = response.bill(call) if response else _bill(call, span, counts)
    _describe(call, span, model)
    call.operation = _operation(span, parent)
    found = sightings(call, passes, request_of(span), lambda: span.span_id or span.attributes)
    is_streamed = span.text("gen_ai.request.stream", "gen_ai.is_streaming", "llm.is_streaming")
    # As an application's record, it is matched by its counts, and gives way to the SDK's own span.
    if call.request_id is None or span.name == _OVERCOUNTS_STREAMS:
        call.vantage = "app"
    return place._replace(
        found=tuple(found),
        scope=span.scope,
        writer=f"{span.scope} {span.name.partition(' ')[0]} {call.provider} {is_streamed}",
        leaves_out_cached=None if response else counts.leaves_out_cached,
    )


def _operation(span: Span, parent: Span | None) -> str | None:
    """A call's own span is named after its model or its API, so the name is that of its caller."""
    names = [each.text(name) for each in (span, parent) if each for name in _OPERATION_NAMES]
    names += [parent.name] if parent and not parent.text(*_MODEL_NAMES) else []
    return next(filter(None, map(operation_name, names)), None)


def _response(span: Span) -> Response | None:
    if isinstance(text := span.attributes.get("output.value"), str):
        with suppress(msgspec.DecodeError):  # cut at the limit on an attribute's length
            return response_in(text.encode())
    return None


def _bill(call: Call, span: Span, counts: Counts) -> list[Call]:
    prompt_tokens, call.output_tokens = adding_up(
        counts.total,
        (counts.input or 0) + counts.cached if counts.leaves_out_cached else counts.input,
        counts.output,
        counts.thinking,
        of_prompt=(counts.cached, counts.write),
    )
    openai_usage.set_prompt(call, prompt_tokens, counts.read, counts.write)
    if _LOGS_CACHE_COUNTS.match(span.scope):
        call.cache_write_tokens = counts.write or 0
    if call.cache_write_tokens is not None:
        call.cache_read_tokens = call.cache_read_tokens or 0
    call.lacks_cache_counts = call.cache_read_tokens is None
    call.thinking_tokens, call.web_searches = counts.thinking or None, counts.searches or None
    call.audio_input_tokens = counts.audio_input or None
    call.audio_output_tokens = counts.audio_output or None
    if counts.write and counts.long_write is not None:
        anthropic.set_long_write(call, counts.long_write)
    call.request_id = span.text("gen_ai.response.id")
    call.service_tier = openai.charged_tier(span.text(*_TIER_NAMES))
    if span.text("anthropic.message.stop_reason") == "refusal" and not counts.output:
        call.refusal = span.text("anthropic.message.stop_details.category") or "unknown"
    if not counts.compaction_input:
        return []
    call.findings = [SUMMARIZED]
    compaction = structs.replace(
        new_call(),
        key=digest(digest(call.request_id), 0),
        kind="pass",
        thread=f"{call.request_id}/compaction",
        model=span.text("gen_ai.response.model"),
        input_tokens=counts.compaction_input,
        output_tokens=counts.compaction_output,
        lacks_cache_counts=True,  # the SDK sums them with the input
    )
    return [compaction]


def _describe(call: Call, span: Span, model: str | None) -> None:
    call.model = call.model or model
    call.started_at, call.answered_at = span.started_at or call.started_at, span.answered_at
    call.session_id = span.text(*_SESSION_NAMES) or call.session_id
    call.user = span.text("user.id")
    is_named = isinstance(span.service, str) and not span.service.startswith("unknown_service")
    call.project = span.service if is_named else None
    stated = (
        span.text("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system") or ""
    ).lower()
    of_id = anthropic.provider_of(call.request_id or "")
    call.provider = (
        call.provider or of_id or _PROVIDERS.get(stated, stated.partition(".")[0]) or None
    )
    if host := span.text("server.address"):
        set_route(call, f"https://{host}")
    if call.provider == "bedrock":  # whose id says whether it is regional
        call.model = span.text("gen_ai.request.model", "llm.request.model_name") or call.model
    # The SDK's own span has these whenever they are set.
    if "anthropic.request.id" in span.attributes:
        thinking = (span.text(f"anthropic.thinking.{name}") for name in ("type", "budget_tokens"))
        call.settings = {
            "thinking": " ".join(filter(None, thinking))[:60] or "not set",
            "effort": (span.text("gen_ai.request.reasoning.level") or "not set")[:60],
        }
