"""A response of Gemini's `generateContent`, in the API's camel case or its Python SDK's names.

Token semantics (google-genai 3.12): the prompt's count includes the cache read, but not what the
provider's own tools fetched. Thoughts lie outside the candidates' count. A zero is left out.
"""

import re
from typing import Any

import msgspec
from msgspec import Struct

from cachelens.core.records import Call, Harmless, Needed, TokenCount, TotalTokens
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.totals import adding_up
from cachelens.inputs.lenient import decoder

_TIERS = ("flex", "priority")
_UNDERSCORE = re.compile(r"_([a-z])")
_MAX_DEPTH = 4  # of the names that are read


class _Modality(Struct, gc=False, rename="camel"):
    modality: str | None = None
    token_count: TokenCount | None = None


class Usage(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    prompt_token_count: TokenCount | None = None
    cached_content_token_count: TokenCount | None = None
    tool_use_prompt_token_count: TokenCount | None = None
    candidates_token_count: TokenCount | None = None
    thoughts_token_count: TokenCount | None = None
    total_token_count: TotalTokens | None = None
    tool_use_prompt_tokens_details: Harmless = None
    prompt_token_details: Harmless = None  # of an embedding
    prompt_tokens_details: list[_Modality] | None = None
    cache_tokens_details: list[_Modality] | None = None
    candidates_tokens_details: list[_Modality] | None = None
    traffic_type: str | None = None  # only Vertex AI has it
    service_tier: str | None = None


class _Grounding(Struct, gc=False, rename="camel"):
    web_search_queries: list[Any] | None = None


class _Candidate(Struct, gc=False, rename="camel"):
    grounding_metadata: _Grounding | None = None


class Response(Struct, gc=False, rename="camel"):
    usage_metadata: Needed[Usage]
    response_id: Needed[str | None] = None
    model_version: Needed[str | None] = None
    create_time: Needed[str | None] = None
    candidates: list[_Candidate] | None = None


_decode = decoder(Response, strict=False)


def decode(response: bytes) -> Response:
    return _decode(msgspec.json.encode(_in_camel_case(msgspec.json.decode(response))))


def _in_camel_case(value: Any, depth: int = 1) -> Any:
    if depth > _MAX_DEPTH or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_in_camel_case(each, depth) for each in value]
    return {
        _UNDERSCORE.sub(lambda match: match[1].upper(), name): _in_camel_case(each, depth + 1)
        for name, each in value.items()
    }


def bill_response(call: Call, response: Response) -> None:
    usage = response.usage_metadata
    prompt_tokens, call.output_tokens = adding_up(
        usage.total_token_count,
        usage.prompt_token_count
        and usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0),
        (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
    )
    openai_usage.set_prompt(call, prompt_tokens, usage.cached_content_token_count or 0, None)
    call.thinking_tokens = usage.thoughts_token_count
    call.request_id, call.model = response.response_id, response.model_version
    call.started_at = epoch_seconds(response.create_time)
    call.provider = "vertex" if usage.traffic_type else None
    stated_tier = f"{usage.service_tier} {usage.traffic_type}".lower()
    call.service_tier = next((tier for tier in _TIERS if tier in stated_tier), None)
    if audio_tokens := _tokens(usage.prompt_tokens_details, "AUDIO"):
        call.audio_read_tokens = _tokens(usage.cache_tokens_details, "AUDIO")
        call.audio_input_tokens = max(0, audio_tokens - (call.audio_read_tokens or 0))
    call.audio_output_tokens = _tokens(usage.candidates_tokens_details, "AUDIO")
    call.image_output_tokens = _tokens(usage.candidates_tokens_details, "IMAGE")
    groundings = filter(None, (each.grounding_metadata for each in response.candidates or ()))
    if queries := sum(len(each.web_search_queries or ()) for each in groundings):
        call.web_searches = 1 if "gemini-2" in (call.model or "") else queries  # was by prompt


def _tokens(details: list[_Modality] | None, modality: str) -> int | None:
    return next((each.token_count for each in details or () if each.modality == modality), None)
