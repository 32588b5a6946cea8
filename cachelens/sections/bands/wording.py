"""Sentences about the bill by the size of the prompt."""

from cachelens.core.units import count, percent, share
from cachelens.sections.bands import Band
from cachelens.sections.spend import Totals

_LARGE_TOKENS = 100_000
_NOTABLE_SHARE = 0.2


def band_name(band: Band) -> str:
    if band.up_to_tokens is None:
        return "Larger, or logged as a sum"
    start = f"{count(band.above_tokens)} to" if band.above_tokens else "Up to"
    return f"{start} {count(band.up_to_tokens)}"


def large_calls(bands: list[Band], totals: Totals) -> str:
    """About the highest edge with much of the bill above it. Empty if there is none."""
    above: list[Band] = []
    for band in reversed(bands):
        if (band.above_tokens or 0) >= _LARGE_TOKENS:
            above.append(band)
            cost_share = totals.share_of_cost(sum(each.cost_usd or 0 for each in above)) or 0
            if cost_share >= _NOTABLE_SHARE:
                call_share = share(sum(each.requests for each in above), totals.requests)
                return (
                    f"Calls above {count(band.above_tokens)} tokens are {percent(call_share)} of "
                    f"the calls and {percent(cost_share)} of the bill."
                )
    return ""
