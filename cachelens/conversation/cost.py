"""What tokens cost. The reports, the replay and the status line all use these rules."""

from collections.abc import Sequence

from cachelens.pricing.rates import Rates


def tier_for(tiers: Sequence[Rates], prompt_tokens: int) -> Rates:
    """The size of its prompt sets the rates of a whole call. `tiers` are in order of size."""
    return [tier for tier in tiers if prompt_tokens > tier.above_tokens][-1]


def costs_usd(
    rates: Rates,
    uncached: float = 0,
    read: float = 0,
    written: float = 0,
    long_written: float = 0,
    output: float = 0,
) -> tuple[float, float, float, float]:
    """The cost of uncached input, cache reads, cache writes and output, from their tokens.

    `long_written` is the part of `written` that is kept for the longer, dearer lifetime.
    """
    return (
        uncached * rates.input / 1e6,
        read * rates.cache_read / 1e6,
        ((written - long_written) * rates.cache_write + long_written * rates.long_write) / 1e6,
        output * rates.output / 1e6,
    )
