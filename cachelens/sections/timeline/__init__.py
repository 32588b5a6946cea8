"""A session's calls as bars, with its events and its running cost."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from math import floor, log10

from msgspec import Struct

from cachelens.core.database import listed, sql
from cachelens.core.units import count, usd
from cachelens.results.calls import Calls

EVENTS = ("Miss", "Expected miss", "Compaction", "Pause", "Subagent")
_ROUND_TOPS = (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)  # half of each is round too
_MAX_BARS_WITH_GAPS = 60
_MIN_CALLS_FOR_MIDDLE_LABEL = 20


class Bar(Struct, gc=False):
    session_id: str
    first_call: int
    last_call: int
    started_at: float | None
    read_tokens: int
    write_tokens: int
    input_tokens: int
    cost_usd: float | None
    input_equivalents: float
    miss_key: int | None
    pause_seconds: float | None
    has_miss: bool
    has_expected_miss: bool
    has_compaction: bool
    has_subagent: bool

    @property
    def events(self) -> tuple[bool, ...]:
        """Whether it has each of `EVENTS`."""
        has_pause = self.pause_seconds is not None
        return (
            self.has_miss,
            self.has_expected_miss,
            self.has_compaction,
            has_pause,
            self.has_subagent,
        )


class Axis(Struct):
    top: float
    labels: list[str]  # of its start, middle and end


class Timeline(Struct):
    bars: list[Bar]
    running_cost: list[float]  # after each bar: dollars, or equivalents if nothing has a price
    calls_per_bar: int
    bar_width: float  # as a share of its place
    calls: Axis
    tokens: Axis
    cost: Axis


def timelines(
    calls: Calls, session_ids: Sequence[str], is_priced: bool, max_bars: int = 160
) -> dict[str, Timeline]:
    query = sql("sections/timeline/bars")
    bars = calls.rows(Bar, query, sessions=listed(session_ids), max_bars=max_bars)
    by_session = groupby(bars, lambda bar: bar.session_id)
    return {session_id: _timeline([*own], is_priced) for session_id, own in by_session}


def _timeline(bars: list[Bar], is_priced: bool) -> Timeline:
    costs = ((bar.cost_usd or 0) if is_priced else bar.input_equivalents for bar in bars)
    running_cost = [*accumulate(costs)]
    largest = max(bar.read_tokens + bar.write_tokens + bar.input_tokens for bar in bars)
    calls_per_bar, last = bars[0].last_call, bars[-1].last_call
    middle = count((last + 1) // 2) if last >= _MIN_CALLS_FOR_MIDDLE_LABEL else ""
    return Timeline(
        bars,
        running_cost,
        calls_per_bar,
        bar_width=0.85 if len(bars) < _MAX_BARS_WITH_GAPS else 1,
        calls=Axis(len(bars) * calls_per_bar, ["Call 1", middle, count(last) if last > 1 else ""]),
        tokens=_count_axis(largest),
        cost=_dollar_axis(running_cost[-1]) if is_priced else _count_axis(running_cost[-1]),
    )


def _round_top(largest: float) -> float:
    scale = 10.0 ** floor(log10(largest))
    return next(top * scale for top in _ROUND_TOPS if top * scale >= largest)


def _count_axis(largest: float) -> Axis:
    top = _round_top(max(largest, 20))
    size, suffix = next(unit for unit in ((1e6, "M"), (1e3, "k"), (1, "")) if top >= unit[0])
    return Axis(top, ["0", *(f"{each / size:,g}{suffix}" for each in (top / 2, top))])


def _dollar_axis(largest_usd: float) -> Axis:
    if not largest_usd:  # it has no price, in a report where others have one
        return Axis(1, ["", "", ""])
    top = _round_top(max(largest_usd, 0.001))
    labels = (usd(n, 2) if n >= 0.1 and round(n, 2) % 1 else f"${n:,g}" for n in (0, top / 2, top))
    return Axis(top, [*labels])
