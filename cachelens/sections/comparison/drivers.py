"""Splits a change in cost into dollars by driver. The method is in docs/costs.md.

A workload's cost is a sum of products, such as calls × output per call × price of output. Each
factor gets its part by the logarithmic mean Divisia index (LMDI), which needs no order.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum, log, prod

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.units import share
from cachelens.results.calls import Calls

GENERAL_DRIVERS = ("volume", "context_size", "model_price", "output")

# A driver's factor in one product. None where it is undefined, as the price of no tokens is.
Factors = dict[str, float | None]


class Driver(Struct):
    driver: str
    usd: float


class Sums(Struct):
    """Of the calls of one workload that share a cause, or have none."""

    workload: str
    cause: str | None
    calls: int
    reused_tokens: int  # read, or re-billed
    fresh_tokens: int
    output_tokens: int
    reused_usd: float  # had all of them been read
    at_stake_usd: float  # the reused tokens at the plain input rate
    fresh_usd: float
    output_usd: float
    search_usd: float
    rebilled_usd: float


def sums(calls: Calls) -> list[Sums]:
    return calls.rows(Sums, sql("sections/comparison/workloads"))


def drivers(baseline: Sequence[Sums], period: Sequence[Sums], scale: float = 1) -> list[Driver]:
    """Largest first. `scale` stretches the baseline to the period's length."""
    effects: dict[str, list[float]] = defaultdict(list, {name: [] for name in GENERAL_DRIVERS})
    sides: dict[str, tuple[list[Sums], list[Sums]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((baseline, period)):
        for row in rows:
            sides[row.workload][side].append(row)
    for old, new in sides.values():
        causes = sorted({row.cause for row in (*old, *new) if row.cause})
        for before, after in zip(
            _products(old, causes, scale), _products(new, causes), strict=True
        ):
            for name, effect in _log_mean_effects(before, after).items():
                effects[name].append(effect)
    found = [Driver(name, fsum(parts)) for name, parts in effects.items()]
    found = [each for each in found if each.usd or each.driver in GENERAL_DRIVERS]
    return sorted(found, key=lambda each: (-abs(each.usd), each.driver))


def _products(rows: Sequence[Sums], causes: Sequence[str], scale: float = 1) -> list[Factors]:
    def total(name: str) -> float:
        return fsum(getattr(row, name) for row in rows)

    # A request's further passes may be priced where the request itself is not.
    calls = total("calls") or len(rows)

    def product(driver: str, tokens: str, usd: str) -> Factors:
        return {
            "volume": calls * scale,
            driver: share(total(tokens), calls),
            "model_price": share(total(usd), total(tokens)),
        }

    at_stake = product("context_size", "reused_tokens", "at_stake_usd")
    rebilled = {row.cause: row.rebilled_usd for row in rows}
    tokenless_usd = 0 if total("fresh_tokens") else total("fresh_usd")
    return [
        product("context_size", "reused_tokens", "reused_usd"),
        product("context_size", "fresh_tokens", "fresh_usd"),
        product("output", "output_tokens", "output_usd"),
        {"volume": calls * scale, "model_price": share(tokenless_usd, calls)},
        {"volume": calls * scale, "web_search": share(total("search_usd"), calls)},
        *(
            {cause: share(rebilled.get(cause, 0), total("at_stake_usd"))} | at_stake
            for cause in causes
        ),
    ]


def _log_mean_effects(before: Factors, after: Factors) -> dict[str, float]:
    old, new = (prod(value or 0 for value in side.values()) for side in (before, after))
    if old <= 0 or new <= 0:
        # The method's limit: a product that starts or ends at zero belongs to its zero factor.
        zero = before if old <= 0 else after
        return {next(name for name, value in zero.items() if (value or 0) <= 0): new - old}
    log_ratio = log(new / old)
    weight = (new - old) / log_ratio if abs(log_ratio) > 1e-9 else (new + old) / 2
    return {name: weight * log((after[name] or 0) / (before[name] or 0)) for name in before}
