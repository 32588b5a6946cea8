"""Cost that a client's own sums show, and no logged call explains."""

from msgspec import Struct

from cachelens.conversation.cost import costs_usd
from cachelens.core.database import sql
from cachelens.pricing.book import Terms
from cachelens.results.calls import Calls

_COUNTS = (
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
)


class Unlogged(Struct):
    sessions: int = 0
    tokens: int = 0
    cost_usd: float = 0  # an estimate: writes are priced on the short tier


class _Logged(Struct):
    session_id: str
    model_name: str | None
    last_at: float | None
    counts: list[int]


class _Stated(Struct):
    session_id: str
    model: str
    labels: dict[str, str]


def unlogged(calls: Calls) -> Unlogged:
    book, result = calls.book, Unlogged()
    stated: dict[tuple[str, str], list[int]] = {}
    for total in calls.db.rows(_Stated, "FROM results.session_totals"):
        key = total.session_id, book.shown_model(total.model)
        counts = [int(total.labels[name]) for name in _COUNTS]
        stated[key] = max(stated.get(key, counts), counts, key=sum)  # each exit restates the sums
    if not stated:
        return result
    rows = calls.rows(_Logged, sql("sections/unlogged/logged_sums"))
    logged = {(row.session_id, row.model_name): row.counts for row in rows}
    last_times = {row.session_id: row.last_at for row in rows}
    sessions = set()
    for (session_id, model), counts in sorted(stated.items()):
        known = logged.get((session_id, model), [0] * len(counts))
        excess = [max(0, total - part) for total, part in zip(counts, known, strict=True)]
        if session_id in last_times and any(excess):
            sessions.add(session_id)
            result.tokens += sum(excess)
            for tier in book.tiers(Terms(model, priced_at=last_times[session_id]))[:1]:
                uncached, read, written, output = excess
                result.cost_usd += sum(costs_usd(tier, uncached, read, written, 0, output))
    result.sessions = len(sessions)
    return result
