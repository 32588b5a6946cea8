"""Prices a usage export. Its context windows need not be a model's tiers of prompt size."""

import re
from datetime import date
from math import fsum

from cachelens.conversation.cost import costs_usd
from cachelens.core.database import sql
from cachelens.formats.bills.items import Item, Usage
from cachelens.pricing.book import Terms
from cachelens.pricing.rates import Rates
from cachelens.results.calls import Calls

# Such as `0-200k` and `≤ 200k`; `200k-1M` and `> 200k`.
_LONG_WINDOW = re.compile(r"(?:>\s*(\d+)k|([1-9]\d*)k\s*(?:-|–|\+|to))")
_SHORT_WINDOW = re.compile(r"(?:0\s*[-–]|≤|<=?)\s*(\d+)k")
_NO_BOUND_TOKENS = 1 << 40


class UsagePrices:
    """Where a window spans tiers, the logs say which tokens were on the dearer ones."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._unused: dict[tuple[str, int, int], dict[date, list[int]]] = {}
        self.guessed_models: set[str] = set()  # with tokens whose tier no log shows

    def tiers(self, item: Item, usage: Usage) -> list[Rates]:
        """Those that the row's window touches."""
        region = usage.region if usage.region == "us" else None
        terms = Terms(item.model, None, item.start_seconds, usage.speed, usage.service_tier, region)
        above, up_to = _window(usage)
        tiers = [tier for tier in self._calls.book.tiers(terms) if tier.above_tokens < up_to]
        return tiers[max(0, sum(tier.above_tokens <= above for tier in tiers) - 1) :]

    def tokens_usd(self, model: str, day: date, usage: Usage, tiers: list[Rates]) -> float:
        if len(tiers) == 1:
            return _cost_usd(tiers[0], *usage.counts)
        left, cost_usd, up_to = list(usage.counts), 0.0, _window(usage)[1]
        for tier in reversed(tiers):
            logged = self._logged(model, tier.above_tokens, up_to).setdefault(day, [0] * len(left))
            taken = list(map(min, left, logged))
            logged[:] = [whole - part for whole, part in zip(logged, taken, strict=True)]
            left = [whole - part for whole, part in zip(left, taken, strict=True)]
            cost_usd, up_to = cost_usd + _cost_usd(tier, *taken), tier.above_tokens
        if sum(left[:-1]) > tiers[1].above_tokens:  # enough for one long prompt
            self.guessed_models.add(model)
        return cost_usd + _cost_usd(tiers[0], *left)

    def _logged(self, model: str, above: int, up_to: int) -> dict[date, list[int]]:
        if (model, above, up_to) not in self._unused:
            query = sql("reports/reconciliation/long_prompts")
            rows = self._calls.tuples(query, model=model, above=above, up_to=up_to)
            self._unused[model, above, up_to] = dict(rows)
        return self._unused[model, above, up_to]


def _window(usage: Usage) -> tuple[int, int]:
    text = usage.context_window or ""
    if long := _LONG_WINDOW.match(text):
        return 1000 * int(long[1] or long[2]), _NO_BOUND_TOKENS
    short = _SHORT_WINDOW.match(text)
    return 0, 1000 * int(short[1]) if short else _NO_BOUND_TOKENS


def _cost_usd(rates: Rates, uncached: int, read: int, short: int, long: int, output: int) -> float:
    return fsum(costs_usd(rates, uncached, read, short + long, long, output))
