"""The costliest sessions, and their calls as bars."""

from datetime import datetime

from msgspec import Struct, field

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class SessionTotal(Struct):
    session_id: str
    project: str | None
    started_at: datetime | None
    requests: int
    misses: int
    cost_usd: float | None
    waste_usd: float | None
    input_equivalents: float
    waste_equivalents: float
    largest_prompt_tokens: int | None
    title: str | None = None
    pull_requests: list[str] = field(default_factory=list)


class Bar(Struct):
    session_id: str
    first_call: int
    calls_per_bar: int
    read_tokens: int
    write_tokens: int
    input_tokens: int
    cause: str | None


def costliest_sessions(calls: Calls, limit: int = 5) -> list[SessionTotal]:
    return calls.rows(SessionTotal, sql("sections/sessions/sessions"), limit=limit)


def session_bars(calls: Calls, session_ids: list[str], max_bars: int = 160) -> dict[str, list[Bar]]:
    bars: dict[str, list[Bar]] = {session_id: [] for session_id in session_ids}
    query = sql("sections/sessions/session_bars")
    for bar in calls.rows(Bar, query, session_ids=session_ids, max_bars=max_bars):
        bars[bar.session_id].append(bar)
    return bars
