"""For each event of the hook: whether the next call writes the cache again, and at what price."""

from math import isclose
from typing import NamedTuple

from cachelens.conversation.cache import outlasts
from cachelens.core.lifetimes import TTL_SECONDS
from cachelens.core.names import public_name
from cachelens.core.units import duration, tokens, usd
from cachelens.live.costs import Context
from cachelens.live.fields import Fields
from cachelens.live.prices import price_of
from cachelens.live.transcript import Tail

_CLEAR = "/clear, which is free, if the next task does not need this conversation"


class Rewrite(NamedTuple):
    usd: float
    reason: str
    cheaper_ways: list[str]

    def message(self, is_too_late: bool = False) -> str:
        ways = "; or ".join(self.cheaper_ways)
        return f"cachelens: {self.reason} Cheaper{' next time' * is_too_late}: {ways}."


def on_prompt(given: Fields, tail: Tail, prices: str | None, now_seconds: float) -> Rewrite | None:
    """This event says nothing of the cache, so the transcript must.

    After a rewind, the transcript ends with the longer conversation until the next reply.
    """
    last = tail.last()
    if not (last and last.is_cached and last.started_at) or last.is_summarized:
        return None
    idle_seconds = now_seconds - last.started_at
    if not outlasts(idle_seconds, tail.ttl_seconds()):
        return None
    return _expired(given, tail, prices, last.tokens, idle_seconds)


def on_resume(given: Fields, tail: Tail, prices: str | None, now_seconds: float) -> Rewrite | None:
    if given.text("source") not in ("resume", "fork"):
        return None
    if given.is_("prompt_cache_likely_expired", False):
        return None
    if given.is_("prompt_cache_likely_expired", True) and (size := given.count("context_tokens")):
        return _expired(given, tail, prices, size, given.number("seconds_since_last_response"))
    return on_prompt(given, tail, prices, now_seconds)


def on_switch(given: Fields, tail: Tail, prices: str | None, now_seconds: float) -> Rewrite | None:
    """On a cold cache a switch loses nothing, and the prompt gets its own warning."""
    before, after = given.text("from_model"), given.text("to_model")
    size = given.count("context_tokens")
    is_same = (public_name(before) or before) == (public_name(after) or after)
    if is_same or not given.is_("prompt_cache_warm", True):
        return None
    ttl_seconds = TTL_SECONDS.get(given.text("cache_ttl")) or tail.ttl_seconds()
    old, new = (
        Context(size, price, ttl_seconds) if (price := price_of(model, prices)) else None
        for model in (before, after)
    )
    if (cold_usd := _cold_usd(given, new)) is None:
        return None
    staying = f"stay with {public_name(before) or 'the old model'}"
    ways = [f"{staying}, at {usd(old.warm_usd)} a call" if old else staying]
    if old and new and (both_usd := old.summary_usd(True) + new.compacted.cold_usd) < cold_usd:
        ways.append(f"/compact before you switch, about {usd(both_usd)} in all")
    # The client's dialog has room for one line, so the price comes early.
    return _worded("The new model", size, cold_usd, "", [*ways, _CLEAR])


def _expired(
    given: Fields, tail: Tail, prices: str | None, size: int, idle_seconds: float | None
) -> Rewrite | None:
    last = tail.last()
    model = given.text("model") or (last.model if last else "")
    price = price_of(model, prices, *((last.is_fast, last.region) if last else ()))
    context = price and _with_stated_ttl(given, Context(size, price, tail.ttl_seconds()))
    if (cold_usd := _cold_usd(given, context)) is None:
        return None
    ways = [_CLEAR]
    if context and (calls := context.calls_to_pay_for_compacting(is_warm=False)):
        compacting = f"/compact first, about {usd(context.compacting_usd(is_warm=False))} in all"
        ways.append(compacting + f", which pays in about {calls} calls" * (calls > 1))
    elif context and context.summary_usd(is_warm=True) + context.compacted.cold_usd < cold_usd:
        ways.append("/compact before a long pause")
    pause = f" during a pause of {duration(idle_seconds // 60 * 60)}" if idle_seconds else ""
    prompt = "Sending this prompt" if given.text("prompt") else "The next prompt"
    instead = f" instead of {usd(context.warm_usd)}" if context else ""
    return _worded(f"The cache expired{pause}. {prompt}", size, cold_usd, instead, ways)


def _with_stated_ttl(given: Fields, context: Context) -> Context:
    """A new process may have another lifetime than its transcript. Its estimate shows which."""
    stated_usd = given.number("estimated_cache_write_usd") or 0
    choices = (context._replace(ttl_seconds=each) for each in TTL_SECONDS.values())
    return next((c for c in choices if isclose(c.cold_usd, stated_usd, rel_tol=0.01)), context)


def _cold_usd(given: Fields, context: Context | None) -> float | None:
    """The client knows its lifetime and its organization's prices, unless it had to guess."""
    stated_usd = given.number("estimated_cache_write_usd")
    is_guess = given.text("pricing") == "default"
    if stated_usd and not is_guess and not (context and context.price.is_users_own):
        return stated_usd
    return context.cold_usd if context else None


def _worded(opening: str, size: int, cold_usd: float, instead: str, ways: list[str]) -> Rewrite:
    reason = f"{opening} writes {tokens(size)} tokens again, for about {usd(cold_usd)}{instead}."
    return Rewrite(cold_usd, reason, ways)
