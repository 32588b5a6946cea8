"""How often alerts go off in a quiet month of simulated teams, and how often they catch a fault.

Usage: python -m benchmarks.alert_rates [COMPANIES [FIRST_SEED]]

The calls are summed per day here, which the tests show to equal what is read from their logs.
There is no floor in dollars, so small teams count in full.
"""

import sys
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from statistics import fmean, median

from cachelens.reports.alerts.budgets import budget_status
from cachelens.reports.alerts.series import Day
from cachelens.reports.alerts.watch import findings
from tools.simulated.company import Team, company
from tools.simulated.provider import MONDAY

FIRST_DAY = datetime.fromtimestamp(MONDAY, UTC).date()
JANUARY = range(60, 91)
FAULT_DAY = 72  # a Wednesday
FAULTS = {
    "cache broken": {"is_broken": True},
    "3 times the calls": {"volume": 3},
    "5 times the calls": {"volume": 5},
    "10 times the calls": {"volume": 10},
}


def dated(day: int) -> date:
    return FIRST_DAY + timedelta(day)


def summed(team: Team, day: int, **fault) -> Day:
    """At Sonnet's list prices."""
    calls = [call for _, session in team.sessions(day, **fault) for call in session]
    usd = sum(0.3 * call.read + 3.75 * call.write + 15 * call.output for call in calls) / 1e6
    prompt = sum(call.prompt for call in calls)
    return Day(dated(day), usd, sum(call.read for call in calls), prompt, prompt * 2.7e-6)


def series_of(team: Team, days: range) -> dict[date, Day]:
    return {each.day: each for day in days if (each := summed(team, day)).cost_usd}


def alerted(parts: dict[str, dict[date, Day]], days: range, min_usd: float = 0) -> list[str | None]:
    whole: dict[date, Day] = {}
    for each in (each for series in parts.values() for each in series.values()):
        total = whole.setdefault(each.day, Day(each.day, 0, 0, 0, 0))
        for name in ("cost_usd", "read_tokens", "prompt_tokens", "at_stake_usd"):
            setattr(total, name, getattr(total, name) + getattr(each, name))
    return [name for day in days for name, _ in findings(whole, parts, [dated(day)], min_usd)]


def measure(seeds: range) -> dict[str, list[float]]:
    results = defaultdict(list)
    for seed in seeds:
        teams = company(seed)
        parts = {team.name: series_of(team, range(JANUARY.stop)) for team in teams}
        results["quiet month: any alert"].append(bool(alerted(parts, JANUARY)))
        results["first month of logs: any alert"].append(bool(alerted(parts, range(30))))
        for size, team in (("large", teams[seed % 3]), ("small", teams[9 + seed % 11])):
            own = parts[team.name]
            for name, fault in FAULTS.items():
                if (faulty := summed(team, FAULT_DAY, **fault)).cost_usd:
                    changed = parts | {team.name: own | {faulty.day: faulty}}
                    found = alerted(changed, range(FAULT_DAY, FAULT_DAY + 1))
                    results[f"{size} team, {name}: caught"].append(team.name in found)
            _budgets(results, size, own)
    return results


def _budgets(results: dict[str, list[float]], size: str, series: dict[date, Day]) -> None:
    month = [dated(day) for day in JANUARY]
    actual_usd = sum(series[day].cost_usd for day in month if day in series)

    def statuses(budget_usd: float) -> list:
        return [budget_status({}, budget_usd, series, day, is_over=True) for day in month]

    kept, passed = statuses(actual_usd / 0.9), statuses(actual_usd / 1.5)
    results[f"{size} team, ends at 90% of its budget: any alert"].append(
        any(each.is_tripped for each in kept)
    )
    results[f"{size} team, ends at 150%: warned before it passes"].append(
        any(each.is_tripped and not each.passed_on for each in passed)
    )
    results[f"{size} team, projection on the 3rd: median error"].append(
        abs((kept[2].projected_usd or 0) / actual_usd - 1)
    )


if __name__ == "__main__":
    companies, first = (*map(int, sys.argv[1:]), *(300, 0)[len(sys.argv) - 1 :])
    for label, values in measure(range(first, first + companies)).items():
        average = median if "median" in label else fmean
        print(f"{label}: {average(values):.1%} of {len(values)}")
