from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import SAMPLES, logs_of, run, run_json
from tools.simulated.clients import Transcript, orchestrator_lines
from tools.simulated.gateway import payload
from tools.simulated.provider import DAY, MONDAY, Usage


def dollars_at(*moments, **common):
    """One session per moment, each a call that costs $0.30."""
    usages = (Usage(f"msg_01at{at:.0f}", at, input=100_000, output=0) for at in moments)
    return [Transcript(usage.id, **common).turns(usage).records for usage in usages]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() - MONDAY


def test_week_edges_follow_the_clocks_across_a_daylight_saving_change():
    # Paris leaves summer time on Sunday 25 October 2026, so that week has 169 hours.
    times = ("10-18T21:59", "10-18T22:01", "10-25T22:30", "10-25T22:59", "10-25T23:01")
    logs = logs_of(*dollars_at(*(utc(f"2026-{each}") for each in times)))
    report = run_json("weekly", logs, "--timezone", "Europe/Paris")
    assert (report["week"], report["period"]["since"]) == ("2026-W43", "2026-10-19")
    assert (report["period"]["cost_usd"], report["baseline"]["cost_usd"]) == approx((0.9, 0.3))
    assert [week["is_partial"] for week in report["trend"]] == [True, False, True]
    assert run_json("weekly", logs, "--week", "2026w43")["period"]["cost_usd"] == approx(0.9)


def test_cron_gets_last_week_even_if_it_ended_quietly():
    today = datetime.now(UTC)
    wednesday = today - timedelta(today.weekday() + 5)
    at = wednesday.timestamp() - MONDAY
    report = run_json("weekly", logs_of(*dollars_at(at - 7 * DAY, at)))
    assert report["week"] == f"{wednesday:%G-W%V}"


def test_markdown_is_the_whole_output_and_keeps_names_inert():
    logs = logs_of(*dollars_at(0, 6 * DAY, 13 * DAY, project="[x](y) `@here <b>"))
    text = run("weekly", logs, "--markdown", "--timezone", "UTC").stdout
    assert "cost $0.30, which is $0.30 (50%) less" in text and "- Fewer calls: −$0.30" in text
    assert "- `[x](y) '@here 'b'`: $0.30" in text
    assert not list(Path().glob("*.html"))


def test_the_planted_incident_is_found_with_no_dates():
    report = run_json("postmortem", SAMPLES)
    assert (report["period"]["since"], report["period"]["until"]) == ("2026-11-17", "2026-11-19")
    assert report["drivers"][0]["driver"] == report["ended"][0]["cause"] == "system_changed"
    assert report["began_at"].startswith("2026-11-17T08")
    assert max(report["groups"]["team"], key=lambda team: team["change_usd"])["name"] == "support"


def test_steady_logs_have_no_incident():
    logs = logs_of(*dollars_at(*(day * DAY for day in range(9))))
    assert run_json("postmortem", logs)["period"] is None
    assert "No day stands out" in run("postmortem", logs).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("weekly", "--week", "2026-W60"),
        ("compare", "--at", "2026-11-02", "--since", "2026-11-02"),
        ("compare", "--at", "soon"),
        ("postmortem", "--until", "2026-11-02"),
        ("postmortem", "--since", "2026-11-02", "--baseline-until", "2026-11-02"),
    ],
)
def test_senseless_periods_are_usage_errors(arguments):
    result = run(*arguments, logs_of(*dollars_at(0)))
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1


def test_undated_logs_are_told_why_they_have_no_week():
    result = run("weekly", logs_of(orchestrator_lines(Usage("a", 0, 50), 0, is_dated=False)))
    assert result.exit_code == 1 and "no timestamps" in result.stderr


@pytest.mark.parametrize(("priced_calls", "cost_usd"), [(0, None), (1, 0.3)])
def test_a_week_on_an_unpriced_model_is_not_cheaper(priced_calls, cost_usd):
    calls = [Usage(f"old{n}", n * DAY, input=100_000, output=0) for n in range(7 + priced_calls)]
    calls += [Usage(f"new{n}", n * DAY, input=100_000, model="claude-opus-9") for n in (8, 13)]
    with cachelens.load(logs_of(map(payload, calls)), timezone="UTC", since="2026-11-09") as logs:
        reports = logs.weekly("2026-W46"), logs.postmortem()
    for report in reports:
        found, page = report.to_dict(), report.to_html()
        assert (found["change_usd"], found["drivers"]) == (None, [])
        assert found["period"]["cost_usd"] == approx(cost_usd)
        assert "2 calls with no known price" in page and ") less than" not in page
