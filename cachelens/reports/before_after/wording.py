"""Sentences about a change and whether it helped."""

from collections.abc import Callable, Iterator
from functools import partial

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, plural, rounded_alike, share, usd
from cachelens.render.labels import day_range
from cachelens.reports.before_after import MIN_UNITS, BeforeAfter, Difference, Side
from cachelens.sections.spend.wording import calls_in_sessions

METHOD_NOTE = (
    "A difference is beyond the usual variation if chance would make one as large less than one "
    "time in twenty, judged by how much sessions, calls or days differ. That does not show its "
    "cause."
)
CAUSE_HEADINGS = ("Cause", ">Calls missed before", ">After", ">Re-billed before", ">After")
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


def when(report: BeforeAfter) -> str:
    clock = f"{report.at_time:%H:%M:%S}".removesuffix(":00")
    return day_range(report.at, report.at) + f", {clock}" * (clock != "00:00")


def headline(report: BeforeAfter) -> str:
    per_call, sides = report.differences[0], (report.before, report.after)
    call = f"call to endpoint {report.endpoint_name}" if report.endpoint else "call"
    if per_call.change_share is None:
        side = "before" if per_call.before is None else "from"
        return f"Too little data: the logs have no priced {call} {side} {when(report)}."
    size = abs(per_call.change_share)
    how = f"{percent(size)} {'less' if per_call.change_share < 0 else 'more'}"
    ((after, before),) = rounded_alike([[usd(per_call.after), usd(per_call.before)]])
    how = "the same" if after == before or size < 0.0005 else how
    fact = f"{when(report)}, a {call} has cost {how}: {after}, against {before} before."
    kinds = ["sessions"] * any(each.sessions for each in sides)
    units = " or ".join(kinds + ["calls"] * any(each.independent_requests for each in sides))
    if per_call.verdict == "too_little_data":
        old, new = (each.sessions + each.independent_requests for each in sides)
        return (
            f"Too little data to tell: it takes {MIN_UNITS} {units} with a price on each side, and "
            f"the logs have {old:,} before and {new:,} after. Since {fact}"
        )
    where = "within" if per_call.verdict == "within_variation" else "beyond"
    return f"Since {fact} That is {where} the usual variation between {units}."


def notes(report: BeforeAfter) -> Iterator[str]:
    for name, side in (("Before", report.before), ("After", report.after)):
        if side.requests:
            yield f"{name}: {_extent(side)}."
    old, new = report.before.main_model, report.after.main_model
    if old and new and old != new:
        yield f"The costliest model changed from {old} to {new}, which moves these figures too."
    if report.has_endpoints and not report.endpoint:
        yield "A change to one endpoint can be lost among the other calls: name it with --endpoint."


def _extent(side: Side) -> str:
    calls = calls_in_sessions(side.requests, side.sessions, side.independent_requests)
    return (
        f"{day_range(side.since, side.until)}, {calls} on {plural(side.active_days, 'day')}, "
        f"{usd(side.cost_usd)}"
    )


def _signed(change_share: float) -> str:
    size = percent(abs(change_share))
    return size if size in ("0%", "0.0%") else f"{'−' if change_share < 0 else '+'}{size}"


def measure_row(each: Difference) -> tuple[str, str, str, str, str]:
    name, shown = MEASURES[each.measure]
    before, after = ("–" if value is None else shown(value) for value in (each.before, each.after))
    change = "–" if each.change_share is None else _signed(each.change_share)
    return name, before, after, change, _VERDICTS[each.verdict]


def cause_rows(report: BeforeAfter) -> Iterator[tuple[str, ...]]:
    """The sides differ in length, so the share of calls that missed stands beside each sum."""
    sides = report.before, report.after
    found = sorted((*sides[0].causes, *sides[1].causes), key=lambda each: -(each.rebilled_usd or 0))
    for cause in dict.fromkeys(each.cause for each in found if not each.is_expected):
        shares, amounts = zip(*(_missed(cause, side) for side in sides), strict=True)
        yield CAUSES[cause].title, *shares, *amounts


def _missed(cause: str, side: Side) -> tuple[str, str]:
    for each in side.causes:
        if each.cause == cause:
            return percent(share(each.misses, side.requests)), usd(each.rebilled_usd)
    return ("–", "–") if side.waste_share is None else (percent(0), usd(0))
