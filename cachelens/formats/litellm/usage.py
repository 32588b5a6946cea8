"""The usage and caller fields that all of LiteLLM's forms share.

Token semantics (LiteLLM 1.108): `prompt_tokens` includes cache reads and writes. From 1.66 to
1.77.1 it left out Anthropic's writes.
"""

from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, TokenCount, digest

SOURCE = "litellm"


class WriteTiers(Struct, gc=False):
    ephemeral_1h_input_tokens: TokenCount | None = None
    ttl_12h_tokens: TokenCount | None = None


class PromptDetails(Struct, gc=False):
    cached_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    cache_creation_tokens: TokenCount | None = None
    cache_creation_token_details: WriteTiers | None = None
    cache_write_tokens_details: WriteTiers | None = None


class ServerTools(Struct, gc=False):
    web_search_requests: TokenCount | None = None


class Usage(Struct, gc=False):
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    prompt_tokens_details: PromptDetails | None = None
    input_tokens_details: PromptDetails | None = None  # the Responses API's name
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    prompt_cache_hit_tokens: TokenCount | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None


class Metadata(Struct, gc=False):
    usage_object: Usage | None = None
    additional_usage_values: Usage | None = None
    user_api_key_alias: str | None = None
    user_api_key_hash: str | None = None
    user_api_key_team_alias: str | None = None
    user_api_key_team_id: str | None = None
    user_api_key_user_email: str | None = None
    user_api_key_user_id: str | None = None
    user_api_key_project_alias: str | None = None
    litellm_gateway_injected_cache: object = None


def gateway_call(
    request_id: str | None,
    started_at: float | None,
    prompt_tokens: int | None,
    output_tokens: int | None,
    usage: Usage,
) -> Call:
    details = usage.prompt_tokens_details or usage.input_tokens_details or PromptDetails()
    prompt_tokens = prompt_tokens or usage.prompt_tokens or 0
    # Streamed pass-through calls fill only some of the names that mean the same.
    read = _largest(
        details.cached_tokens, usage.cache_read_input_tokens, usage.prompt_cache_hit_tokens
    )
    written = _largest(
        usage.cache_creation_input_tokens, details.cache_creation_tokens, details.cache_write_tokens
    )
    uncached = prompt_tokens - (read or 0) - (written or 0)
    if uncached < 0:
        uncached = prompt_tokens - (read or 0)  # the older convention
    if uncached < 0:
        uncached = prompt_tokens  # the provider's own count, passed through
    if not request_id and started_at is None:
        raise BadRecord("has neither an id nor a start time")
    tiers = details.cache_creation_token_details or details.cache_write_tokens_details
    long_write = (tiers.ephemeral_1h_input_tokens or tiers.ttl_12h_tokens or 0) if tiers else None
    return Call(
        key=digest(request_id or (started_at, prompt_tokens, output_tokens)),
        source=SOURCE,
        vantage="gateway",
        kind="call",
        request_id=request_id or None,
        started_at=started_at,
        speed=usage.speed if usage.speed != "standard" else None,
        service_tier=usage.service_tier if usage.service_tier != "standard" else None,
        region="us" if usage.inference_geo == "us" else None,
        input_tokens=uncached,
        cache_read_tokens=read,
        cache_write_tokens=written,
        long_write_tokens=None if long_write is None else min(long_write, written or 0),
        output_tokens=usage.completion_tokens if output_tokens is None else output_tokens,
        web_searches=(usage.server_tool_use and usage.server_tool_use.web_search_requests) or None,
    )


def _largest(*counts: int | None) -> int | None:
    return max(filter(None, counts), default=0 if 0 in counts else None)


def set_caller(call: Call, metadata: Metadata, tags: list[str] | None) -> None:
    key_hash = metadata.user_api_key_hash
    call.api_key = metadata.user_api_key_alias or (key_name(key_hash) if key_hash else None)
    call.team = metadata.user_api_key_team_alias or metadata.user_api_key_team_id or None
    user = metadata.user_api_key_user_email or metadata.user_api_key_user_id
    call.user = user if user and user != "default_user_id" else None
    call.project = metadata.user_api_key_project_alias or None
    # LiteLLM adds the user agent to every call's tags.
    own_tags = sorted(tag for tag in tags or () if not tag.startswith("User-Agent:"))
    call.labels = {"tags": ",".join(own_tags)} if own_tags else None


def key_name(key_hash: str) -> str:
    """Enough to tell keys apart, and no use to a thief if a log holds the key itself."""
    if key_hash.startswith("sk-"):
        return f"key-{digest(key_hash):016x}"[:12]
    return key_hash[:24]
