"""The rates of one call: list price, our corrections, the user's overrides, then modifiers."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cachelens.core.errors import CachelensError
from cachelens.core.names import ModelName, parse_model, provider_name, public_name
from cachelens.pricing.catalog import Catalog
from cachelens.pricing.price_list import list_in_use
from cachelens.pricing.rates import READ_RATIO, WRITE_RATIO, Rates
from cachelens.pricing.rules import CacheRules, own_table, rule_for

if TYPE_CHECKING:
    from cachelens.core.pseudonyms import Pseudonyms

_REGIONAL_RATIO = 1.1
_GOV_RATIO = 1.2
_DISCOUNTED_TIERS = {"batch": 0.5, "flex": 0.5}
_DEARER_TIERS = ("priority", "fast", "ultrafast")  # Claude's priority tier is priced by contract
_REFUSALS_FREE_FROM = date(2026, 6, 2)
_SOME_REFUSALS_BILLED_FROM = date(2026, 9, 24)
_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


class Terms(NamedTuple):
    """Everything but its size that the price of a call depends on."""

    model: str | None
    provider: str | None = None
    priced_at: float | None = None  # seconds since the epoch; None is today
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    refusal: str | None = None


class PriceBook:
    def __init__(
        self, overrides_file: str | Path | None = None, pseudonyms: "Pseudonyms | None" = None
    ) -> None:
        self._pseudonyms = pseudonyms
        path = Path(overrides_file).expanduser() if overrides_file else None
        self.overrides: dict[str, Any] = {}
        if path:
            from cachelens.pricing.overrides import read_overrides  # and so the TOML parser

            self.overrides = read_overrides(path)
        self.price_list = list_in_use()
        self.catalog = Catalog(self.price_list)
        self._discount: float = self.overrides.get("discount", 0)
        models: dict[str, dict[str, Any]] = self.overrides.get("models", {})
        # The file, if it changes a price. An alias only picks a list price.
        self.own_file = path if self._discount or models else None
        aliases: dict[str, str] = self.overrides.get("aliases", {})
        self._aliases = {name.lower(): target for name, target in aliases.items()}
        self._stated = {parse_model(name).canonical: rates for name, rates in models.items()}
        if pseudonyms:  # so that a model keeps the user's price under its pseudonym
            self._aliases |= {pseudonyms("model", name): name for name in self._stated}
        for name, stated in models.items():
            is_partial = ("input" in stated) != ("output" in stated)
            if is_partial and not self._list_tiers(Terms(name), datetime.now(UTC)):
                raise CachelensError(
                    f"{overrides_file}: `models.{name}` has no list price, "
                    "so it needs both `input` and `output`"
                )

    def name(self, model: str) -> ModelName:
        return parse_model(self._target(model))

    def shown_model(self, model: str) -> str:
        """Its one name. With pseudonyms, one that no price list has is taken for the user's own."""
        name = self.name(model).canonical
        if not self._pseudonyms or public_name(name):
            return name
        if self._list_tiers(Terms(model), datetime.now(UTC)):
            return re.sub(r"^(ft:[^:]*):.*", r"\1", name)  # the rest names who tuned it
        return self._pseudonyms("model", name)

    def shown_provider(self, provider: str | None) -> str | None:
        name = provider_name(provider)
        if name and self._pseudonyms and not self.catalog.is_public_provider(name):
            return self._pseudonyms("provider", name)
        return name

    def cache_rules(self, model: str | None) -> CacheRules:
        if model is None:
            return CacheRules()
        rules = rule_for(own_table().cache, self.name(model).standard) or CacheRules()
        return rules._replace(
            minimum_tokens=self._own(model).get("minimum_tokens", rules.minimum_tokens)
        )

    def cache_style(self, terms: Terms) -> str | None:
        style = self.cache_rules(terms.model).style
        is_managed = provider_name(terms.provider) in own_table().managed_routes
        return "automatic" if is_managed and style == "explicit" else style

    def discount(self, model: str | None) -> float:
        return float(self._own(model).get("discount", self._discount))

    def has_own_price(self, model: str | None) -> bool:
        return bool(self._discount or self._own(model).keys() - {"minimum_tokens"})

    def tiers(self, terms: Terms) -> list[Rates]:
        """In order of prompt size, after discounts. Empty if the price is unknown."""
        if terms.model is None:
            return []
        when = (
            datetime.fromtimestamp(terms.priced_at, UTC) if terms.priced_at else datetime.now(UTC)
        )
        tiers = self._list_tiers(terms, when)
        if stated := self._own(terms.model):
            tiers = _overridden(tiers, stated, self.cache_rules(terms.model))
        ratio = self._modifier(terms.model, terms, when.date())
        if ratio is None:
            return []
        paid = 1 - self.discount(terms.model)
        return [
            tier.times(ratio * paid)._replace(web_search=tier.web_search * paid) for tier in tiers
        ]

    def token_ratio(self, logged: str | None, model: str) -> float:
        """The tokens that `model` makes of one that was logged. 1 where that is not known."""
        old, new = (
            rule_for(own_table().tokenizers, self.name(each or "").standard)
            for each in (logged, model)
        )
        return new.ratio / old.ratio if old and new else 1

    def newest_model(self, model: str) -> str | None:
        """Of the same tier. None if that is this model."""
        rule = rule_for(own_table().newest, self.name(model).canonical)
        return rule.model if rule else None

    def cheaper_model(self, model: str) -> str | None:
        rule = rule_for(own_table().cheaper, self.name(model).canonical)
        return rule.model if rule else None

    def _own(self, model: str | None) -> dict[str, Any]:
        """What the user's file states of it."""
        return self._stated.get(self.name(model).canonical, {}) if model and self._stated else {}

    def _target(self, model: str) -> str:
        return self._aliases.get(model.lower(), model)

    def _list_tiers(self, terms: Terms, when: datetime) -> list[Rates]:
        model = self._target(terms.model or "")
        name, rules = parse_model(model), self.cache_rules(terms.model)
        canonical, standard = name.canonical, name.standard
        if standard != canonical:
            ratio = self._fast_ratio(standard)
            tiers = self._list_tiers(terms._replace(model=standard), when)
            return [tier.times(ratio) for tier in tiers] if ratio else []
        provider = provider_name(terms.provider)
        frozen = rule_for(own_table().frozen, canonical)
        if frozen and frozen.provider in (provider, provider_name(model.partition("/")[0])):
            when = min(when, datetime.combine(frozen.at, time(), UTC))
        tiers = self.catalog.tiers(model, provider, when, rules.long_write_ratio)
        tiers = tiers or _overridden([], own_table().rates.get(canonical, {}), rules)
        fix = rule_for(own_table().corrections, canonical)
        if tiers and fix and when.date() < fix.before:
            if fix.cache_read is not None:
                tiers = [tier._replace(cache_read=fix.cache_read) for tier in tiers]
            if fix.audio:
                tiers = [tiers[0]._replace(audio_input=fix.audio[0], audio_output=fix.audio[1])]
            if fix.long_context_tokens:
                long = tiers[0].times(2, 1.5)._replace(above_tokens=fix.long_context_tokens)
                tiers = [tiers[0], long]
        return tiers

    def _modifier(self, model: str, terms: Terms, day: date) -> float | None:
        name = self.name(model)
        tier = (terms.service_tier or "").lower()
        ratio = _DISCOUNTED_TIERS.get(tier, 1.0)
        is_gov = name.is_gov or terms.region == "gov"
        if name.version is None:
            if is_gov or terms.region or name.is_regional:
                rules = own_table().gov if is_gov else own_table().regional
                ratio *= surcharge.ratio if (surcharge := rule_for(rules, name.canonical)) else 1
            if tier not in _DEARER_TIERS:
                return ratio
            dearer = self._tier_ratio(model, terms.provider, tier)
            return dearer and ratio * dearer
        if terms.refusal and day >= _REFUSALS_FREE_FROM:
            is_billed = day >= _SOME_REFUSALS_BILLED_FROM and terms.refusal in _BILLED_REFUSALS
            ratio *= is_billed
        if terms.speed == "fast" and name.canonical == name.standard:
            if not (fast_ratio := self._fast_ratio(name.standard)):
                return None
            ratio *= fast_ratio
        if is_gov:
            return ratio * _GOV_RATIO
        is_cloud_region = name.is_regional or terms.region == "regional"
        if (is_cloud_region and name.version >= (4, 5)) or (
            terms.region and name.version >= (4, 6)
        ):
            ratio *= _REGIONAL_RATIO
        return ratio

    def _fast_ratio(self, standard: str) -> float | None:
        own = rule_for(own_table().fast, standard)
        return own.ratio if own else self.catalog.ratio(standard, None, "fast")

    def _tier_ratio(self, model: str, provider: str | None, tier: str) -> float | None:
        listed = self.catalog.ratio(self._target(model), provider_name(provider), tier)
        rules = [rule for rule in own_table().service_tiers if tier in rule.names]
        own = rule_for(rules, self.name(model).canonical)
        return listed or (own.ratio if own else None)


def _overridden(tiers: list[Rates], stated: Mapping[str, float], rules: CacheRules) -> list[Rates]:
    """Rates that are not stated keep their ratio to the input rate, and tiers to the first."""
    if not tiers:
        if not {"input", "output"} <= stated.keys():
            return []
        # Of a model that we know nothing about, no cache discount can be assumed.
        read, write = (READ_RATIO, WRITE_RATIO) if rules.style == "explicit" else (1, 1)
        search = 10 if rules.style == "explicit" else 0
        tiers = [Rates(1, read, write, rules.long_write_ratio, 1, search)]
    base = tiers[0]

    def scaled(tier: Rates, name: str, rate: float | None, follows_input: bool = True) -> float:
        listed: float = getattr(tier, name)
        if rate is not None:
            return rate * listed / getattr(base, name) if getattr(base, name) else rate
        if follows_input and "input" in stated and base.input:
            return listed * stated["input"] / base.input
        return listed

    return [
        Rates(
            scaled(tier, "input", stated.get("input")),
            scaled(tier, "cache_read", stated.get("cache_read")),
            scaled(tier, "cache_write", stated.get("cache_write")),
            scaled(tier, "long_write", stated.get("cache_write_1h")),
            scaled(tier, "output", stated.get("output"), follows_input=False),
            scaled(tier, "web_search", stated.get("web_search"), follows_input=False),
            tier.above_tokens,
            *(
                getattr(tier, name) and scaled(tier, name, None, follows_input="output" not in name)
                for name in ("audio_input", "audio_read", "audio_output", "image_output")
            ),
        )
        for tier in tiers
    ]
