"""--team, --user and --key: a report holds their calls, says so, and tells nothing of others."""

import csv
import json
import re
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from cachelens.render.scripts import page_script
from tests.conftest import ROOT, logs_of, run, run_json
from tools.simulated import gateway
from tools.simulated.provider import DAY, Cache

# A day is a write of 10,000 tokens, and after a pause one of 12,000, with no output.
DAY_USD, DAY_WASTE_USD = 22_000 * 3.75e-6, 10_000 * (3.75e-6 - 0.3e-6)


def traffic(team, days=14, size=1):
    for day in range(days):
        name = f"{team}{day}"
        cache = Cache(name)
        for at, tokens in ((0, 10_000), (900, 12_000)):
            logged = gateway.payload(cache.call(day * DAY + at, tokens * size, 0), name, team=team)
            logged["metadata"]["user_api_key_user_email"] = f"{team}@example.com"
            logged["metadata"]["user_api_key_project_alias"] = f"{team}-app"
            yield logged


def reports_of(logs):
    return [
        logs.analyze(),
        logs.weekly("2026-W46"),
        logs.postmortem(),
        logs.compare("2026-11-09"),
        logs.usage("month", ["team", "user", "key"]),
        logs.whatif("ttl:1h"),
        logs.session("search3"),
        logs.explain("msg_01search3n2"),
        logs.reconcile(ROOT / "docs/examples/bill.csv"),
    ]


def figures(report):
    """All but what tells of the files, or of the narrowing itself."""
    found = {k: v for k, v in report.to_dict().items() if k not in ("ingest", "owners", "warnings")}
    return re.sub(r'"line": \d+', "", json.dumps(found))


def test_every_report_of_a_team_equals_that_of_logs_with_no_other_team():
    with cachelens.load(logs_of(traffic("search")), timezone="UTC") as logs:
        alone = [*map(figures, reports_of(logs))]
    mixed = logs_of([*traffic("rival", size=7), *traffic("search")])
    with cachelens.load(mixed, timezone="UTC", team="Search") as logs:
        assert [*map(figures, reports_of(logs))] == alone
        assert logs.sessions()["team"].unique().to_list() == ["search"]


def test_every_form_says_whose_it_is_and_names_nobody_else(capsys):
    broken = next(traffic("rival")) | {"prompt_tokens": "rival"}
    logs_of(traffic("search"))
    Path("logs/rival.log").write_text("\n".join(map(json.dumps, [*traffic("rival"), broken])))
    with cachelens.load("logs", timezone="UTC", team="search") as logs:
        reports = reports_of(logs)
    for report in reports:
        report.show()
        shown, page = capsys.readouterr().out, report.to_html()
        assert shown.startswith("Only team search.\n") and "<title>Team search · " in page
        assert report.to_dict()["owners"] == {"team": "search"}
        page = page.replace(page_script(has_explorer=True).text, "")  # code, which says "rivals"
        assert "rival" not in (shown + page + json.dumps(report.to_dict())).replace('"rivals"', "")
    analysis, weekly = reports[:2]
    assert "56 were billed" not in analysis.to_html()
    assert "some of these calls may be missing" in analysis.to_html()
    assert any("rival.log:29" in warning for warning in analysis.warnings)
    assert weekly.to_markdown().startswith("Only team `search`.\n")
    assert "rival" not in weekly.to_markdown()
    assert "the gap holds everyone else's calls" in reports[-1].to_html().replace("&#39;", "'")


@pytest.mark.parametrize(
    "option", ["--team search", "--user search@example.com", "--key SEARCH-PROD"]
)
def test_the_chargeback_row_is_what_the_owner_is_shown(option):
    logs = logs_of(traffic("search"), traffic("rival", size=7))
    (row,) = run_json("usage", logs, "--per", "month", "--by", "team", *option.split())["rows"]
    assert (row["team"], row["cost_usd"], row["waste_usd"]) == (
        "search",
        approx(14 * DAY_USD),
        approx(14 * DAY_WASTE_USD),
    )


def test_an_export_and_a_query_hold_only_the_team():
    logs = logs_of(traffic("search"), traffic("rival"))
    for name in ("own.csv", "own.parquet"):
        assert run("export", name, logs, "--team", "search").exit_code == 0
    rows = csv.DictReader(Path("own.csv").read_text().splitlines())
    assert [row["team"] for row in rows] == ["search"] * 28
    query = "SELECT team, count(*) AS n FROM requests GROUP BY team"
    assert run_json("sql", query, "own.parquet")["rows"] == [{"team": "search", "n": 28}]
    assert run_json("sql", query, logs, "--team", "rival")["rows"] == [{"team": "rival", "n": 28}]


def test_history_from_files_that_are_gone_is_the_teams_own():
    logs = logs_of(traffic("search", 1), traffic("rival", size=7), traffic("third", 1))
    run_json("usage", logs, "--db", "ledger")
    for name in "01":
        Path(f"logs/{name}.log").unlink()
    ingest = run_json("analyze", logs, "--db", "ledger", "--team", "search")["ingest"]
    assert (ingest["gone_requests"], ingest["gone_usd"]) == (2, approx(DAY_USD))


def test_an_unknown_name_lists_the_known_ones_but_not_on_the_page():
    logs = logs_of(traffic("search", 1), traffic("rival", 1, size=7))
    result = run("usage", logs, "--team", "serach", "--key", "search-prod", "--html", "page.html")
    assert result.stderr.splitlines() == [
        "No call belongs to team serach and API key search-prod.",
        "Teams in the logs: rival, search.",
    ]
    assert "rival" not in Path("page.html").read_text()
    assert "API keys in the logs: rival-prod," in run("weekly", logs, "--key", "x").stderr
    assert "Projects in the logs: rival-app," in run("usage", logs, "--project", "x").stderr


def test_the_calls_of_others_cannot_be_looked_up():
    logs = logs_of(traffic("search", 1), traffic("rival", 1))
    for command, name in (("explain", "msg_01rival0n2"), ("session", "rival0")):
        result = run(command, name, logs, "--team", "search")
        assert result.exit_code == 1 and "of team search starts with" in result.stderr


def test_a_predecessor_of_another_user_is_withheld_with_its_text():
    cache, records = Cache("a"), []
    for at, user in enumerate(("first", "second")):
        texts = ["Hi", "Yes?", "So"][: 1 + 2 * at]
        messages = gateway.conversation(f"Written by {user}. " + "Be brief. " * 2000, texts)
        records.append(
            gateway.payload(cache.call(30 * at, 5000 + 50 * at, intact=0), "shared", messages)
        )
        records[-1]["metadata"]["user_api_key_user_id"] = user
    arguments = "explain", "msg_01an2", logs_of(records)
    assert "Written by first" in run(*arguments).stdout
    shown = run(*arguments, "--user", "second").stdout
    assert "System prompt changed" in shown and "someone else's" in shown
    assert "by first" not in shown and "msg_01an1" not in shown


def test_a_redacted_report_is_narrowed_by_the_name_or_its_pseudonym():
    logs = logs_of(traffic("search", 1), traffic("rival", 1, size=7))
    report = run_json("usage", logs, "--team", "Search", "--redact")
    assert report["totals"]["cost_usd"] == approx(DAY_USD)
    assert "search" not in json.dumps(report).lower().replace("web_search", "")
    assert run_json("usage", logs, "--team", report["owners"]["team"], "--redact") == report
