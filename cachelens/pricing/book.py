"""The rates of one call: list price, our corrections, the user's overrides, then modifiers."""

import re
from datetime import UTC, date, datetime, time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cachelens.core.errors import CachelensError
from cachelens.core.names import ModelName, parse_model, provider_name, public_name
from cachelens.core.pseudonyms import Pseudonyms
from cachelens.core.tomlfile import load_toml
from cachelens.pricing import catalog
from cachelens.pricing.rates import (
    READ_RATIO,
    WRITE_RATIO,
    CacheRules,
    Overrides,
    Rates,
    StatedRates,
    own_table,
    rule_for,
)

_REGIONAL_RATIO = 1.1
_GOV_RATIO = 1.2
_DISCOUNTED_TIERS = {"batch": 0.5, "flex": 0.5}
_DEARER_TIERS = ("priority", "fast", "ultrafast")  # Claude's priority tier is priced by contract
_REFUSALS_FREE_FROM = date(2026, 6, 2)
_SOME_REFUSALS_BILLED_FROM = date(2026, 9, 24)
_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


class Terms(Struct, frozen=True):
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
        self, overrides_file: str | Path | None = None, pseudonyms: Pseudonyms | None = None
    ) -> None:
        self._pseudonyms = pseudonyms
        path = Path(overrides_file).expanduser() if overrides_file else None
        self.overrides = overrides = load_toml(path, Overrides) if path else Overrides()
        # The file, if it changes a price. An alias only picks a list price.
        self.own_file = path if overrides.discount or overrides.models else None
        self._discount = overrides.discount
        self._aliases = {name.lower(): target for name, target in overrides.aliases.items()}
        self._stated = {parse_model(name).canonical: r for name, r in overrides.models.items()}
        if pseudonyms:  # so that a model keeps the user's price under its pseudonym
            self._aliases |= {pseudonyms("model", name): name for name in self._stated}
        for name, stated in overrides.models.items():
            is_partial = (stated.input is None) != (stated.output is None)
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
        if name and self._pseudonyms and not catalog.is_public_provider(name):
            return self._pseudonyms("provider", name)
        return name

    def cache_rules(self, model: str | None) -> CacheRules:
        if model is None:
            return CacheRules()
        canonical = self.name(model).canonical
        rules = rule_for(own_table().cache, canonical) or CacheRules()
        stated = self._stated.get(canonical)
        if stated and stated.minimum_tokens is not None:
            return replace(rules, minimum_tokens=stated.minimum_tokens)
        return rules

    def cache_style(self, terms: Terms) -> str | None:
        style = self.cache_rules(terms.model).style
        is_managed = provider_name(terms.provider) in own_table().managed_routes
        return "automatic" if is_managed and style == "explicit" else style

    def discount(self, model: str | None) -> float:
        stated = self._stated.get(self.name(model).canonical) if model else None
        return stated.discount if stated and stated.discount is not None else self._discount

    def has_own_price(self, model: str | None) -> bool:
        stated = self._stated.get(self.name(model).canonical) if model else None
        is_stated = stated is not None and replace(stated, minimum_tokens=None) != StatedRates()
        return is_stated or bool(self._discount)

    def tiers(self, terms: Terms) -> list[Rates]:
        """In order of prompt size, after discounts. Empty if the price is unknown."""
        if terms.model is None:
            return []
        when = (
            datetime.fromtimestamp(terms.priced_at, UTC) if terms.priced_at else datetime.now(UTC)
        )
        tiers = self._list_tiers(terms, when)
        if stated := self._stated.get(self.name(terms.model).canonical):
            tiers = _overridden(tiers, stated, self.cache_rules(terms.model))
        ratio = self._modifier(terms.model, terms, when.date())
        if ratio is None:
            return []
        paid = 1 - self.discount(terms.model)
        return [
            replace(tier.times(ratio * paid), web_search=tier.web_search * paid) for tier in tiers
        ]

    def token_ratio(self, logged: str | None, model: str) -> float:
        """The tokens that `model` makes of one that was logged. 1 where that is not known."""
        old, new = (
            rule_for(own_table().tokenizers, self.name(each or "").canonical)
            for each in (logged, model)
        )
        return new.ratio / old.ratio if old and new else 1

    def cheaper_model(self, model: str) -> str | None:
        rule = rule_for(own_table().cheaper, self.name(model).canonical)
        return rule.model if rule else None

    def _target(self, model: str) -> str:
        return self._aliases.get(model.lower(), model)

    def _list_tiers(self, terms: Terms, when: datetime) -> list[Rates]:
        model = self._target(terms.model or "")
        canonical, rules = parse_model(model).canonical, self.cache_rules(terms.model)
        if own := own_table().rates.get(canonical):
            return _overridden([], own, rules)
        provider = provider_name(terms.provider)
        frozen = rule_for(own_table().frozen, canonical)
        if frozen and frozen.provider in (provider, provider_name(model.partition("/")[0])):
            when = min(when, datetime.combine(frozen.at, time(), UTC))
        tiers = catalog.listed_tiers(model, provider, when, rules.long_write_ratio)
        fix = rule_for(own_table().corrections, canonical)
        if tiers and fix and when.date() < fix.before:
            if fix.cache_read is not None:
                tiers = [replace(tier, cache_read=fix.cache_read) for tier in tiers]
            if fix.audio:
                tiers = [replace(tiers[0], audio_input=fix.audio[0], audio_output=fix.audio[1])]
            if fix.long_context_tokens:
                long = replace(tiers[0].times(2, 1.5), above_tokens=fix.long_context_tokens)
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
        if terms.speed == "fast" or name.is_fast:
            fast = rule_for(own_table().fast, name.canonical)
            if fast is None:
                return None
            ratio *= fast.ratio
        if is_gov:
            return ratio * _GOV_RATIO
        is_cloud_region = name.is_regional or terms.region == "regional"
        if (is_cloud_region and name.version >= (4, 5)) or (
            terms.region and name.version >= (4, 6)
        ):
            ratio *= _REGIONAL_RATIO
        return ratio

    def _tier_ratio(self, model: str, provider: str | None, tier: str) -> float | None:
        listed = catalog.service_tier_ratio(self._target(model), provider_name(provider), tier)
        rules = [rule for rule in own_table().service_tiers if tier in rule.names]
        own = rule_for(rules, self.name(model).canonical)
        return listed or (own.ratio if own else None)


def _overridden(tiers: list[Rates], stated: StatedRates, rules: CacheRules) -> list[Rates]:
    """Rates that are not stated keep their ratio to the input rate, and tiers to the first."""
    if not tiers:
        if stated.input is None or stated.output is None:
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
        if follows_input and stated.input is not None and base.input:
            return listed * stated.input / base.input
        return listed

    return [
        Rates(
            scaled(tier, "input", stated.input),
            scaled(tier, "cache_read", stated.cache_read),
            scaled(tier, "cache_write", stated.cache_write),
            scaled(tier, "long_write", stated.cache_write_1h),
            scaled(tier, "output", stated.output, follows_input=False),
            scaled(tier, "web_search", stated.web_search, follows_input=False),
            tier.above_tokens,
            *(
                getattr(tier, name) and scaled(tier, name, None, follows_input="output" not in name)
                for name in ("audio_input", "audio_read", "audio_output", "image_output")
            ),
        )
        for tier in tiers
    ]
