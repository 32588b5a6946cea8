"""Puts the causes that fit a pair in order. A miss gets the first; the others are its rivals."""

from cachelens.conversation.diagnosis.causes import CAUSES, Rank
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.pricing.rules import own_table

_RULES = {
    rank: [cause.rules[rank] for cause in CAUSES.values() if rank in cause.rules] for rank in Rank
}
_FALLBACKS = _RULES.pop(Rank.FALLBACK) + _RULES.pop(Rank.LEFTOVER)
_RANKED_RULES = [(rank, rule) for rank, rules in _RULES.items() for rule in rules]
_MAX_TAIL_TOKENS = 8  # past the last breakpoint of an agent's request
_STRENGTH = {"proven": 0, "reported": 1, "likely": 2, "unknown": 3}


def diagnose(pair: Pair, min_tokens: int) -> list[Found]:
    """The fitting causes, best first. Empty if the shortfall is no miss."""
    fitting: dict[Rank, list[Found]] = {}
    for rank, rule in _RANKED_RULES:
        if found := rule(pair):
            if rank not in fitting:
                fitting[rank] = found
            elif rank is not Rank.NOT_CACHED:
                fitting[rank] += found
    if _had_nothing_to_gain(pair, fitting, min_tokens):
        return []
    ranked: list[Found] = []
    for rank, found in fitting.items():
        if len(found) > 1 and rank is Rank.PREFIX:
            found.sort(key=lambda change: _STRENGTH[change.confidence])
        ranked += found
    return ranked or next(found for rule in _FALLBACKS if (found := rule(pair)))


def _had_nothing_to_gain(pair: Pair, fitting: dict[Rank, list[Found]], min_tokens: int) -> bool:
    if _was_write_counted_twice(pair):
        return True
    if pair.current.is_caching_off and (
        Rank.FRESH_START in fitting
        or any(change.confidence == "proven" for change in fitting.get(Rank.PREFIX, ()))
        or pair.shared_tokens < (pair.minimum_tokens or 0)
    ):
        return True
    return _only_uncached_tail_changed(pair, min_tokens) and Rank.FRESH_START not in fitting


def _was_write_counted_twice(pair: Pair) -> bool:
    """Copilot logs some writes as twice as much input. The next read then adds just half of it."""
    previous, current = pair.previous, pair.current
    if current.route not in own_table().managed_routes or previous.write_tokens:
        return False
    unread_tokens = previous.input_tokens - 2 * (current.read_tokens - previous.read_tokens)
    return 0 <= unread_tokens <= _MAX_TAIL_TOKENS


def _only_uncached_tail_changed(pair: Pair, min_tokens: int) -> bool:
    """All that was cached was read, and little of the rest stayed the same."""
    previous, read_tokens = pair.previous, pair.current.read_tokens
    if not (pair.is_explicit and pair.diff and pair.diff.changes):
        return False
    unread_tokens = pair.diff.kept_share * previous.prompt_tokens - read_tokens
    return 0 < previous.cached_tokens <= read_tokens and unread_tokens < min_tokens
