"""The costliest sessions."""

from datetime import datetime

from msgspec import Struct, field

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class SessionTotal(Struct):
    session_id: str
    project: str | None
    user: str | None
    started_at: datetime | None
    requests: int
    misses: int
    judged_requests: int
    cost_usd: float | None
    waste_usd: float | None
    input_equivalents: float
    waste_equivalents: float
    largest_prompt_tokens: int | None
    title: str | None = None
    pull_requests: list[str] = field(default_factory=list)


def costliest_sessions(calls: Calls, limit: int = 5) -> list[SessionTotal]:
    return calls.rows(SessionTotal, sql("sections/sessions/sessions"), limit=limit)
