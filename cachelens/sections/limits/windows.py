"""Sorts readings and calls into the windows of a limit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct, field

from cachelens.formats.limits import Reading

_JITTER_SECONDS = 600  # by which readings of one window may disagree on its end
_LEAD_SECONDS = 60  # by which the call that opens a window may seem to precede it


class Use(Struct, gc=False):
    """A call."""

    started_at: float
    session_id: str
    project: str | None
    route: str | None
    cost_usd: float | None
    waste_usd: float
    input_equivalents: float
    waste_equivalents: float
    is_selected: bool


class Window(Struct):
    limit_name: str | None
    minutes: int
    resets_at: float
    readings: list[Reading] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)

    @property
    def opens_at(self) -> float:
        return self.resets_at - 60 * self.minutes


def windows(
    readings: Iterable[Reading], uses: Sequence[Use], shared_route: str | None
) -> list[Window]:
    """Returns the windows of one client. `uses` are in order.

    A Claude Code session with no reading, such as a headless one, is taken to share the limits,
    unless it ran on a cloud.
    """
    found = []
    by_limit = sorted(
        (each for each in readings if each.window_minutes and each.resets_at),
        key=lambda each: (_limit(each), each.resets_at, each.seen_at),
    )
    for (name, minutes), of_limit in groupby(by_limit, _limit):
        series: list[Window] = []
        for reading in of_limit:
            resets_at = reading.resets_at or 0
            if not series or resets_at - series[-1].resets_at > _JITTER_SECONDS:
                series.append(Window(name or None, minutes, resets_at))
            series[-1].readings.append(reading)
        _assign(uses, series, shared_route)
        found += series
    return found


def _limit(reading: Reading) -> tuple[str, int]:
    """Early clients gave 299 minutes for five hours."""
    minutes = reading.window_minutes or 0
    return reading.limit_name or "", minutes + (minutes % 60 == 59)


def _assign(uses: Sequence[Use], series: list[Window], shared_route: str | None) -> None:
    """Windows overlap after an early reset, and between accounts. A call is in one of them."""
    by_session: dict[str, list[Window]] = defaultdict(list)
    for window in series:
        for session_id in {each.session_id for each in window.readings}:
            by_session[session_id].append(window)
    for use in uses:
        holder = _latest(by_session.get(use.session_id, ()), use.started_at)
        if not holder and shared_route and use.route == shared_route:
            holder = _latest(series, use.started_at)
        if holder:
            holder.uses.append(use)


def _latest(series: Sequence[Window], seconds: float) -> Window | None:
    opened = bisect_right(series, seconds + _LEAD_SECONDS, key=lambda each: each.opens_at)
    return series[opened - 1] if opened and seconds < series[opened - 1].resets_at else None
