"""A period against its baseline: what the weekly report and the post-mortem share."""

from datetime import date, datetime
from typing import Any

from msgspec import Struct, structs

from cachelens.clients import client_name
from cachelens.core.errors import CachelensError
from cachelens.core.period import ONE_DAY, Period
from cachelens.core.units import share
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.actions import Advice, advice
from cachelens.sections.comparison.drivers import Driver, drivers
from cachelens.sections.comparison.factors import Sums, sums
from cachelens.sections.context import ContextPart, context
from cachelens.sections.intake import intake as intake
from cachelens.sections.intake.caveats import all_caveats, caveats_on_total
from cachelens.sections.intake.silence import Silence, silences
from cachelens.sections.sessions import SessionTotal
from cachelens.sections.sessions.titles import titled_sessions

_MAX_UNPRICED_SHIFT = 0.02  # in the share of calls

DIMENSIONS: dict[str, spend.Dimension] = {
    "source": "source",
    "project": "project",
    "model": "model_name",
    "team": "team",
    "user": "user",
    "api_key": "api_key",
}


class Stretch(Struct):
    """In a baseline, dollars and calls are scaled to the length of the period."""

    since: date
    until: date
    cost_usd: float | None  # None if no call has a price
    waste_usd: float | None
    requests: float
    unpriced_requests: float
    hit_rate: float | None
    mean_prompt_tokens: float | None
    mean_output_tokens: float | None
    days: int
    covered_days: int  # that are over, and lie between the first and last call of the logs
    usual_days: int | None = None  # if it is made of these alone

    @property
    def is_partial(self) -> bool:
        return self.covered_days < self.days and not self.usual_days

    @property
    def unpriced_share(self) -> float:
        return share(self.unpriced_requests, self.requests) or 0


class Baseline(Struct):
    period: Period
    scale: float  # by which its dollars and calls are set beside the period's
    usual_days: tuple[date, ...] | None = None

    def of(self, calls: Calls) -> Calls:
        return calls.during(self.period, self.usual_days)


class GroupChange(spend.Group):
    baseline_usd: float | None
    change_usd: float | None


class PartChange(Struct):
    part: str
    tool: str | None
    cost_usd: float
    share: float | None  # of the input cost
    baseline_share: float


class Comparison(Advice, kw_only=True):
    timezone: str
    period: Stretch
    baseline: Stretch
    baseline_scale: float
    change_usd: float | None  # None if unpriced calls would pass for a change
    change_share: float | None
    drivers: list[Driver]
    totals: spend.Totals
    causes: list[waste.CauseTotal]
    roots: list[waste.Root]
    groups: dict[str, list[GroupChange]]
    sessions: list[SessionTotal]
    context: list[PartChange]
    silences: list[Silence]
    warnings: list[str]


class _Side(Struct):
    totals: spend.Totals
    sums: list[Sums]
    groups: dict[str, list[spend.Group]]
    context: list[ContextPart]


def logged_days(calls: Calls) -> tuple[date, date]:
    """The first and last day with a call."""
    first, last, rows, priced = calls.tuples(
        "SELECT min(day), max(day), count(*), count(cost_usd) FROM $chosen"
    )[0]
    if rows and first is None:
        raise CachelensError("these logs have no timestamps; `cachelens analyze` needs none")
    if not priced:
        notes = all_caveats(calls.at_any_time())
        raise CachelensError(f"there is no cost to compare. {' '.join(notes)}")
    return first, last


def covered_days(calls: Calls, since: date, until: date, logged: tuple[date, date]) -> int:
    yesterday = datetime.now(calls.period.zone).date() - ONE_DAY
    return max(0, (min(until, logged[1], yesterday) - max(since, logged[0])).days + 1)


def compare(
    calls: Calls, period: Period, baseline: Baseline, logged: tuple[date, date]
) -> dict[str, Any]:
    """The fields of a `Comparison`."""
    calls = calls.during(period)
    scale = baseline.scale
    old, new = _side(baseline.of(calls)), _side(calls)
    before = _stretch(calls, baseline.period, old.totals, logged, scale)
    before.usual_days = len(baseline.usual_days) if baseline.usual_days else None
    after = _stretch(calls, period, new.totals, logged)
    causes = waste.causes(calls)
    warnings = caveats_on_total(calls, is_period=True)
    if old.totals.unpriced_requests:
        warnings.append(
            f"Unpriced, in the baseline: {old.totals.unpriced_requests:,} of its calls."
        )
    change_usd = _difference(after.cost_usd, before.cost_usd)
    if abs(after.unpriced_share - before.unpriced_share) > _MAX_UNPRICED_SHIFT:
        change_usd = None
    return {
        "timezone": period.zone.key,
        "period": after,
        "baseline": before,
        "baseline_scale": scale,
        "change_usd": change_usd,
        "change_share": share(change_usd, before.cost_usd),
        "drivers": [] if change_usd is None else drivers(old.sums, new.sums, scale),
        "totals": new.totals,
        "causes": causes,
        "roots": waste.roots(calls),
        "groups": _group_changes(old, new, scale),
        "sessions": titled_sessions(calls),
        "context": _part_changes(old, new),
        **structs.asdict(advice(calls, new.totals.cost_usd)),
        "silences": silences(calls),
        "warnings": warnings,
    }


def _difference(after_usd: float | None, before_usd: float | None) -> float | None:
    return None if after_usd is None or before_usd is None else after_usd - before_usd


def _side(calls: Calls) -> _Side:
    totals = spend.totals(calls)
    by_column = spend.groups_by(calls, *DIMENSIONS.values())
    groups = {name: by_column[column] for name, column in DIMENSIONS.items()}
    return _Side(totals, sums(calls), groups, context(calls).parts)


def _stretch(
    calls: Calls,
    period: Period,
    totals: spend.Totals,
    logged: tuple[date, date],
    scale: float = 1,
) -> Stretch:
    assert period.since and period.until
    prompt_tokens = totals.input_tokens + totals.cache_read_tokens + totals.cache_write_tokens
    return Stretch(
        period.since,
        period.until,
        totals.cost_usd and totals.cost_usd * scale,
        None if totals.cost_usd is None else (totals.waste_usd or 0) * scale,
        totals.requests * scale,
        totals.unpriced_requests * scale,
        totals.hit_rate,
        share(prompt_tokens, totals.requests),
        share(totals.output_tokens, totals.requests),
        period.days,
        covered_days(calls, period.since, period.until, logged),
    )


def _group_changes(old: _Side, new: _Side, scale: float) -> dict[str, list[GroupChange]]:
    groups = {name: _changes(old.groups[name], new.groups[name], scale) for name in DIMENSIONS}
    for each in groups["source"]:
        each.name = client_name(str(each.name))
    return groups | {"source": groups["source"] if groups["source"][1:] else []}


def _changes(old: list[spend.Group], new: list[spend.Group], scale: float) -> list[GroupChange]:
    """Empty where the logs do not have the dimension."""
    before = {group.name: group.cost_usd and group.cost_usd * scale for group in old}
    names = {group.name for group in new}
    gone = [spend.Group(name, 0, 0, 0, None, 0, 0, 0) for name in before if name not in names]
    changes = [
        GroupChange(
            **structs.asdict(group),
            baseline_usd=before.get(group.name, 0),
            change_usd=_difference(group.cost_usd, before.get(group.name, 0)),
        )
        for group in (*new, *gone)
    ]
    return changes if any(group.name for group in changes) else []


def _part_changes(old: _Side, new: _Side) -> list[PartChange]:
    before = {(part.part, part.tool): part.share for part in old.context}
    return [
        PartChange(
            part.part,
            part.tool,
            part.cost_usd,
            part.share,
            before.get((part.part, part.tool)) or 0,
        )
        for part in new.context
    ]
