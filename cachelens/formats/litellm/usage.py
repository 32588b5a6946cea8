"""The usage and caller fields that all of LiteLLM's forms share.

Token semantics (LiteLLM 1.108): `prompt_tokens` includes cache reads and writes. From 1.66 to
1.77.1 it left out Anthropic's writes.
"""

from msgspec import UNSET, Struct, UnsetType

from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, TokenCount, digest
from cachelens.formats.litellm.charges import Breakdown
from cachelens.formats.wire import anthropic, openai

SOURCE = "litellm"


class WriteTiers(Struct, gc=False):
    ephemeral_1h_input_tokens: TokenCount | None = None
    ttl_12h_tokens: TokenCount | None = None


class PromptDetails(openai.PromptDetails, gc=False):
    cache_creation_tokens: TokenCount | None = None
    cache_creation_token_details: WriteTiers | None = None
    cache_write_tokens_details: WriteTiers | None = None


class Usage(openai.Usage, gc=False):
    """OpenAI's usage, with some of Anthropic's fields beside it."""

    prompt_tokens_details: PromptDetails | UnsetType | None = UNSET
    input_tokens_details: PromptDetails | None = None
    cache_read_input_tokens: TokenCount | None = None
    cache_creation_input_tokens: TokenCount | None = None
    server_tool_use: anthropic.ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None


class Metadata(Struct, gc=False):
    usage_object: Usage | None = None
    additional_usage_values: Usage | None = None
    cost_breakdown: Breakdown | None = None
    user_api_key_alias: str | None = None
    user_api_key_hash: str | None = None
    user_api_key_team_alias: str | None = None
    user_api_key_team_id: str | None = None
    user_api_key_user_email: str | None = None
    user_api_key_user_id: str | None = None
    user_api_key_project_alias: str | None = None
    litellm_gateway_injected_cache: object = None

    @property
    def project(self) -> str | None:
        return self.user_api_key_project_alias or None


def gateway_call(
    request_id: str | None,
    started_at: float | None,
    prompt_tokens: int | None,
    output_tokens: int | None,
    usage: Usage,
) -> Call:
    prompt_tokens = prompt_tokens or usage.prompt_tokens or 0
    if not request_id and started_at is None:
        raise BadRecord("has neither an id nor a start time")
    call = Call(
        key=digest(request_id or (started_at, prompt_tokens, output_tokens)),
        source=SOURCE,
        vantage="gateway",
        kind="call",
        request_id=request_id or None,
        started_at=started_at,
        input_tokens=0,
        output_tokens=usage.completion_tokens if output_tokens is None else output_tokens,
    )
    anthropic.set_terms(call, usage)
    _set_prompt(call, prompt_tokens, usage)
    usage.set_details(call)
    return call


def _set_prompt(call: Call, prompt_tokens: int, usage: Usage) -> None:
    details = usage.prompt_tokens_details or usage.input_tokens_details or PromptDetails()
    read, written = usage.cache_counts()
    read = openai.largest_count(read, usage.cache_read_input_tokens)
    written = openai.largest_count(
        written, usage.cache_creation_input_tokens, details.cache_creation_tokens
    )
    cached = (read or 0) + (written or 0)
    if prompt_tokens < (read or 0):
        prompt_tokens += cached  # the provider's own count, passed through
    elif prompt_tokens < cached:
        prompt_tokens += written or 0  # the older convention
    openai.set_prompt(call, prompt_tokens, read, written)
    # A provider with no cache leaves the details null. A cut log has no such field.
    call.lacks_cache_counts = usage.prompt_tokens_details is UNSET and read is written is None
    if tiers := details.cache_creation_token_details or details.cache_write_tokens_details:
        long_write = tiers.ephemeral_1h_input_tokens or tiers.ttl_12h_tokens or 0
        call.long_write_tokens = min(long_write, written or 0)


def set_caller(call: Call, metadata: Metadata, tags: list[str] | None) -> None:
    key_hash = metadata.user_api_key_hash
    call.api_key = metadata.user_api_key_alias or (key_name(key_hash) if key_hash else None)
    call.team = metadata.user_api_key_team_alias or metadata.user_api_key_team_id or None
    user = metadata.user_api_key_user_email or metadata.user_api_key_user_id
    call.user = user if user and user != "default_user_id" else None
    call.project = metadata.project
    # LiteLLM adds the user agent to every call's tags.
    own_tags = sorted(tag for tag in tags or () if not tag.startswith("User-Agent:"))
    call.labels = {"tags": ",".join(own_tags)} if own_tags else None


def key_name(key_hash: str) -> str:
    """Enough to tell keys apart, and no use to a thief if a log holds the key itself."""
    if key_hash.startswith("sk-"):
        return f"key-{digest(key_hash):016x}"[:12]
    return key_hash[:24]
