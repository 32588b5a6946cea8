"""Sentences about one session."""

from cachelens.core.units import count, plural, usd
from cachelens.sections.spend import Totals


def session_summary(totals: Totals) -> str:
    prompt_tokens = totals.input_tokens + totals.cache_read_tokens + totals.cache_write_tokens
    rebilled = usd(totals.rebilled_usd)
    return (
        f"Input: {count(prompt_tokens)} tokens, {count(totals.cache_read_tokens)} cached and "
        f"{count(prompt_tokens - totals.cache_read_tokens)} uncached "
        f"({count(totals.cache_write_tokens)} of those written to the cache). "
        f"Output: {count(totals.output_tokens)}. "
        f"Re-billed: {count(totals.rebilled_tokens)} tokens, {rebilled}, "
        f"in {plural(totals.misses, 'miss')}."
    )
