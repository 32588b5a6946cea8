"""Alerts for chat: one list item each, and nothing at all when there is none."""

from datetime import date

from cachelens.core.units import percent, plural, usd
from cachelens.render.labels import capitalized, day_range, whose
from cachelens.render.markdown import plain
from cachelens.reports.alerts import Alerts, UnusualDay
from cachelens.reports.alerts.budgets import Budget
from cachelens.reports.alerts.reasons import Reason
from cachelens.reports.commands import Evidence
from cachelens.sections.comparison.driver_wording import cause_title, driver_as_reason, in_sentence

_NAMED_OTHERS = 10
_LEAST_WHOLE_USD = 20  # from a budget of this size, an estimate has no cents
_NOTABLE_WASTE_SHARE = 0.05  # of the month's cost: less is not why a budget is passed


def markdown(report: Alerts) -> str:
    unusual, budgets = report.unusual_days, [each for each in report.budgets if each.is_tripped]
    items = [
        *(_unusual(each, each.reason, report.today) for each in unusual if each.reason),
        _others("Also unusual", [each.owners for each in unusual if not each.reason]),
        *(_budget(each) for each in budgets if each.evidence),
        _others(
            "Also over budget, or heading there", [b.owners for b in budgets if not b.evidence]
        ),
    ]
    return "".join(f"- {item}\n" for item in items if item)


def _who(owners: dict[str, str]) -> str:
    return whose(owners, plain) or "all calls"


def _day(day: date | None) -> str:
    return day_range(day, day)


def _others(heading: str, owners: list[dict[str, str]]) -> str:
    names = ", ".join(map(_who, owners[:_NAMED_OTHERS]))
    more = f" and {len(owners) - _NAMED_OTHERS:,} more" * (len(owners) > _NAMED_OTHERS)
    return names and f"{heading}: {names}{more}. `--json` has their figures."


def _unusual(alert: UnusualDay, why: Reason, today: date) -> str:
    is_one_day, so_far = alert.since == alert.day, " so far" * (alert.day == today)
    when = f"{'on' if is_one_day else 'from'} {day_range(alert.since, alert.day)}"
    usual = "in as many days before"
    if why.usual_days:
        usual = (
            "on a usual day" if why.usual_days == 1 else f"on {plural(why.usual_days, 'usual day')}"
        )
    cost = f"{usd(why.cost_usd)}{so_far} {when}, against {usd(why.baseline_usd)} {usual}"
    rate = f"{percent(alert.hit_rate)}{so_far} on {_day(alert.day)}"
    rate += f", against a usual {percent(alert.usual_hit_rate)}"
    if alert.is_costly and why.cost_usd > why.baseline_usd:
        sentences = [f"**{capitalized(_who(alert.owners))} cost {cost}.**"]
        sentences += [f"The cache hit rate was {rate}."] * (alert.usual_hit_rate is not None)
    elif alert.usual_hit_rate is None:  # a weekend inside the stretch can outweigh its rise
        day_cost = f"{usd(alert.cost_usd)}{so_far} on {_day(alert.day)}"
        sentences = [
            f"**{capitalized(_who(alert.owners))} cost {day_cost}, far more than usual.**",
            f"That began on {_day(alert.since)}.",
        ]
    else:
        sentences = [f"**The cache hit rate of {_who(alert.owners)} was {rate}.**"]
        sentences += [f"It has been low since {_day(alert.since)}."] * (not is_one_day)
    if why.driver:
        sentences.append(driver_as_reason(why.driver))
    else:
        sentences.append(f"No one cause of cache misses explains it. The cost was {cost}.")
    if why.culprit:
        sentences.append(f"Most of the rise is from {_who(why.culprit)}.")
    return " ".join([*sentences, _next_step(alert.evidence)])


def _budget(budget: Budget) -> str:
    who = capitalized(_who(budget.owners))
    limit = f"its {budget.day:%B} budget of {usd(budget.budget_usd)}"
    spent = f"It has spent {usd(budget.spent_usd)}"
    if budget.margin_usd is not None and budget.projected_usd != budget.spent_usd:
        spent += f", and the month is heading for an estimated {_projection(budget)}"
    if budget.passed_on:
        opening = f"**{who} passed {limit} on {_day(budget.passed_on)}.**"
    else:
        opening = f"**{who} is set to pass {limit} around {_day(budget.projected_to_pass_on)}.**"
    sentences = [opening, f"{spent}."]
    if budget.unpriced_requests:
        sentences.append(
            f"That leaves out {plural(budget.unpriced_requests, 'call')} with no price."
        )
    if budget.cause and (budget.cause_usd or 0) >= _NOTABLE_WASTE_SHARE * budget.spent_usd:
        cause = in_sentence(cause_title(budget.cause), budget.cause_usd or 0)
        sentences.append(f"Largest waste: {cause}.")
    else:
        sentences.append("No cause of cache misses is a large part of that.")
    assert budget.evidence
    return " ".join([*sentences, _next_step(budget.evidence)])


def _next_step(evidence: Evidence) -> str:
    if evidence.line:
        return f"See {plain(evidence.line)}"
    return f"Run `cachelens {evidence.command}` on these logs with {plain(evidence.selection)}"


def _projection(budget: Budget) -> str:
    places = 0 if budget.budget_usd >= _LEAST_WHOLE_USD else 2
    margin_usd = round(budget.margin_usd or 0, places)
    margin = f" (give or take ${margin_usd:,.{places}f})" * bool(margin_usd)
    return f"${budget.projected_usd:,.{places}f}{margin}"
