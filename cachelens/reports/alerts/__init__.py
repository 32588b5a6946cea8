"""Everything that `cachelens alerts` reports."""

from datetime import date

from msgspec import Struct

from cachelens.core.errors import UsageError
from cachelens.core.period import ONE_DAY, Period
from cachelens.render.labels import whose
from cachelens.reports.alerts.budgets import MIN_PACE_DAYS, Budget, budget_status
from cachelens.reports.alerts.reasons import Reason, reason
from cachelens.reports.alerts.series import Traffic, traffic
from cachelens.reports.alerts.sight import blind_spots
from cachelens.reports.alerts.unusual import earlier_days
from cachelens.reports.alerts.watch import findings
from cachelens.reports.commands import Evidence, Source, evidence
from cachelens.results.calls import Calls
from cachelens.results.naming import current_name
from cachelens.sections import spend, waste
from cachelens.sections.comparison import logged_days
from cachelens.sections.comparison.usual_day import LOOK_BACK, MIN_ACTIVE_DAYS
from cachelens.sections.intake.caveats import caveats, has_calls, known_owners

MAX_EXPLAINED = 5  # of each kind: a message is a few lines, and each takes queries of its own


class UnusualDay(Struct, kw_only=True):
    owners: dict[str, str]  # empty for all calls
    day: date
    since: date
    cost_usd: float  # this and the next three are of `day` alone
    is_costly: bool
    hit_rate: float | None
    usual_hit_rate: float | None  # None unless the hit rate is unusual
    reason: Reason | None
    evidence: Evidence


class Alerts(Struct, kw_only=True):
    timezone: str
    today: date
    days: list[date]  # that were checked
    is_tripped: bool
    unusual_days: list[UnusualDay]
    budgets: list[Budget]  # the tripped ones first
    blind_spots: list[str]  # why silence would not mean that all is well
    warnings: list[str]


def alerts(calls: Calls, today: date, source: Source) -> Alerts:
    zone, until = calls.period.zone, calls.period.until
    if calls.period.since:
        raise UsageError("alerts need the weeks before a day, so give only `until`")
    if until and until > today:
        raise UsageError(f"{until} is still to come; --until takes the day to check")
    days = [until] if until else [today - ONE_DAY, today]
    first_logged, _ = logged_days(calls)
    calls = calls.during(Period(zone, days[0] - LOOK_BACK, days[-1]))
    found, warnings = traffic(calls), caveats(calls)
    blind = list(blind_spots(calls, days[-1], min(days[-1], today - ONE_DAY)))
    if len(earlier_days(found.whole, days[-1])) < MIN_ACTIVE_DAYS:
        warnings.append(
            f"It takes {MIN_ACTIVE_DAYS} earlier days with a cost to tell whether one is unusual."
        )
    unusual = _unusual_days(calls, found, days, source)
    budgets, unmatched = _budgets(calls, found, days, today)
    if any(each.projected_usd is None for each in budgets):
        warnings.append(f"A budget gets a projection once it has {MIN_PACE_DAYS} days of logs.")
    for each in budgets[:MAX_EXPLAINED]:
        if each.is_tripped:
            _explain_budget(calls, each, source)
    if budgets and first_logged > days[-1].replace(day=1) and not calls.owners:
        warnings.append(f"Budgets count only from {first_logged}, where the logs begin.")
    return Alerts(
        timezone=zone.key,
        today=today,
        days=days,
        is_tripped=bool(unusual) or any(each.is_tripped for each in budgets),
        unusual_days=unusual,
        budgets=budgets,
        blind_spots=blind + unmatched,
        warnings=warnings,
    )


def _unusual_days(
    calls: Calls, found: Traffic, days: list[date], source: Source
) -> list[UnusualDay]:
    columns = (each for each in ("team", "project") if each not in calls.owners)
    column = next((each for each in columns if each in found.parts), "")
    ranked = findings(found.whole, found.parts.get(column, {}), days, calls.settings.min_alert_usd)
    unusual = []
    for rank, (name, finding) in enumerate(ranked):
        since, day = finding.excess.since, finding.day
        own = calls.of_owners(calls.owners | ({column: name} if name else {}))
        own = own.during(Period(calls.period.zone, since, day.day))
        unusual.append(
            UnusualDay(
                owners=own.owners,
                day=day.day,
                since=since,
                cost_usd=day.cost_usd,
                is_costly=bool(finding.cost),
                hit_rate=day.hit_rate,
                usual_hit_rate=finding.hit_rate.usual if finding.hit_rate else None,
                reason=reason(own, finding) if rank < MAX_EXPLAINED else None,
                evidence=evidence("postmortem", own, source),
            )
        )
    return unusual


def _budgets(
    calls: Calls, found: Traffic, days: list[date], today: date
) -> tuple[list[Budget], list[str]]:
    """With a sentence for each that matches no call."""
    # On the first of a month, the one that ended yesterday gets its last check.
    month_ends = {day.month: day for day in days}.values()
    chosen = {column: name.lower() for column, name in calls.owners.items()}
    statuses, unmatched = [], []
    for (column, given), budget_usd in calls.settings.budgets.items():
        spelling = names(column, given) if (names := calls.settings.pseudonyms) else given
        name = current_name(calls.db, column, spelling)
        # Narrowed to anyone else, the calls hold only a part of what this budget covers.
        if chosen and chosen != {column: name.lower()}:
            continue
        named = found.parts.get(column, {}).items()
        name, series = next((each for each in named if each[0].lower() == name.lower()), (name, {}))
        owners = {column: name}
        if series or has_calls(calls.of_owners(owners)):
            statuses += [
                budget_status(owners, budget_usd, series, day, day < today) for day in month_ends
            ]
        elif not chosen:
            unmatched.append(
                f"The budget of {whose(owners)} matches no call. {known_owners(calls, column)}"
            )
    return sorted(statuses, key=lambda each: (not each.is_tripped, -_overrun_usd(each))), unmatched


def _overrun_usd(budget: Budget) -> float:
    return (budget.projected_usd or budget.spent_usd) - budget.budget_usd


def _explain_budget(calls: Calls, budget: Budget, source: Source) -> None:
    month = Period(calls.period.zone, budget.day.replace(day=1), budget.day)
    own = calls.of_owners(budget.owners).during(month)
    budget.evidence = evidence("analyze", own, source)
    budget.unpriced_requests = spend.totals(own).unpriced_requests
    wasteful = (each for each in waste.causes(own) if each.rebilled_usd and not each.is_expected)
    if worst := next(wasteful, None):
        budget.cause, budget.cause_usd = worst.cause, worst.rebilled_usd
