"""Everything that `cachelens postmortem` reports."""

from datetime import date, datetime

from msgspec import Struct, field

from cachelens.core.database import sql
from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.diagnosis.causes import CAUSES
from cachelens.reports.postmortem.incidents import Search, find_incident
from cachelens.results.calls import Calls
from cachelens.sections import sessions, spend, waste
from cachelens.sections.comparison import Comparison, compare, logged_days
from cachelens.sections.comparison.drivers import Driver
from cachelens.sections.intake import intake
from cachelens.sections.intake.caveats import caveats

# A circumstance has changed if it has this share of the cost, and had under a third of that share.
_NOTABLE_SHARE = 0.1
_NOTABLE_RISE = 3
_DAYS_AROUND = 21


class Circumstance(Struct):
    circumstance: str
    value: str
    first_at: datetime
    share: float  # of the period's cost
    baseline_share: float = 0


class Postmortem(Comparison, kw_only=True):
    search: Search | None  # None if the dates were given
    began_at: datetime | None
    changes: list[Circumstance]
    days: list[spend.Day]


class NoIncident(Struct, kw_only=True):
    period: None = None
    baseline: None = None
    drivers: list[Driver] = field(default_factory=list)
    timezone: str
    search: Search
    days: list[spend.Day]
    warnings: list[str]


class _Onset(Struct):
    began_at: datetime | None


def postmortem(calls: Calls, baseline: Period) -> Postmortem | NoIncident:
    zone = calls.period.zone
    since, until = calls.period.since, calls.period.until
    logged = logged_days(calls)
    days, search = spend.days(calls.at_any_time()), None
    if until and not since:
        raise UsageError("--until needs --since: give the first day of the period too")
    if not since:
        search = find_incident(days)
        since, until = search.since, search.until
        if not since:
            warnings = caveats(calls, spend.totals(calls), intake(calls), is_period=True)
            return NoIncident(timezone=zone.key, search=search, days=days, warnings=warnings)
    until = until or (logged[1] if since <= logged[1] else max(since, datetime.now(zone).date()))
    period, baseline = Period(zone, since, until), _baseline(since, until, baseline)

    before, calls = calls.during(baseline), calls.during(period)
    usual = before.rows(Circumstance, sql("reports/postmortem/circumstances"))
    usual_usd = {each.cause: each.rebilled_usd or 0 for each in waste.causes(before)}
    fields = compare(calls, period, baseline, logged)
    top = max(fields["drivers"], key=lambda each: each.usd, default=Driver("volume", 0)).driver
    cause = top if top in CAUSES else None
    pace_usd = (
        usual_usd.get(top, 0) * fields["baseline_scale"] if cause else fields["baseline"].cost_usd
    )
    onset = calls.row(
        _Onset,
        sql("reports/postmortem/onset"),
        cause=cause,
        usual_usd_per_second=(pace_usd or 0) / (period.days * ONE_DAY.total_seconds()),
    )
    margin = _DAYS_AROUND * ONE_DAY
    return Postmortem(
        search=search,
        began_at=onset.began_at if (fields["change_usd"] or 0) > 0 else None,
        changes=_changes(usual, calls.rows(Circumstance, sql("reports/postmortem/circumstances"))),
        days=[day for day in days if since - margin <= day.day <= until + margin],
        **fields,
    )


def _baseline(since: date, until: date, given: Period) -> Period:
    """Whatever is not given is that of the equally long period before."""
    length = until - since
    if given.since and given.since > until:
        last = given.until or given.since + length
    else:
        last = given.until or since - ONE_DAY
    first = given.since or last - length
    if first <= until and max(first, last) >= since:
        raise UsageError(f"the baseline overlaps the period, which is {since} to {until}")
    return Period(given.zone, first, last)


def _changes(usual: list[Circumstance], found: list[Circumstance]) -> list[Circumstance]:
    shares = {(each.circumstance, each.value): each.share for each in usual}
    for each in found:
        each.baseline_share = shares.get((each.circumstance, each.value), 0)
    return [
        each
        for each in found
        if usual and each.share >= max(_NOTABLE_SHARE, _NOTABLE_RISE * each.baseline_share)
    ]
