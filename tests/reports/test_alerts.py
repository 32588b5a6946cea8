"""The alerts command, on simulated logs whose sums can be worked out by hand."""

import json
import re
import shlex
import subprocess
from datetime import date
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from cachelens.core.settings import Settings
from cachelens.reports.commands import source_arguments
from tests.conftest import logs_of, run
from tools.simulated import gateway
from tools.simulated.provider import DAY, MONDAY, Cache

# A session writes 100,000 tokens and then reads them nine times, with no output.
SESSION_USD = 0.375 + 9 * 0.03
BROKEN_USD = 10 * 0.375


def traffic(team, days, sessions=2, pause_seconds=30, **metadata):
    """Day 0 is 2 November."""
    for day in days:
        for number in range(sessions):
            name = f"{ascii(team).encode().hex()}d{day}s{number}p{pause_seconds}"
            cache = Cache(name)
            for turn in range(10):
                usage = cache.call(day * DAY + 60 * number + turn * pause_seconds, 100_000, 0)
                record = gateway.payload(usage, name, team=team)
                record["metadata"] |= metadata
                yield record


def broken(team, days):
    """Two weeks as usual, and then every call comes after the cache has expired."""
    return [*traffic(team, range(14)), *traffic(team, range(14, 14 + days), pause_seconds=600)]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    def set_to(day):
        monkeypatch.setattr("time.time", lambda: MONDAY + (day + 0.5) * DAY)

    set_to(50)
    return set_to


def configure(text):
    Path("cachelens.toml").write_text(f'timezone = "UTC"\n{text}')


@pytest.fixture(autouse=True)
def in_utc(scratch_home):
    configure("")


def alerts(day, *arguments):
    return run("alerts", "logs", "--until", f"2026-11-{day:02}", *arguments)


def suggested(result):
    return re.findall(r"See `([^`]*)`", result.stdout)


def test_a_quiet_day_prints_nothing():
    logs_of(traffic("search", range(-1, 14)))
    configure("[budgets.team]\nsearch = 39")  # the month will cost 30 × 1.29 = 38.70
    result = alerts(15)
    assert (result.exit_code, result.output) == (0, "")


def test_a_broken_cache_names_who_since_when_and_why():
    logs_of(broken("search", 2), traffic("rival", range(16), 3))
    result = alerts(17)
    assert result.exit_code == 3
    # 2 days × 2 sessions × $3.75, or × $0.645. Each of 36 misses pays 0.375 instead of 0.03.
    assert result.stdout == (
        "- **Team `search` cost $15.00 from 16 Nov to 17 Nov 2026, against $2.58 on 2 usual "
        "days.** The cache hit rate was 0% on 17 Nov 2026, against a usual 90%. Main reason: "
        "cache expired during a pause ($12.42). See `cachelens postmortem logs --team search "
        "--since 2026-11-16 --until 2026-11-17`\n"
    )
    shown = json.loads(run(*shlex.split(*suggested(result))[1:], "--json").stdout)
    assert (shown["period"]["cost_usd"], shown["baseline"]["cost_usd"]) == approx((15, 2.58))


def test_more_calls_are_not_blamed_on_the_cache_and_name_their_key():
    runaway = traffic("search", [14], 8, 31, user_api_key_alias="loop")
    logs_of(traffic("search", range(15)), runaway)
    text = alerts(16).stdout
    assert "cost $6.45 on 16 Nov 2026, against $1.29 on a usual day" in text
    assert "Main reason: more calls ($5.16). Most of the rise is from API key `loop`." in text
    assert "hit rate" not in text


def test_a_low_hit_rate_trips_where_the_cost_is_usual():
    logs_of(traffic("search", range(14), 4), traffic("search", [14], 1, 600))
    assert alerts(16).stdout.startswith(
        "- **The cache hit rate of team `search` was 0% on 16 Nov 2026, against a usual 90%.** "
        "Main reason: cache expired"
    )


def test_an_alert_must_be_worth_the_least_amount():
    logs_of(broken("search", 1))  # 7.50 - 1.29 = 6.21 too much
    for least_usd, status in ((6.2, 3), (6.3, 0)):
        configure(f"min_alert_usd = {least_usd}")
        assert alerts(16).exit_code == status


def test_with_no_day_it_checks_yesterday_and_today_so_far(clock):
    logs_of(broken("search", 1), traffic("search", [15, 16]))
    for today, words in ((14, "$7.50 so far on 16 Nov"), (15, "$7.50 on 16 Nov")):
        clock(today)
        assert words in run("alerts", "logs").stdout
    clock(16)
    assert run("alerts", "logs").exit_code == 0


def test_a_budget_trips_when_the_month_is_heading_over_it():
    logs_of(traffic("search", range(-1, 9)))
    configure("[budgets.team]\nSearch = 30")
    result = alerts(10)
    assert result.exit_code == 3
    # At $1.29 a day, the 24th brings it to 30.96, and the 30th to 38.70.
    assert result.stdout.startswith(
        "- **Team `search` is set to pass its November budget of $30.00 around 24 Nov 2026.** "
        "It has spent $12.90, and the month is heading for an estimated $39. No cause"
    )
    shown = json.loads(run(*shlex.split(*suggested(result))[1:], "--json").stdout)
    assert shown["totals"]["cost_usd"] == approx(12.90)


def test_a_passed_budget_tells_the_day_and_the_waste_of_its_month_alone():
    project = {"user_api_key_project_alias": "shop"}
    unpriced = [each | {"model": "our-own"} for each in traffic("other", [3], 1, **project)]
    logs_of(traffic("search", range(-5, 4), 2, 600, **project), unpriced)
    configure("[budgets.project]\nshop = 20")
    text = alerts(5).stdout
    assert "**Project `shop` passed its November budget of $20.00 on 3 Nov 2026.**" in text
    assert "It has spent $37.50" in text and "leaves out 10 calls with no price" in text
    assert (
        "Largest waste: cache expired during a pause ($31.05)" in text
    )  # 5 days × 18 misses × 0.345


def test_the_month_that_ended_yesterday_gets_its_last_check(clock):
    logs_of(traffic("search", range(-1, 30), 1))
    configure("[budgets.team]\nsearch = 19")  # 29 days cost 18.71, and 30 cost 19.35
    clock(29)
    assert "November budget of $19.00 on 30 Nov" in run("alerts", "logs").stdout


@pytest.mark.parametrize("redaction", [[], ["--redact"]])
def test_a_budget_by_id_counts_the_rows_of_both_spellings(redaction):
    identifier = {"user_api_key_team_id": "t-1"}
    logs_of(traffic(None, range(3), **identifier), traffic("search", range(3, 5), **identifier))
    configure("[budgets.team]\nt-1 = 6")
    result = alerts(6, *redaction)
    assert "It has spent $6.45" in result.stdout
    assert ("search" in result.output) != bool(redaction)


def test_a_narrowed_run_checks_only_its_own_budget():
    logs_of(traffic("search", range(3)), traffic("rival", range(3)))
    configure("[budgets.team]\nsearch = 1\nrival = 1\ngone = 1")
    result = alerts(4, "--team", "search")
    assert result.stdout.count("\n") == 1 and not re.search("rival|gone", result.output)
    assert alerts(4, "--key", "search-prod").exit_code == 0


def test_a_budget_that_matches_nothing_fails_and_hides_no_other():
    logs_of(traffic("search", range(3)))
    for search_usd, status in ((100, 1), (1, 3)):
        configure(f"[budgets.team]\nserach = 100\nsearch = {search_usd}")
        result = alerts(4)
        assert result.exit_code == status and bool(result.stdout) == (status == 3)
        assert "team serach matches no call. Teams in the logs: search." in result.stderr


def test_logs_that_stopped_fail_but_a_usual_weekend_does_not():
    logs_of(traffic("search", [day for day in range(12) if day % 7 < 5]))
    assert alerts(15).exit_code == 0
    result = alerts(16)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no call from 2026-11-14 to 2026-11-16" in result.stderr


def test_a_log_that_cannot_be_read_fails():
    logs_of(traffic("search", range(3)))
    Path("logs/gone.log").symlink_to("nowhere")
    result = alerts(4)
    assert result.exit_code == 1 and "1 log could not be read" in result.stderr


def test_a_day_with_no_price_fails():
    unpriced = [each | {"model": "our-own"} for each in traffic("search", [3])]
    logs_of(traffic("search", range(3)), unpriced)
    result = alerts(5)
    assert result.exit_code == 1 and "No call from 2026-11-05 on has a price" in result.stderr


def test_many_alerts_stay_a_few_lines():
    teams = [f"t{number}" for number in range(17)]
    logs_of(*(traffic(team, [0], 1) for team in teams))
    configure("[budgets.team]\n" + "\n".join(f"{team} = 0.5" for team in teams))
    lines = alerts(2).stdout.splitlines()
    assert len(lines) == 6 and "and 2 more" in lines[-1]


def test_a_name_stays_text_and_survives_the_shell():
    name = "a`b @channel <!here> [x](https://example.com) '$(touch ran)' é\n# z"
    logs_of(broken(name, 1))
    result = alerts(16)
    assert result.stdout.count("\n") == 1 and "<" not in result.stdout
    assert not re.search("channel|here|example", re.sub("`[^`]*`", "", result.stdout))
    script = 'cachelens() { printf %s "$4"; }; ' + suggested(result)[0]
    assert subprocess.check_output(["bash", "-c", script]).decode() == name


def test_logs_from_a_pipe_get_no_command_that_would_not_run():
    text = "\n".join(map(json.dumps, broken("search", 1)))
    result = run("alerts", "-", "--until", "2026-11-16", stdin=text)
    assert result.stdout.endswith(
        "Run `cachelens postmortem` on these logs with "
        "`--team search --since 2026-11-16 --until 2026-11-16`\n"
    )


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("postgresql://ro:secret@db:5432/llm?schema=x", "postgresql://ro@db:5432/llm?schema=x"),
        ("postgresql://ro:s@e/c?r=et@db/llm", "postgresql://ro@db/llm"),
        ("postgresql://db:5432/llm?password=s@c&user=a@b", "postgresql://db:5432/llm?user=a%40b"),
        ("postgres://ro@db:5432/llm?sslpassword=s&pass%77ord=s", "postgres://ro@db:5432/llm"),
        ("s3://bucket/dt=2026/a@b/", "s3://bucket/dt=2026/a@b/"),
        ("s3://bucket/a?X-Amz-Signature=secret", "s3://bucket/a"),
    ],
)
def test_a_command_holds_no_password(given, shown):
    assert source_arguments([given], Settings()) == [shown]


def test_the_api_gives_what_the_command_prints():
    logs_of(broken("search", 1))
    with cachelens.load("logs", until=date(2026, 11, 16)) as logs:
        report = logs.alerts()
    assert report.to_markdown() == alerts(16).stdout
    assert report.to_dict() == json.loads(alerts(16, "--json").stdout)
    (day,) = report.to_dict()["unusual_days"]
    assert (day["cost_usd"], day["reason"]["baseline_usd"]) == approx(
        (2 * BROKEN_USD, 2 * SESSION_USD)
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[budgets]\nsearch = 1", "expected [budgets.team]"),
        ("[budgets.team]\nsearch = '$5'", "expected dollars a month"),
        ("[budgets.team]\nsearch = nan", "expected dollars a month"),
        ("[budgets.team]\nsearch.eu = 5", "quotes around a name with a dot"),
    ],
)
def test_a_wrong_budget_is_explained(text, words):
    logs_of(traffic("search", [0]))
    configure(text)
    result = alerts(2)
    assert result.exit_code == 1 and words in result.stderr
