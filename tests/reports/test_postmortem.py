"""Who explains a change in cost, against what, and what merely coincides."""

from pytest import approx

from tests.conftest import logs_of, run, run_json
from tools.simulated.clients import Transcript
from tools.simulated.provider import DAY, Usage

DAY_10 = "--since", "2026-11-12", "--until", "2026-11-12", "--timezone", "UTC"


def session(name, day, calls=1, tokens=100_000, **common):
    """A call of 100,000 tokens costs $0.30."""
    usages = (
        Usage(f"msg_01{name}n{n}", day * DAY + n, write=tokens * 4 // 5, output=0)
        for n in range(calls)
    )
    transcript = Transcript(name, **common)
    for usage in usages:
        transcript.parent = None  # so that no call is a miss
        transcript.turns(usage)
    return transcript.records


def usual_days(days=range(9), **common):
    return [session(f"usual{day}{n}", day, **common) for day in days for n in "ab"]


def headline(*arguments):
    return run("postmortem", *arguments).stdout.splitlines()[0]


def test_one_session_explains_a_day_against_a_usual_one_and_its_version_is_not_blamed():
    runaway = session("runaway", 10, calls=20, tokens=600_000, version="2.1.301")
    logs = logs_of(*usual_days(), session("eve", 9, calls=30), *usual_days([10]), runaway)
    report = run_json("postmortem", logs, *DAY_10)
    assert (report["baseline"]["cost_usd"], report["change_usd"]) == approx((0.6, 20 * 1.8))
    assert sum(each["usd"] for each in report["drivers"]) == approx(36)
    assert [each["name"] for each in report["culprits"]["members"]] == ["runaway"]
    assert report["changes"] == []
    assert "than a usual day, and session runaway explains $35.70" in headline(logs, *DAY_10)
    assert "20 calls whose context reached 480,000 tokens, for $36.00" in headline(logs, *DAY_10)


def test_more_sessions_of_the_usual_size_blame_none_of_them():
    logs = logs_of(*usual_days(range(11)), session("third", 10))
    assert run_json("postmortem", logs, *DAY_10)["culprits"] is None
    assert "Main reason: more calls ($0.30)" in headline(logs, *DAY_10)


def test_a_project_explains_what_no_few_sessions_do():
    batch = [session(f"batch{n}", 10, project="import") for n in range(8)]
    logs = logs_of(*usual_days(range(11)), *batch)
    assert "project import explains all of the rise" in headline(logs, *DAY_10)


def test_a_fall_names_what_fell():
    batch = [session(f"batch{day}", day, calls=5, project="import") for day in range(9)]
    logs = logs_of(*usual_days(range(11)), *batch)
    assert (
        "$1.50 (71%) less than a usual day, and project import explains all of the fall"
        in headline(logs, *DAY_10)
    )


def test_a_version_coincides_if_calls_cost_otherwise_across_sessions():
    def changes(tokens):
        later = [session(f"new{n}", 10, tokens=tokens, version="2.1.301") for n in range(3)]
        report = run_json("postmortem", logs_of(*usual_days(), *later), *DAY_10)
        return [(each["value"], each["sessions"]) for each in report["changes"]]

    assert changes(200_000) == [("2.1.301", 3)]
    assert changes(100_000) == []


def test_a_week_is_still_set_against_the_week_before():
    arguments = logs_of(*usual_days(range(14))), "--since", "2026-11-09", "--until", "2026-11-15"
    baseline = run_json("postmortem", *arguments)["baseline"]
    assert (baseline["since"], baseline["until"]) == ("2026-11-02", "2026-11-08")


def test_the_search_the_baseline_and_an_alert_have_one_usual_day():
    # Weekdays cost $0.60, $0.90 or $1.20, and weekends $0.30. Most later days cost $1.50.
    calls = [2, 3, 4, 3, 3, 1, 1, 2, 4, 3, 80, 3, 5, 5, 5, 5, 5, 5, 5, 5, 5]
    logs = logs_of(*(session(f"s{day}", day, number) for day, number in enumerate(calls)))
    report = run_json("postmortem", logs)
    assert (report["period"]["since"], report["period"]["until"]) == ("2026-11-12",) * 2
    assert report["search"]["median_day_usd"] == approx(0.9)
    assert report["baseline"]["cost_usd"] == approx(0.9)
    assert "against $0.90 on a usual day" in run("alerts", logs, *DAY_10[2:]).stdout


def test_an_incident_in_the_first_days_is_set_against_the_others():
    report = run_json("postmortem", logs_of(session("early", 0, 40), *usual_days(range(1, 9))))
    assert report["period"]["until"] == "2026-11-02"
    assert report["search"]["median_day_usd"] == report["baseline"]["cost_usd"] == approx(0.6)
