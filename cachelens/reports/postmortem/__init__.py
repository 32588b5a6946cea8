"""Everything that `cachelens postmortem` reports."""

from datetime import date, datetime

from msgspec import Struct, field

from cachelens.core.database import sql
from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.diagnosis.causes import CAUSES
from cachelens.pipeline import Workspace
from cachelens.reports.postmortem.incidents import Search, find_incident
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
    sessions: list[sessions.SessionTotal]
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


def postmortem(workspace: Workspace, baseline: Period) -> Postmortem | NoIncident:
    db, zone = workspace.db, workspace.period.zone
    since, until = workspace.period.since, workspace.period.until
    logged = logged_days(workspace)
    days, search = spend.days(db), None
    if until and not since:
        raise UsageError("--until needs --since: give the first day of the period too")
    if not since:
        search = find_incident(days)
        since, until = search.since, search.until
        if not since:
            warnings = caveats(workspace, spend.totals(db), intake(workspace), is_period=True)
            return NoIncident(timezone=zone.key, search=search, days=days, warnings=warnings)
    until = until or (logged[1] if since <= logged[1] else max(since, datetime.now(zone).date()))
    period, baseline = Period(zone, since, until), _baseline(since, until, baseline)

    workspace.select(baseline)
    usual = db.rows(Circumstance, sql("reports/postmortem/circumstances"))
    usual_usd = {each.cause: each.rebilled_usd or 0 for each in waste.causes(db)}
    fields = compare(workspace, period, baseline, logged)
    top = max(fields["drivers"], key=lambda each: each.usd).driver
    cause = top if top in CAUSES else None
    pace_usd = (
        usual_usd.get(top, 0) * fields["baseline_scale"] if cause else fields["baseline"].cost_usd
    )
    onset = db.row(
        _Onset,
        sql("reports/postmortem/onset"),
        cause=cause,
        usual_usd_per_second=pace_usd / (period.days * ONE_DAY.total_seconds()),
    )
    margin = _DAYS_AROUND * ONE_DAY
    return Postmortem(
        search=search,
        began_at=onset.began_at if fields["change_usd"] > 0 else None,
        changes=_changes(usual, db.rows(Circumstance, sql("reports/postmortem/circumstances"))),
        sessions=sessions.costliest_sessions(db),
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
