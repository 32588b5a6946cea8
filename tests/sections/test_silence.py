"""Whose data is missing. Each person makes one call of $3 on each workday."""

from pathlib import Path

import pytest

import cachelens
from tests.conftest import analyze, logs_of, run, run_json
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import DAY, MONDAY, Usage
from tools.simulated.telemetry import ClaudeCode, Codex

WEEK = "--week", "2026-W47"  # days 14 to 20, which are 16 to 22 November


def daily(name, last_day, step=1, model="claude-sonnet-4-6"):
    days = [day for day in range(0, last_day + 1, step) if day % 7 < 5]
    return [
        Usage(f"msg_01{name}{day}", day * DAY + 36_000, output=200_000, input=1, model=model)
        for day in days
    ]


def reported(person, last_day, step=1):
    usages = daily(person, last_day, step)
    return [ClaudeCode(each.id, person).turns(each).batch() for each in usages]


@pytest.fixture
def export(monkeypatch):
    def make(person, last_day, made_on, is_labelled=True, **options):
        write_log(
            Path(person, "s.jsonl"), Transcript(person).turns(*daily(person, last_day)).records
        )
        with monkeypatch.context() as clock:
            clock.setattr("time.time", lambda: MONDAY + made_on * DAY + 20 * 3600)
            labels = {"user": person} if is_labelled else {}
            cachelens.export(
                f"team/{person}.parquet", person, labels=labels, timezone="UTC", **options
            )

    return make


def found(report):
    return [(e["name"], e["state"], round(e["usual_usd"], 2)) for e in report["silences"]]


def alerts(logs):
    return run("alerts", logs, "--until", "2026-11-20", "--timezone", "UTC")


def test_a_stale_export_is_named_beside_the_total_and_blinds_the_alerts(export):
    export("dev-1", 18, made_on=21)
    export("dev-2", 14, made_on=14)
    report = run_json("weekly", "team", *WEEK)
    sentence = (
        "Too low, by an estimated $12.00: no newer export has arrived from dev-2 (made 16 Nov 2026)"
    )
    assert found(report) == [("dev-2", "stale", 12)]
    assert report["warnings"][0].startswith(sentence)
    printed = run("weekly", "team", *WEEK, "--timezone", "UTC", "--html", "page.html").stdout
    assert printed.splitlines()[1].startswith(sentence)
    summary = Path("page.html").read_text().partition('<main id="view"')[0]
    assert summary.count(sentence) == 1 and summary.index(sentence) < summary.index('tiles">')
    markdown = run("weekly", "team", *WEEK, "--markdown", "--timezone", "UTC").stdout
    assert sentence.replace("dev-2", "`dev-2`") in markdown
    assert run_json("usage", "team")["warnings"][0].startswith(sentence)
    checked = alerts("team")
    assert checked.exit_code == 1
    assert "Not checked: no newer export has arrived from dev-2" in checked.stderr


def test_a_fresh_export_shows_a_holiday(export):
    export("dev-1", 18, made_on=21)
    export("dev-2", 14, made_on=21)
    report = run_json("weekly", "team", *WEEK)
    assert (found(report), report["warnings"]) == ([("dev-2", "away", 12)], [])
    assert alerts("team").exit_code == 0


def test_an_export_on_friday_evening_is_whole_and_one_of_an_earlier_period_is_not(export):
    export("dev-1", 18, made_on=18)
    export("dev-2", 18, made_on=21, until="2026-11-18")
    assert found(run_json("weekly", "team", *WEEK)) == [("dev-2", "stale", 6)]


def test_an_export_that_names_no_one_goes_by_its_file_unless_another_goes_on_from_it(export):
    export("dev-1", 18, made_on=21, is_labelled=False)
    export("dev-2", 11, made_on=11, is_labelled=False)
    assert found(run_json("weekly", "team", *WEEK)) == [("dev-2.parquet", "stale", 15)]
    Path("team/dev-2.parquet").rename("team/older.parquet")
    export("dev-2", 18, made_on=21, is_labelled=False, since="2026-11-14")
    assert found(run_json("weekly", "team", *WEEK)) == []


def test_a_person_is_silent_after_days_that_they_would_have_worked():
    logs = logs_of(
        reported("steady", 18),
        reported("silent", 16),
        reported("one-day-off", 17),
        reported("irregular", 15, step=3),
    )
    report = run_json("weekly", logs, *WEEK)
    assert found(report) == [("silent", "silent", 6)]
    assert "silent (last call 18 Nov 2026) went silent" in report["warnings"][0]
    assert alerts(logs).exit_code == 1
    assert found(run_json("weekly", logs, "--week", "2026-W46")) == []
    assert found(analyze(logs, "--user", "steady")) == []


def test_someone_who_left_long_ago_or_had_only_a_try_is_not_named():
    assert found(analyze(logs_of(reported("steady", 46), reported("left", 11)))) == []
    assert found(analyze(logs_of(reported("steady", 18), reported("tried", 3)))) == []


def test_a_silent_source_is_named_in_place_of_its_users():
    codex = [Codex(e.id, "dev-2").turns(e).batch() for e in daily("c", 11, model="gpt-5.5")]
    report = analyze(logs_of(reported("dev-1", 18), codex))
    assert [(e["kind"], e["name"], e["last_day"]) for e in report["silences"]] == [
        ("source", "Codex", "2026-11-13")
    ]
