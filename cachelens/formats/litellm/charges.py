"""What LiteLLM logs outside `usage`, and that changes a call's price or explains its miss."""

import msgspec
from msgspec import Raw, Struct

from cachelens.core.records import Call, Cost, dollars
from cachelens.formats.wire.hosts import region_of
from cachelens.formats.wire.openai import Outcome, charged_tier, set_batch_sum
from cachelens.inputs.lenient import decoder

_BATCH_CALLS = ("aretrieve_batch", "retrieve_batch")


class Breakdown(Struct, gc=False):
    service_tier: str | None = None
    data_residency: str | None = None
    vertex_location: str | None = None
    tool_usage_cost: Cost = None
    cache_creation_cost: Cost = None


_decode_response = decoder(Outcome)


def response_of(logged: Raw) -> Outcome:
    """Most logs hold none, or one that is cut off or redacted."""
    try:
        return _decode_response(logged) if len(logged) > len("null") else Outcome()
    except msgspec.DecodeError:
        return Outcome()


def set_charges(
    call: Call,
    call_type: str | None,
    breakdown: Breakdown | None,
    response: Outcome,
    api_base: str | None,
) -> None:
    breakdown = breakdown or Breakdown()
    # The response names the tier that served the call, which may not be the one asked for.
    tier = response.service_tier or breakdown.service_tier or call.service_tier
    call.service_tier, call.findings = charged_tier(tier), response.findings or None
    call.ttl_seconds = call.ttl_seconds or response.ttl_seconds
    region = region_of(api_base)
    if region != "gov" and (place := breakdown.vertex_location or breakdown.data_residency):
        region = None if place.lower() == "global" else "regional"
    call.region = region or call.region
    call.logged_write_usd = dollars(breakdown.cache_creation_cost)
    call.logged_fees_usd = dollars(breakdown.tool_usage_cost) or None
    if response.output and not (call.web_searches or call.logged_fees_usd):
        call.web_searches = response.web_searches or None
    if call_type in _BATCH_CALLS:
        set_batch_sum(call)
