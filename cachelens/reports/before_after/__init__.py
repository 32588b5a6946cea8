"""Everything that `cachelens compare` reports.

measures.sql estimates the error of each measure by the jackknife. A difference counts if it exceeds
Student's 95% margin. A session that spans the date counts on both sides.
"""

from datetime import date, datetime, time
from math import hypot, inf, isclose
from typing import Literal, get_args

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.errors import UsageError
from cachelens.core.units import share
from cachelens.results.calls import Calls
from cachelens.results.endpoint_names import endpoint_names
from cachelens.sections import spend, waste
from cachelens.sections.comparison import logged_days
from cachelens.sections.intake import intake as intake
from cachelens.sections.intake.caveats import caveats_on_total

MIN_UNITS = 5  # sessions, independent calls or days, on each side
Measure = Literal["usd_per_call", "usd_per_active_day", "mean_prompt_tokens", "waste_share"]
Verdict = Literal["lower", "higher", "within_variation", "too_little_data"]


class Side(Struct):
    since: date | None  # its first day with a call
    until: date | None
    requests: int
    sessions: int
    independent_requests: int
    active_days: int
    cost_usd: float | None
    usd_per_call: float | None
    usd_per_active_day: float | None
    mean_prompt_tokens: float | None
    waste_share: float | None
    main_model: str | None
    causes: list[waste.CauseTotal]


class Difference(Struct):
    measure: Measure
    before: float | None
    after: float | None
    change_share: float | None
    margin: float | None  # that chance alone passes one time in twenty, in the measure's unit
    verdict: Verdict


class BeforeAfter(Struct):
    at: date
    at_time: datetime
    endpoint: str | None
    endpoint_name: str | None
    has_endpoints: bool  # each of which can be compared alone
    timezone: str
    before: Side
    after: Side
    differences: list[Difference]
    warnings: list[str]


class _Estimate(Struct):
    measure: str
    value: float | None = None
    units: int = 0
    error: float = 0


def before_after(calls: Calls, at: datetime) -> BeforeAfter:
    period, seconds = calls.period, at.timestamp()
    if not period.holds(seconds) or seconds == period.start_seconds:
        raise UsageError(f"--at {at.date()} must lie after --since, and not after --until")
    logged_days(calls)  # refuses logs with no dates or no prices
    split_day = at.date() if at.time() != time() else None
    before, old = _side(calls.between(-inf, seconds), split_day)
    after, new = _side(calls.between(seconds, inf), split_day)
    endpoint, names = calls.selection.endpoint, endpoint_names(calls)
    return BeforeAfter(
        at.date(),
        at,
        endpoint,
        names.get(endpoint or ""),
        bool(names),
        period.zone.key,
        before,
        after,
        [_difference(each, old[each], new[each]) for each in get_args(Measure)],
        caveats_on_total(calls.of_endpoint(None), is_period=True),
    )


def _side(calls: Calls, split_day: date | None) -> tuple[Side, dict[str, _Estimate]]:
    estimates = calls.rows(_Estimate, sql("reports/before_after/measures"), split_day=split_day)
    found = {each: _Estimate(each) for each in get_args(Measure)}
    found |= {each.measure: each for each in estimates}
    totals, models = spend.totals(calls), spend.groups(calls, "model_name")
    side = Side(
        totals.first_day,
        totals.last_day,
        totals.requests,
        0 if calls.selection.endpoint else totals.sessions,
        totals.requests if calls.selection.endpoint else totals.independent_requests,
        len(spend.days(calls)),
        totals.cost_usd,
        main_model=models[0].name if models else None,
        causes=waste.causes(calls),
        **{name: estimate.value for name, estimate in found.items()},
    )
    return side, found


def _difference(measure: Measure, old: _Estimate, new: _Estimate) -> Difference:
    if old.value is None or new.value is None:
        return Difference(measure, old.value, new.value, None, None, "too_little_data")
    change, units = new.value - old.value, min(old.units, new.units)
    found = Difference(
        measure, old.value, new.value, share(change, old.value), None, "too_little_data"
    )
    if units >= MIN_UNITS:
        found.margin = _student_t(units - 1) * hypot(old.error, new.error)
        is_chance = abs(change) <= found.margin or isclose(old.value, new.value)
        found.verdict = "within_variation" if is_chance else "lower" if change < 0 else "higher"
    return found


def _student_t(freedom: int) -> float:
    """The two-sided 95% point, by Fisher's series. From 4 degrees it is within 0.1%."""
    terms = 1.96, 2.372, 2.823, 2.556, 1.589
    return sum(term / freedom**power for power, term in enumerate(terms))
