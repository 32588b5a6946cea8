"""What LiteLLM logs outside `usage`, and that changes a call's price."""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from cachelens.core.records import Call, Cost, dollars

_BATCH_CALLS = ("aretrieve_batch", "retrieve_batch")
_STANDARD_TIERS = ("default", "auto", "standard")
_REGIONAL_HOST = re.compile(
    r"https://(?:[\w-]+-aiplatform\.googleapis|aiplatform\.\w+\.rep\.googleapis|\w+\.api\.openai)\.com"
)


class Breakdown(Struct, gc=False):
    service_tier: str | None = None
    data_residency: str | None = None
    vertex_location: str | None = None
    tool_usage_cost: Cost = None
    cache_creation_cost: Cost = None


class _Item(Struct, gc=False):
    type: Any = None
    action: dict[str, Raw] | None = None

    @property
    def is_search(self) -> bool:
        """To open a page that was found is free."""
        action = bytes((self.action or {}).get("type", b'"search"'))
        return self.type == "web_search_call" and action == b'"search"'


class Response(Struct, gc=False):
    service_tier: str | None = None
    output: list[_Item] | None = None


_decode_response = msgspec.json.Decoder(Response).decode


def response_of(logged: Raw) -> Response:
    """Most logs hold none, or one that is cut off or redacted."""
    try:
        return _decode_response(logged) if len(logged) > len("null") else Response()
    except msgspec.DecodeError:
        return Response()


def set_charges(
    call: Call,
    call_type: str | None,
    breakdown: Breakdown | None,
    response: Response,
    api_base: str | None,
) -> None:
    breakdown = breakdown or Breakdown()
    # The response names the tier that served the call, which may not be the one asked for.
    tier = response.service_tier or breakdown.service_tier or call.service_tier
    call.service_tier = None if tier in _STANDARD_TIERS else tier
    place = breakdown.vertex_location or breakdown.data_residency
    if api_base and "us-gov" in api_base:
        call.region = "gov"
    elif place.lower() != "global" if place else api_base and _REGIONAL_HOST.match(api_base):
        call.region = "regional"
    call.logged_write_usd = dollars(breakdown.cache_creation_cost)
    call.logged_fees_usd = dollars(breakdown.tool_usage_cost) or None
    if response.output and not (call.web_searches or call.logged_fees_usd):
        call.web_searches = sum(item.is_search for item in response.output) or None
    if call_type in _BATCH_CALLS:
        call.kind, call.service_tier, call.thread = "summary", "batch", call.request_id
