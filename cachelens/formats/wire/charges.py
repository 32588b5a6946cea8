"""What a biller states in a usage that it charged: OpenRouter, xAI and Perplexity."""

from typing import Any

from msgspec import Struct

from cachelens.core.records import MAX_TOKENS, Call, dollars
from cachelens.inputs.unknown_counts import note_unknown

TICKS_PER_DOLLAR = 1e10
_OPENROUTER_TOKENS = [
    f"upstream_inference_{part}_cost" for part in ("prompt", "completions", "input", "output")
]
_TOOLS = (
    *("server_tool_use_details", "server_side_tool_usage_details", "num_sources_used"),
    *("num_search_queries", "citation_tokens", "tool_calls_details"),
)


class Charges(Struct, gc=False, kw_only=True):
    """The part of a usage that these add, on OpenAI's API or on Anthropic's."""

    cost: Any = None
    cost_details: Any = None
    is_byok: bool | None = None  # the user's own key paid the provider, and `cost` is only a fee
    cost_in_usd_ticks: float | None = None
    num_server_side_tools_used: int | None = None
    # Tools that have fees. Only a stated charge includes those.
    server_tool_use_details: Any = None
    server_side_tool_usage_details: Any = None
    num_sources_used: Any = None
    num_search_queries: Any = None
    citation_tokens: Any = None
    tool_calls_details: Any = None


def set_charge(call: Call, usage: Charges) -> None:
    """Other gateways write an estimate under the same name, which is only a check."""
    call.logged_cost_usd = dollars(usage.cost)
    if usage.cost_in_usd_ticks is not None:
        call.charged_usd = dollars(usage.cost_in_usd_ticks / TICKS_PER_DOLLAR)
    elif isinstance(usage.cost, dict):
        call.charged_usd = dollars(usage.cost.get("total_cost"))
        call.logged_fees_usd = _sum(usage.cost, ["request_cost", "search_queries_cost"])
    elif call.provider == "openrouter" or usage.cost_details:
        _set_openrouters(call, usage)
    if call.charged_usd is None:
        for name in _TOOLS:
            note_unknown(f"usage.{name}", getattr(usage, name))
        return
    call.logged_cost_usd = call.charged_usd
    match usage.server_tool_use_details or usage.num_server_side_tools_used:
        case {"web_search_requests": int(uses)} | int(uses) if 0 < uses <= MAX_TOKENS:
            call.web_searches = uses


def _set_openrouters(call: Call, usage: Charges) -> None:
    details = usage.cost_details if isinstance(usage.cost_details, dict) else {}
    charged_usd = call.logged_cost_usd
    if usage.is_byok:
        upstream_usd = dollars(details.get("upstream_inference_cost"))
        if upstream_usd is None:
            call.logged_cost_usd, call.logged_fees_usd = None, charged_usd or None
            return
        charged_usd = dollars((charged_usd or 0) + upstream_usd)
    call.charged_usd = charged_usd
    if charged_usd and (tokens_usd := _sum(details, _OPENROUTER_TOKENS)):
        call.logged_fees_usd = max(0, round(charged_usd - tokens_usd, 12))


def _sum(costs: dict[str, Any], names: list[str]) -> float | None:
    return dollars(sum(dollars(costs.get(name)) or 0 for name in names)) or None
