"""Sentences about a change and whether it helped."""

from collections.abc import Callable, Iterator
from functools import partial

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, plural, usd
from cachelens.render.labels import day_range
from cachelens.reports.before_after import MIN_UNITS, BeforeAfter, Difference, Side

METHOD_NOTE = (
    "A difference is beyond the usual variation if chance would make one as large less than one "
    "time in twenty, judged by how much sessions (or days) differ. That does not show its cause."
)
_fine_usd = partial(usd, places=4)  # cents would hide a change in the cost per call
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "usd_per_call": ("Cost per call", _fine_usd),
    "usd_per_active_day": ("Cost per active day", _fine_usd),
    "mean_prompt_tokens": ("Context per call, tokens", count),
    "waste_share": ("Share wasted on misses", percent),
}
_VERDICTS = {
    "lower": "Lower",
    "higher": "Higher",
    "within_variation": "Within the usual variation",
    "too_little_data": "Too little data",
}


def headline(report: BeforeAfter) -> str:
    day, per_call = day_range(report.at, report.at), report.differences[0]
    if per_call.change_share is None:
        side = "before" if per_call.before is None else "from"
        return f"Too little data: the logs have no priced call {side} {day}."
    size = abs(per_call.change_share)
    how = f"{percent(size)} {'less' if per_call.change_share < 0 else 'more'}"
    fact = (
        f"{day}, a call has cost {how if size >= 0.0005 else 'the same'}: "
        f"{usd(per_call.after)}, against {usd(per_call.before)} before."
    )
    if per_call.verdict == "too_little_data":
        return (
            f"Too little data to tell: it takes {MIN_UNITS} sessions on each side, and there are "
            f"{report.before.sessions:,} before and {report.after.sessions:,} after. Since {fact}"
        )
    where = "within" if per_call.verdict == "within_variation" else "beyond"
    return f"Since {fact} That is {where} the usual variation between sessions."


def notes(report: BeforeAfter) -> Iterator[str]:
    for name, side in (("Before", report.before), ("After", report.after)):
        if side.requests:
            yield f"{name}: {_extent(side)}."
    old, new = report.before.main_model, report.after.main_model
    if old and new and old != new:
        yield f"The costliest model changed from {old} to {new}, which moves these figures too."


def _extent(side: Side) -> str:
    return (
        f"{day_range(side.since, side.until)}, {plural(side.requests, 'call')} in "
        f"{plural(side.sessions, 'session')} on {plural(side.active_days, 'day')}, "
        f"{usd(side.cost_usd)}"
    )


def measure_row(each: Difference) -> tuple[str, str, str, str, str]:
    name, shown = MEASURES[each.measure]
    before, after = ("–" if value is None else shown(value) for value in (each.before, each.after))
    change = "–" if each.change_share is None else f"{each.change_share:+,.0%}".replace("-", "−")
    return name, before, after, change, _VERDICTS[each.verdict]


def cause_rows(report: BeforeAfter) -> Iterator[tuple[str, ...]]:
    """Misses and their cost for each 1,000 calls, since the sides differ in length."""
    sides = report.before, report.after
    found = sorted((*sides[0].causes, *sides[1].causes), key=lambda each: -(each.rebilled_usd or 0))
    for cause in dict.fromkeys(each.cause for each in found if not each.is_expected):
        yield CAUSES[cause].title, *(_per_thousand(cause, side) for side in sides)


def _per_thousand(cause: str, side: Side) -> str:
    for each in side.causes:
        if each.cause == cause and side.requests:
            scale = 1000 / side.requests
            rebilled = usd(each.rebilled_usd and each.rebilled_usd * scale, places=2)
            return f"{each.misses * scale:,.1f} ({rebilled})"
    return "–" if side.waste_share is None else "0"
