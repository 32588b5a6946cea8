"""Everything that `cachelens postmortem` reports."""

from datetime import date, datetime

from msgspec import Struct, field

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.database import sql
from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.core.units import share
from cachelens.reports.postmortem.baselines import baseline_for, daily_costs
from cachelens.reports.postmortem.culprits import Culprits, culprits
from cachelens.reports.postmortem.incidents import Search, find_incident
from cachelens.results.calls import Calls
from cachelens.sections import spend, waste
from cachelens.sections.actions import Advice
from cachelens.sections.comparison import Comparison, Stretch, compare, logged_days
from cachelens.sections.comparison.drivers import Driver
from cachelens.sections.intake import intake as intake
from cachelens.sections.intake.caveats import caveats

# A circumstance has changed if it has this share of the cost, and had under a third of that share.
_NOTABLE_SHARE = 0.1
_NOTABLE_RISE = 3
_NOTABLE_CALL_SHIFT = 0.2  # in what its calls cost each
_DAYS_AROUND = 21


class Circumstance(Struct):
    circumstance: str
    value: str
    first_at: datetime
    share: float  # of the period's cost
    sessions: int
    other_sessions_share: float  # without its costliest session
    other_sessions_usd_per_call: float | None
    baseline_share: float = 0


class Postmortem(Comparison, kw_only=True):
    search: Search | None  # None if the dates were given
    began_at: datetime | None
    changes: list[Circumstance]
    days: list[spend.Day]
    active_days: int
    culprits: Culprits | None = None

    @property
    def charted_days(self) -> tuple[date, date]:
        """The first and the last day of its chart, which reaches beyond the period."""
        days = [self.period.since, self.period.until, *(each.day for each in self.days)]
        return min(days), max(days)


class NoIncident(Advice, kw_only=True):
    period: None = None
    baseline: None = None
    drivers: list[Driver] = field(default_factory=list)
    timezone: str
    search: Search
    days: list[spend.Day]
    warnings: list[str]


class _Onset(Struct):
    began_at: datetime | None


def postmortem(calls: Calls, given_baseline: Period) -> Postmortem | NoIncident:
    zone = calls.period.zone
    since, until = calls.period.since, calls.period.until
    logged = logged_days(calls)
    days = spend.days(calls.at_any_time())
    costs, search, usual = daily_costs(days), None, None
    if until and not since:
        raise UsageError("--until needs --since: give the first day of the period too")
    if not since:
        search, usual = find_incident(costs)
        since, until = search.since, search.until
        if not since:
            warnings = caveats(calls, is_period=True)
            return NoIncident(timezone=zone.key, search=search, days=days, warnings=warnings)
    until = until or (logged[1] if since <= logged[1] else max(since, datetime.now(zone).date()))
    period = Period(zone, since, until)
    baseline = baseline_for(since, until, given_baseline, costs, usual)

    before, calls = baseline.of(calls), calls.during(period)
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
        start_seconds=period.start_seconds,
        usual_usd_per_second=(pace_usd or 0) / (period.days * ONE_DAY.total_seconds()),
    )
    margin = _DAYS_AROUND * ONE_DAY
    report = Postmortem(
        search=search,
        began_at=onset.began_at if (fields["change_usd"] or 0) > 0 else None,
        changes=_changes(calls, before, fields["baseline"]),
        days=[day for day in days if since - margin <= day.day <= until + margin],
        active_days=sum(since <= day <= until for day in costs),
        **fields,
    )
    report.culprits = culprits(report, calls, baseline)
    return report


def _changes(calls: Calls, before: Calls, baseline: Stretch) -> list[Circumstance]:
    query = sql("reports/postmortem/circumstances")
    shares = {
        (each.circumstance, each.value): each.share for each in before.rows(Circumstance, query)
    }
    found = calls.rows(Circumstance, query) if shares else []
    for each in found:
        each.baseline_share = shares.get((each.circumstance, each.value), 0)
    return [each for each in found if _coincides(each, share(baseline.cost_usd, baseline.requests))]


def _coincides(change: Circumstance, usual_usd_per_call: float | None) -> bool:
    """It must hold without its costliest session. Being new is not enough: clients update daily."""
    is_new = change.share >= _NOTABLE_RISE * change.baseline_share
    ratio = share(change.other_sessions_usd_per_call, usual_usd_per_call) or 1
    matters = change.circumstance == "cause" or abs(ratio - 1) >= _NOTABLE_CALL_SHIFT
    return is_new and matters and change.other_sessions_share >= _NOTABLE_SHARE
