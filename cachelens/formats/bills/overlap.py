"""Counts a charge once, however many exports cover its day."""

from collections import defaultdict
from collections.abc import Callable
from math import fsum, isclose

from cachelens.formats.bills.items import DAY_SECONDS, Bill, Item

Trait = Callable[[Item], object]


def drop_overlap(bill: Bill) -> None:
    # The same row in two exports; a day that is split in two ways; a day, and its hours.
    _keep_largest(
        bill, lambda i: (_span(i), i.origin.columns, i.origin.values), lambda i: i.origin.export
    )
    _keep_largest(bill, _span, lambda i: i.origin.columns)
    _keep_largest(
        bill, lambda i: i.start_seconds // DAY_SECONDS, lambda i: i.end_seconds - i.start_seconds
    )


def _span(item: Item) -> tuple[float, float]:
    return item.start_seconds, item.end_seconds


def _keep_largest(bill: Bill, charge: Trait, version: Trait) -> None:
    """An export that was made before its last day was over has less."""
    charges: dict[object, dict[object, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in bill.items:
        charges[charge(item)][version(item)].append(item)
    bill.items = []
    for versions in charges.values():
        *others, largest = sorted(versions.values(), key=_size)
        bill.items += largest
        if others and not isclose(_size(others[0]), _size(largest), rel_tol=1e-3):
            bill.disputed_starts.add(largest[0].start_seconds)


def _size(items: list[Item]) -> float:
    return fsum(sum(item.usage.counts) if item.usage else abs(item.cost_usd or 0) for item in items)
