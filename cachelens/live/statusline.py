"""`cachelens statusline`. Of its input and the transcript, only numbers and codes are printed."""

import re
import sys
import time
from typing import NamedTuple

from cachelens.conversation.cache import Floor
from cachelens.core.lifetimes import TTL_SECONDS
from cachelens.core.places import configured_min_tokens, ledger_path
from cachelens.core.units import duration, plural, printable, tokens, usd
from cachelens.live import limits
from cachelens.live.costs import Context
from cachelens.live.fields import Fields, prompt_tokens, standard_input
from cachelens.live.prices import Price, price_of
from cachelens.live.transcript import Tail, is_other_model

_MAX_FAILURE_CHARS = 120
# The other codes say it themselves.
_CAUSES = {
    "ttl_expired_5m": "idle over 5 min",
    "ttl_expired_1h": "idle over 1 h",
    "unknown": "unexplained",
}


class Cache(NamedTuple):
    tokens: int
    cold_tokens: int
    is_on: bool
    ttl_seconds: int
    seconds_left: float | None  # 0 if it is cold
    is_summarized: bool


def main(db: str | None = None, prices: str | None = None) -> None:
    """Never fails: the client would show a blank line, with no reason."""
    try:
        line = status_line(standard_input(), db, prices, time.time())
    except Exception as error:
        line = failure(error)
    sys.stdout.buffer.write(f"{line}\n".encode())


def failure(error: object) -> str:
    return printable(f"cachelens: {error}")[:_MAX_FAILURE_CHARS]


def status_line(given: Fields, db: str | None, prices: str | None, now_seconds: float) -> str:
    tail = Tail(given.text("transcript_path"))
    cache, last = _cache(given, tail, now_seconds), tail.last()
    windows = limits.windows_in(given["rate_limits"], now_seconds)
    if windows and (session_id := given.text("session_id")) and (ledger := ledger_path(db)):
        limits.keep(windows, session_id, ledger, now_seconds)
    if cache.is_summarized or not cache.tokens:
        parts = ["just compacted" if cache.is_summarized else "no call yet"]
    else:
        model = given["model"].text("id") or (last.model if last else "")
        is_fast = given.is_("fast_mode", True) or (
            not given.is_("fast_mode", False) and bool(last and last.is_fast)
        )
        price = price_of(model, prices, is_fast, last.region if last else None)
        parts = _priced(cache, price, bool(windows)) if price else _unpriced(cache)
    if windows:
        parts.append(", ".join(map(_window, windows)))
    if cause := _last_miss(given["prompt_cache"], tail):
        parts.append(f"last miss: {cause}")
    return " · ".join(parts)


def _cache(given: Fields, tail: Tail, now_seconds: float) -> Cache:
    """Takes the client's word on its cache. Older clients give none, so the transcript must."""
    stated, window, last = given["prompt_cache"], given["context_window"], tail.last()
    ttl_seconds = TTL_SECONDS.get(stated.text("ttl")) or tail.ttl_seconds()
    usage = window["current_usage"]
    size, cold_tokens = prompt_tokens(usage), stated.count("recache_tokens_if_cold")
    if stated:  # before that existed, `total_input_tokens` was the sum of the whole session
        size = size or window.count("total_input_tokens") or cold_tokens
        is_on = not stated.is_("caching_observed", False)
        is_summarized = is_on and stated.is_("recache_tokens_if_cold", None)
        expires_at = now_seconds if stated.is_("warm", False) else stated.number("expires_at")
    else:
        size = last.tokens if last else size
        is_on = last.is_cached if last else size > usage.count("input_tokens")
        is_summarized = bool(last and last.is_summarized)
        expires_at = last.started_at + ttl_seconds if last and last.started_at else None
    size = size or (last.tokens if last else 0)
    # After a switch the client goes on counting down the old model's cache. A transcript that
    # ends with another size is a reply behind.
    if last and last.tokens == size and is_other_model(last.model, given["model"].text("id")):
        expires_at = now_seconds
    left = None if expires_at is None else min(max(0, expires_at - now_seconds), ttl_seconds)
    return Cache(size, cold_tokens or size, is_on, ttl_seconds, left, is_summarized)


def _priced(cache: Cache, price: Price, is_subscribed: bool) -> list[str]:
    context = Context(cache.tokens, price, cache.ttl_seconds)
    label = " (your price)" if price.is_users_own else " (list price)"
    size = f"/call at {tokens(cache.tokens)}" + label * is_subscribed
    if not cache.is_on:
        return [usd(context.uncached_usd) + size, "not cached"]
    cold = usd(context._replace(tokens=cache.cold_tokens).cold_usd)
    parts = [usd(context.warm_usd) + size, _warmth(cache.seconds_left, cold)]
    if calls := context.calls_to_pay_for_compacting(is_warm=cache.seconds_left != 0):
        parts.append("/compact pays " + (f"in ~{plural(calls, 'call')}" if calls > 1 else "now"))
    return parts


def _unpriced(cache: Cache) -> list[str]:
    """Such a model's cache may live for any time, so that is left out too."""
    return [f"{tokens(cache.tokens)} tokens/call, unpriced"]


def _warmth(seconds_left: float | None, cold: str) -> str:
    if seconds_left is None:
        return f"{cold} if cold"
    if not seconds_left:
        return f"cold: next prompt {cold}"
    left = f"{seconds_left // 60:.0f} min" if seconds_left >= 60 else duration(seconds_left)
    return f"warm {left}, then {cold}"


def _window(window: limits.Window) -> str:
    return f"{duration(60 * window.window_minutes).replace(' ', '')} {window.used_percent:.0f}%"


def _last_miss(stated: Fields, tail: Tail) -> str | None:
    codes = stated["last_miss_cause"].items("causes")
    if not codes and stated.number("misses") != 0:
        codes = [
            tail.last_miss(Floor(configured_min_tokens()))
            or ("unknown" if stated.count("misses") else None)
        ]
    names = (
        code for code in codes if isinstance(code, str) and re.fullmatch(r"[a-z\d_]{1,30}", code)
    )
    return next((_CAUSES.get(name, name.replace("_", " ")) for name in names), None)
