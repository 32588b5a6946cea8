"""Names for the parts of a bill, and its unit."""

from cachelens.core.units import count, plural, usd
from cachelens.sections.spend import Totals

EQUIVALENTS_NOTE = (
    "No price is known, so costs are in input-token equivalents (eq.): an uncached token counts 1, "
    "a cache write 1.25 and a cache read 0.1."
)
TOKEN_CLASSES = {
    "cache_read": ("Cache reads", "Earlier text, sent again at the low price"),
    "cache_write": ("Cache writes", "Text stored for reuse, at a premium"),
    "input": ("Uncached input", "Text at the standard price"),
    "output": ("Output", "What the model wrote"),
    "web_search": ("Searches and fees", "Charged per use, and not per token"),
    "logged_only": ("Logged cost", "Calls that only their log could price"),
}


def price_name(own_file: str | None, has_charges: bool) -> str | None:
    """None where a biller's own charges are among the dollars."""
    if has_charges:
        return None
    return "your price" if own_file else "list price"


def price_note(own_file: str | None, has_charges: bool) -> str:
    if own_file:
        return f"Dollars are at your own prices, as set in {own_file}."
    if has_charges:
        return "Dollars are what the biller charged, where it states that, and else list prices."
    return "Dollars are list-price equivalents: what these tokens cost on the API."


def calls_and_sums(totals: Totals, left_out: int = 0) -> str:
    """A sum, such as a batch's, stands for calls whose number is not known."""
    calls = totals.requests - totals.sums - left_out
    if not totals.sums:
        return plural(calls, "call")
    sums = f"{plural(totals.sums, 'sum')} of calls"
    return f"{plural(calls, 'call')} and {sums}" if calls > 0 else sums


def calls_in_sessions(requests: int, sessions: int, independent_requests: int) -> str:
    in_sessions = (
        f"{plural(requests - independent_requests, 'call')} in {plural(sessions, 'session')}"
    )
    alone = plural(independent_requests, "independent call")
    if not independent_requests:
        return in_sessions
    return f"{in_sessions} and {alone}" if sessions else alone


def cost(totals: Totals, amount_usd: float | None, equivalents: float | None = None) -> str:
    """Dollars, or input-token equivalents in a report that has no price at all."""
    if totals.is_priced or equivalents is None:
        return usd(amount_usd)
    return f"{count(equivalents)} eq."
