"""Finds a model's list price, however a log spells the model and its provider."""

import re
from datetime import datetime

from cachelens.core.names import parse_model, provider_name, without_variant
from cachelens.pricing.price_list import Model, PriceList
from cachelens.pricing.rates import Rates
from cachelens.pricing.rules import own_table, rule_for

_PROVIDER_IDS = {"bedrock": "aws", "vertex": "google"}
_OWN_MACHINES = ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "lmstudio")


class Catalog:
    def __init__(self, price_list: PriceList) -> None:
        self._list = price_list
        self._found: dict[tuple[str, str | None], Model | None] = {}

    def tiers(
        self, logged: str, provider: str | None, when: datetime, long_write_ratio: float
    ) -> list[Rates]:
        """`when` is in UTC."""
        if not (model := self._model(logged, provider)):
            return []
        # Other hosts of the same model have no hourly prices.
        peak = model.has_hourly_prices and rule_for(own_table().peak_hours, model.id)
        if not peak:
            return model.tiers(when, long_write_ratio)
        off_peak = model.tiers(when.replace(hour=12), long_write_ratio)
        return [tier.times(peak.ratio if peak.holds(when) else 1) for tier in off_peak]

    def ratio(self, logged: str, provider: str | None, tier_or_speed: str) -> float | None:
        model = self._model(logged, provider)
        return model.ratios.get(tier_or_speed) if model and model.ratios else None

    def is_public_provider(self, logged: str) -> bool:
        """Some clients let the user name a provider."""
        listed = (each.id for each in self._list.providers)
        return provider_name(logged) in ("github-copilot", *_PROVIDER_IDS, *_OWN_MACHINES, *listed)

    def _model(self, logged: str, provider: str | None) -> Model | None:
        if (logged, provider) not in self._found:
            is_hosted = provider not in _OWN_MACHINES
            found = self._find(logged, provider) or (self._alias(logged) if is_hosted else None)
            self._found[logged, provider] = found
        return self._found[logged, provider]

    def _find(self, logged: str, provider: str | None) -> Model | None:
        name = parse_model(logged)
        if name.canonical.startswith("claude"):
            # Claude costs the same on every cloud. Matching is exact, because a prefix match would
            # give a new model its predecessor's price.
            return next((m for m in self._list.models("anthropic") if m.id == name.canonical), None)
        if name.is_regional:  # the book adds the surcharge
            logged, provider = name.canonical, "openai"
        prefix, _, rest = without_variant(logged).partition("/")
        bare = logged.rpartition("/")[2]
        lookups = [
            (logged, provider),
            (without_variant(logged), provider),
            (rest, provider_name(prefix)),
            (bare, provider),
        ]
        # Through a host that has no price list, a model keeps its maker's price, unless the host is
        # the user's own machine. The names of OpenAI's embeddings do not show their maker.
        if provider not in _OWN_MACHINES:
            lookups += [(bare, None), (name.canonical, None), (name.canonical, "openai")]
        generation = _generation(name.canonical)
        is_alias = name.canonical.endswith("-latest") and not generation
        for spelled, host in lookups:
            model = (
                self._list.find(spelled, _PROVIDER_IDS.get(host or "", host)) if spelled else None
            )
            if model and (is_alias or _generation(model.id) in (None, generation)):
                return model
        return None

    def _alias(self, logged: str) -> Model | None:
        """Only OpenRouter lists what a name such as `claude-opus-latest` has cost over time."""
        name = parse_model(logged).canonical
        aliases = self._list.models("openrouter") if name.endswith("-latest") else ()
        return next((each for each in aliases if each.id.endswith(f"/{name}")), None)


def _generation(name: str) -> float | None:
    match = re.search(r"(?:gpt|gemini)-(\d+(?:\.\d+)?)", name)
    return float(match[1]) if match else None
