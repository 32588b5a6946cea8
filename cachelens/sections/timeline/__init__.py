"""A session's calls as bars."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class Bar(Struct):
    session_id: str
    first_call: int
    calls_per_bar: int
    read_tokens: int
    write_tokens: int
    input_tokens: int
    cause: str | None


def session_bars(calls: Calls, session_ids: list[str], max_bars: int = 160) -> dict[str, list[Bar]]:
    bars: dict[str, list[Bar]] = {session_id: [] for session_id in session_ids}
    query = sql("sections/timeline/bars")
    for bar in calls.rows(Bar, query, session_ids=session_ids, max_bars=max_bars):
        bars[bar.session_id].append(bar)
    return bars
