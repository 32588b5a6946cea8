"""Splits a change in cost into dollars by driver.

A workload's cost is a sum of products, such as calls × output per call × price of output. Each
factor gets its part by the logarithmic mean Divisia index (LMDI): (new − old) × ln(the factor's own
ratio) ÷ ln(new ÷ old). The parts sum exactly, and depend on no order.

Shapley values would do that too. But under LMDI a product that starts at zero goes wholly to its
zero factor, so a new cause gets just what it cost, and a new workload counts as volume, plus its
misses. Models are pooled within a workload, so one that appears or vanishes shows as a price.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import fsum, log, prod
from typing import NamedTuple

from msgspec import Struct

from cachelens.sections.comparison.factors import (
    CALLS,
    PROMPT,
    Factor,
    Sums,
    Workload,
    cost_usd,
    products,
)

GENERAL_DRIVERS = ("volume", "context_size", "model_price", "output")
MIX = "workload_mix"


class Driver(Struct):
    """Its measure moved in the direction of its dollars, on all calls or in the one workload."""

    driver: str
    usd: float
    measure: str | None = None
    before: float = 0
    after: float = 0
    source: str | None = None
    team: str | None = None
    rebilled_usd: list[float] | None = None  # by a cause on those calls, before and after


class _Sides(NamedTuple):
    old: Sequence[Sums]
    new: Sequence[Sums]
    scale: float

    def values(self, factor: Factor) -> tuple[float, float]:
        return factor.value(self.old, self.scale), factor.value(self.new)

    def costs_usd(self) -> tuple[float, float]:
        return cost_usd(self.old) * self.scale, cost_usd(self.new)


Effects = dict[Factor, dict[Workload, float]]


def drivers(baseline: Sequence[Sums], period: Sequence[Sums], scale: float = 1) -> list[Driver]:
    """Largest first. `scale` stretches the baseline to the period's length."""
    whole, parts = _Sides(baseline, period, scale), _by_workload(baseline, period, scale)
    effects: dict[str, Effects] = defaultdict(lambda: defaultdict(lambda: defaultdict(float)))
    for workload, sides in parts.items():
        for factor, usd in _effects(sides):
            effects[factor.driver][factor][workload] += usd
    usd_by_driver = dict.fromkeys(GENERAL_DRIVERS, 0.0) | {
        name: fsum(usd for each in own.values() for usd in each.values())
        for name, own in effects.items()
    }
    shift_usd = _shift_usd(usd_by_driver["volume"], whole) if len(parts) > 1 else 0
    usd_by_driver["volume"] -= shift_usd
    found = [
        _measured(name, usd, effects[name], whole, parts) if usd else Driver(name, 0)
        for name, usd in usd_by_driver.items()
        if usd or name in GENERAL_DRIVERS
    ]
    found += [_shift(shift_usd, whole, parts)] if shift_usd else []
    return sorted(found, key=lambda each: (-abs(each.usd), each.driver))


def _by_workload(old: Sequence[Sums], new: Sequence[Sums], scale: float) -> dict[Workload, _Sides]:
    rows: dict[Workload, tuple[list[Sums], list[Sums]]] = defaultdict(lambda: ([], []))
    for side, own in enumerate((old, new)):
        for row in own:
            rows[row.source, row.team][side].append(row)
    return {workload: _Sides(*both, scale) for workload, both in rows.items()}


def _effects(sides: _Sides) -> Iterator[tuple[Factor, float]]:
    causes = sorted({row.cause for row in (*sides.old, *sides.new) if row.cause})
    for factors in products(causes):
        before, after = zip(*map(sides.values, factors), strict=True)
        old, new = prod(before), prod(after)
        if old <= 0 or new <= 0:
            # The method's limit: a product that starts or ends at zero belongs to its zero factor.
            zero = before if old <= 0 else after
            yield next(f for f, value in zip(factors, zero, strict=True) if value <= 0), new - old
        else:
            for factor, one, other in zip(factors, before, after, strict=True):
                yield factor, _log_mean(old, new) * log(other / one)


def _log_mean(old: float, new: float) -> float:
    log_ratio = log(new / old)
    return (new - old) / log_ratio if abs(log_ratio) > 1e-9 else (new + old) / 2


def _shift_usd(volume_usd: float, whole: _Sides) -> float:
    """Returns the part of the workloads' volume that the number of all calls does not explain."""
    (old_calls, new_calls), costs_usd = whole.values(CALLS), whole.costs_usd()
    if min(old_calls, new_calls) == 0 or min(costs_usd) <= 0:
        return 0
    even_usd = _log_mean(*costs_usd) * log(new_calls / old_calls)
    # A flood of cheap calls would otherwise show as a huge volume, and a shift that cancels it.
    _, explained_usd, _ = sorted((0, even_usd, volume_usd))
    return volume_usd - explained_usd


def _shift(usd: float, whole: _Sides, parts: dict[Workload, _Sides]) -> Driver:
    """Its measure is the share of the calls that the most telling workload had."""
    all_old, all_new = whole.values(CALLS)

    def shares(workload: Workload) -> tuple[float, float]:
        old, new = parts[workload].values(CALLS)
        return old / all_old, new / all_new

    def moved_usd(workload: Workload) -> float:
        sides, (before, after) = parts[workload], shares(workload)
        return usd * (after - before) * sum(sides.costs_usd()) / sum(sides.values(CALLS))

    workload = max(parts, key=moved_usd)
    return Driver(MIX, usd, "share_of_calls", *shares(workload), *workload)


def _measured(
    name: str, usd: float, effects: Effects, whole: _Sides, parts: dict[Workload, _Sides]
) -> Driver:
    """Takes the widest measure that moved as the dollars did.

    An average can fall while what it stands for costs more: new text is dearer than repeated text,
    and one workload's tokens are dearer than another's. The strongest single effect never does.
    """
    factor = max(effects, key=lambda each: usd * fsum(effects[each].values()))
    workload = max(effects[factor], key=lambda each: usd * effects[factor][each])
    for each in [PROMPT, factor] if name == PROMPT.driver else [factor]:
        before, after = whole.values(each)
        if (after - before) * usd > 0:
            return Driver(name, usd, each.measure, before, after, None, None, _paid(name, whole))
    sides = parts[workload]
    return Driver(name, usd, factor.measure, *sides.values(factor), *workload, _paid(name, sides))


def _paid(cause: str, sides: _Sides) -> list[float] | None:
    old, new = (
        [row.rebilled_usd for row in rows if row.cause == cause] for rows in (sides.old, sides.new)
    )
    return [fsum(old) * sides.scale, fsum(new)] if old or new else None
