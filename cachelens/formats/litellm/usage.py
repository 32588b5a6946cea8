"""The usage and caller fields that all of LiteLLM's forms share. Its usage is OpenAI's."""

import re
from functools import lru_cache

from msgspec import UNSET, Struct

from cachelens.core.callers import ID_LABELS, KEY_ID_CHARS
from cachelens.core.errors import BadRecord
from cachelens.core.records import Call, Needed, digest
from cachelens.formats.litellm.charges import Breakdown
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.openai_usage import Usage

SOURCE = "litellm"
_GENERATED_ID = re.compile(r"[0-9a-f-]{32,}")
_HOST = re.compile(r"\w+://(?:[^/]*@)?([^/?#@]*)")


class Metadata(Struct, gc=False):
    usage_object: Needed[Usage | None] = None
    additional_usage_values: Needed[Usage | None] = None
    cost_breakdown: Breakdown | None = None
    user_api_key_alias: str | None = None
    user_api_key_hash: str | None = None
    user_api_key_team_alias: str | None = None
    user_api_key_team_id: str | None = None
    user_api_key_user_email: str | None = None
    user_api_key_user_id: str | None = None
    user_api_key_project_alias: str | None = None
    litellm_gateway_injected_cache: object = None
    used_client_oauth_token: object = None

    @property
    def project(self) -> str | None:
        return self.user_api_key_project_alias or None


def gateway_call(
    request_id: str | None,
    started_at: float | None,
    prompt_tokens: int | None,
    output_tokens: int | None,
    usage: Usage,
    model: str | None,
    provider: str | None,
) -> Call:
    if not request_id and started_at is None:
        raise BadRecord("has neither an id nor a start time")
    call = Call(
        key=digest(
            request_id or (started_at, prompt_tokens or usage.prompt_tokens or 0, output_tokens)
        ),
        source=SOURCE,
        vantage="gateway",
        kind="call",
        request_id=request_id or None,
        started_at=started_at,
        model=model or None,
        provider=provider or None,
        input_tokens=0,
    )
    openai_usage.bill(
        call,
        usage,
        prompt_tokens,
        usage.completion_tokens if output_tokens is None else output_tokens,
    )
    # A provider with no cache leaves the details null. A cut log has no such field.
    has_no_counts = call.cache_read_tokens is call.cache_write_tokens is None
    call.lacks_cache_counts = has_no_counts and usage.prompt_tokens_details is UNSET
    return call


def set_cost(call: Call, cost_usd: float | None, metadata: Metadata) -> None:
    """A subscriber's own login pays for a call that is passed through, and the team does not."""
    call.logged_cost_usd = cost_usd
    if cost_usd == 0 and metadata.used_client_oauth_token is True:
        call.charged_usd = 0


def set_deployment(call: Call, model_id: str | None, alias: str | None, url: str | None) -> None:
    call.deployment = model_id or None
    call.deployment_name = _deployment_name(model_id, alias, url) if model_id else None


@lru_cache(maxsize=1024)
def _deployment_name(model_id: str, alias: str | None, url: str | None) -> str | None:
    """In the gateway's configuration it is a `model_name` and an `api_base`.

    Two may differ only in their keys, so the start of the id stays. An id of one's own is a name.
    """
    host = _HOST.match(url or "")
    name = " at ".join(filter(None, (alias, host and host[1])))
    return f"{name[:120]} ({model_id[:8]})" if name and _GENERATED_ID.fullmatch(model_id) else None


def set_caller(call: Call, metadata: Metadata, tags: list[str] | None) -> None:
    key_hash = metadata.user_api_key_hash
    user_id = metadata.user_api_key_user_id
    # LiteLLM adds the user agent to every call's tags.
    own_tags = sorted(tag for tag in tags or () if not tag.startswith("User-Agent:"))
    labels = {"tags": ",".join(own_tags)} if own_tags else {}
    for column, name, identifier in (
        ("team", metadata.user_api_key_team_alias, metadata.user_api_key_team_id),
        ("user", metadata.user_api_key_user_email, user_id != "default_user_id" and user_id),
        ("api_key", metadata.user_api_key_alias, key_hash and key_name(key_hash)),
    ):
        setattr(call, column, name or identifier or None)
        if name and identifier:
            labels[ID_LABELS[column]] = identifier
    call.project, call.labels = metadata.project, labels or None


def key_name(key_hash: str) -> str:
    """Enough to tell keys apart, and no use to a thief if a log holds the key itself."""
    if key_hash.startswith("sk-"):
        return f"key-{digest(key_hash):016x}"[:12]
    return key_hash[:KEY_ID_CHARS]
