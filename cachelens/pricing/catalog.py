"""List prices from genai-prices, flattened into tiers."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Any

from cachelens.pricing.names import parse_model, provider_name
from cachelens.pricing.rates import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_PROVIDER_IDS = {"bedrock": "aws", "vertex": "google"}
_GENERATION = re.compile(r"(?:gpt|gemini)-(\d+(?:\.\d+)?)")


@cache
def preload_prices() -> Thread:
    """The import is slow, and can run while DuckDB is busy."""
    thread = Thread(target=import_module, args=["genai_prices.data"])
    thread.start()
    return thread


@cache
def find_model(logged: str, provider: str | None) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    name = parse_model(logged)
    if name.canonical.startswith("claude"):
        # Claude costs the same on every cloud. Matching is exact, because a prefix match would
        # give a new model its predecessor's price.
        models = snapshot.find_provider(None, "anthropic", None).models
        return next((m for m in models if parse_model(m.id).canonical == name.canonical), None)
    prefix, _, rest = logged.partition("/")
    lookups = [
        (logged, provider),
        (rest, provider_name(prefix)),
        (logged.rpartition("/")[2], provider),
    ]
    # Through a host that has no price list, a model keeps its maker's price, unless the host is
    # the user's own machine.
    if provider not in ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "lmstudio"):
        lookups += [(logged.rpartition("/")[2], None), (name.canonical, None)]
    for reference, host in lookups:
        try:
            _, model = snapshot.find_provider_model(
                reference, None, _PROVIDER_IDS.get(host or "", host), None
            )
        except LookupError:
            continue
        if reference and _generation(model.id) in (None, _generation(name.canonical)):
            return model
    return None


def _generation(name: str) -> float | None:
    match = _GENERATION.search(name)
    return float(match[1]) if match else None


def listed_tiers(model: "ModelInfo", when: datetime, long_write_ratio: float) -> list[Rates]:
    prices = model.get_prices(when)
    if prices.input_mtok is None:
        return []
    starts = {
        tier.start
        for price in (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok)
        for tier in getattr(price, "tiers", ())
    }
    tiers = []
    for start in (-1, *sorted(starts)):
        base = _at(prices.input_mtok, start, 0)
        tiers.append(
            Rates(
                input=base,
                cache_read=_at(prices.cache_read_mtok, start, base),
                cache_write=_at(prices.cache_write_mtok, start, base),
                long_write=_at(prices.cache_write_1h_mtok, start, base * long_write_ratio),
                output=_at(prices.output_mtok, start, 0),
                web_search=_at(prices.web_searches_kcount, start, 0),
                above_tokens=start,
            )
        )
    return tiers


def service_tier_ratio(model: "ModelInfo", tier: str) -> float | None:
    """Today's ratio. For earlier dates genai-prices silently gives the standard rate."""
    now = datetime.now(UTC)
    standard = _at(model.get_prices(now).input_mtok, -1, 0)
    special = _at(model.get_prices(now, {"service_tier": tier}).input_mtok, -1, 0)
    return special / standard if standard and special != standard else None


def _at(price: Any, start: int, default: float) -> float:
    if price is None:
        return default
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(price, "base", price))
