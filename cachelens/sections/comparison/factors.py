"""A workload's cost as a sum of products, each of factors that can be measured."""

from collections.abc import Sequence
from math import fsum
from typing import NamedTuple

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.units import share
from cachelens.results.calls import Calls

Workload = tuple[str, str | None]  # a source and a team


class Sums(Struct):
    """Of the calls of one workload that share a cause, or have none."""

    source: str
    team: str | None
    cause: str | None
    calls: int
    reused_tokens: int  # read, or re-billed
    rebilled_tokens: int
    fresh_tokens: int
    output_tokens: int
    reused_usd: float  # had all of them been read
    rebilled_usd: float
    fresh_usd: float
    output_usd: float
    search_usd: float

    @property
    def prompt_tokens(self) -> int:
        return self.reused_tokens + self.fresh_tokens


def sums(calls: Calls) -> list[Sums]:
    return calls.rows(Sums, sql("sections/comparison/workloads"))


def cost_usd(rows: Sequence[Sums]) -> float:
    return fsum(
        each.reused_usd + each.rebilled_usd + each.fresh_usd + each.output_usd + each.search_usd
        for each in rows
    )


# Each measure but the number of calls is a ratio of two sums.
_RATIOS = {
    "prompt_tokens_per_call": ("prompt_tokens", "calls"),
    "repeated_tokens_per_call": ("reused_tokens", "calls"),
    "new_tokens_per_call": ("fresh_tokens", "calls"),
    "output_tokens_per_call": ("output_tokens", "calls"),
    "usd_per_read_token": ("reused_usd", "reused_tokens"),
    "usd_per_new_token": ("fresh_usd", "fresh_tokens"),
    "usd_per_output_token": ("output_usd", "output_tokens"),
    "usd_per_rebilled_token": ("rebilled_usd", "rebilled_tokens"),
    "input_usd_per_call": ("fresh_usd", "calls"),
    "search_usd_per_call": ("search_usd", "calls"),
    "rebilled_share": ("rebilled_tokens", "reused_tokens"),
}


class Factor(NamedTuple):
    driver: str
    measure: str
    cause: str | None = None  # only its re-billed tokens and dollars count

    def value(self, rows: Sequence[Sums], scale: float = 1) -> float:
        """It is 0 where it is undefined, as the price of no tokens is."""

        def total(name: str) -> float:
            if name == "calls":  # a request's further passes may be priced where it is not
                return sum(row.calls for row in rows) or len(rows)
            is_own = name.startswith("rebilled")
            return fsum(getattr(r, name) for r in rows if not is_own or r.cause == self.cause)

        if self == CALLS:
            return total("calls") * scale
        if self.measure == "input_usd_per_call" and total("fresh_tokens"):
            return 0  # it stands in for a price, where a log has a cost and no tokens
        part, whole = _RATIOS[self.measure]
        return share(total(part), total(whole)) or 0


CALLS = Factor("volume", "calls")
PROMPT = Factor("context_size", "prompt_tokens_per_call")  # the sum of the next two
_REPEATED = Factor("context_size", "repeated_tokens_per_call")
_NEW = Factor("context_size", "new_tokens_per_call")


def products(causes: Sequence[str]) -> list[tuple[Factor, ...]]:
    def price(measure: str, cause: str | None = None) -> Factor:
        return Factor("model_price", measure, cause)

    return [
        (CALLS, _REPEATED, price("usd_per_read_token")),
        (CALLS, _NEW, price("usd_per_new_token")),
        (CALLS, Factor("output", "output_tokens_per_call"), price("usd_per_output_token")),
        (CALLS, price("input_usd_per_call")),
        (CALLS, Factor("web_search", "search_usd_per_call")),
        *(
            (Factor(e, "rebilled_share", e), CALLS, _REPEATED, price("usd_per_rebilled_token", e))
            for e in causes
        ),
    ]
