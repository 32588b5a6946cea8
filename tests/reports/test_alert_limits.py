"""What counts as unusual and where a month is heading, on series of days."""

from datetime import date, timedelta

import pytest
from pytest import approx

from benchmarks import alert_rates
from cachelens.core.settings import Settings
from cachelens.pipeline import Listener, reading
from cachelens.reports.alerts.budgets import budget_status
from cachelens.reports.alerts.series import Day, traffic, widened
from cachelens.reports.alerts.watch import findings
from tests.conftest import logs_of
from tools.simulated import gateway
from tools.simulated.company import company

MONDAY = date(2026, 11, 2)
WEEK = [100, 104, 96, 102, 98, 10, 10]


def series(costs, hit_rates=()):
    """`hit_rates` are those of the last days. The others have 90%."""
    rates = [0.9] * (len(costs) - len(hit_rates)) + [*hit_rates]
    days = (
        Day(MONDAY + timedelta(n), usd, round(1000 * usd * rate), round(1000 * usd), usd)
        for n, (usd, rate) in enumerate(zip(costs, rates, strict=True))
    )
    return {each.day: each for each in days if each.cost_usd}


def unusual_since(days):
    found = findings(days, {}, [max(days)], min_usd=1)
    return (found[0][1].excess.since - MONDAY).days if found else None


@pytest.mark.parametrize(
    ("costs", "hit_rates", "since"),
    [
        ([*WEEK * 3, 200], [], 21),
        ([*WEEK * 3, 140], [], None),
        ([*WEEK * 3, 5], [], None),  # a holiday
        ([*WEEK * 3, *WEEK[:5], 100], [], None),  # work on a Saturday
        ([*[500, *WEEK[1:]] * 3, 500], [], None),  # a job on every Monday
        ([*WEEK, 5000, *WEEK[1:], *WEEK, 200], [], 21),  # an old incident hides no new one
        ([*WEEK * 2, *WEEK[:4], 300, 30, 30, 300], [], 18),  # it lasted over the weekend
        ([100, 100, 100, 100, 900], [], None),  # too few days to tell
        ([*WEEK * 3, 100, 100], [0.5, 0.5], 21),
        ([*WEEK * 3, 100], [0.85], None),
        ([*WEEK * 3, 5], [0.1], None),  # the first calls of a morning
    ],
)
def test_what_is_unusual_and_since_when(costs, hit_rates, since):
    assert unusual_since(series(costs, hit_rates)) == since


def test_a_new_team_shows_in_the_whole_and_an_old_one_is_not_told_twice():
    steady, risen = series([*WEEK * 3, 100]), series([*WEEK * 3, 400])
    day = [max(risen)]
    assert [name for name, _ in findings(risen, {"old": steady}, day, 1)] == [None]
    assert [name for name, _ in findings(risen, {"old": risen}, day, 1)] == ["old"]


@pytest.mark.parametrize(("freedom", "tabled"), [(5, 4.032), (12, 3.055), (30, 2.750)])
def test_few_days_widen_a_limit_as_students_t_does(freedom, tabled):
    assert widened(2.576, freedom) == approx(tabled, rel=0.02)


def test_a_projection_tells_working_days_from_weekends():
    days = series(WEEK * 2)
    status = budget_status({}, 2000, days, date(2026, 11, 15), is_over=True)
    # 11 working days and 4 others remain. The 27th is the tenth of those working days.
    assert (status.spent_usd, status.projected_usd) == approx((1040, 1040 + 1100 + 40))
    assert status.is_tripped and status.projected_to_pass_on == date(2026, 11, 27)


def test_a_day_that_has_just_begun_does_not_lower_the_projection():
    status = budget_status({}, 2000, series([*WEEK * 2, 3]), date(2026, 11, 16), is_over=False)
    assert (status.spent_usd, status.projected_usd) == approx((1043, 2180))


def test_one_wild_day_is_no_new_pace():
    days = series([*WEEK, 1000, *WEEK[1:]])
    status = budget_status({}, 3200, days, date(2026, 11, 15), is_over=True)
    assert status.projected_usd > 3200 and not status.is_tripped


def test_a_budget_that_is_met_exactly_is_not_passed():
    assert not budget_status({}, 0.3, series([0.1] * 3), date(2026, 11, 4), True).is_tripped


def test_quiet_months_of_noisy_teams_raise_none():
    for seed in range(3):
        teams = company(seed, teams=8, largest_sessions_per_day=40)
        parts = {team.name: alert_rates.series_of(team, range(60)) for team in teams}
        assert alert_rates.alerted(parts, range(60), Settings().min_alert_usd) == []


def test_the_benchmark_sums_days_as_they_are_read_from_logs():
    (team,) = company(0, teams=1, largest_sessions_per_day=5)
    sessions = [each for day in range(3) for each in team.sessions(day)]
    logs = logs_of(gateway.payload(call, name) for name, calls in sessions for call in calls)
    with reading([logs], Settings(timezone="UTC"), Listener()) as calls:
        read = traffic(calls).whole
    calls.db.close()
    summed = alert_rates.series_of(team, range(3))
    assert len(read) == len(summed) == 3
    for name in ("cost_usd", "read_tokens", "prompt_tokens", "at_stake_usd"):
        assert [getattr(read[day], name) for day in summed] == approx(
            [getattr(each, name) for each in summed.values()]
        )
