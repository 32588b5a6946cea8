"""A team, user or key is one, whether a row names it by id, by alias or by a former alias."""

import json
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import logs_of, run, run_json
from tests.reports.test_owners import DAY_USD, DAY_WASTE_USD, figures, traffic
from tools.simulated import gateway

KEY_HASH = "0123456789abcdef" * 4


def logged(days, name="search", team_id="t-1", size=1):
    """With no `name`, the rows have only ids."""
    for record in list(traffic(team_id, days.stop, size))[2 * days.start :]:
        record["metadata"] |= {
            "user_api_key_team_id": team_id,
            "user_api_key_team_alias": name,
            "user_api_key_user_id": f"u-{team_id}",
            "user_api_key_user_email": name and f"{name}@example.com",
            "user_api_key_hash": KEY_HASH if team_id == "t-1" else team_id,
            "user_api_key_alias": name and f"{name}-prod",
        }
        yield record


def charged(*arguments, by="team"):
    rows = run_json("usage", *arguments, "--per", "month", "--by", by)["rows"]
    return {row[by]: (row["cost_usd"], row["waste_usd"]) for row in rows}


def of_days(days):
    return approx((days * DAY_USD, days * DAY_WASTE_USD))


def mixed_logs():
    """Three days by id in spend rows, two by name in payloads, and a team that has no name."""
    logs_of(logged(range(3, 5)), logged(range(1), None, "t-2"))
    rows = [gateway.spend_row(each) for each in logged(range(3), None)]
    Path("logs/spend.csv").write_text(gateway.spend_csv(rows))
    return "logs"


@pytest.mark.parametrize(
    ("by", "name", "nameless"),
    [
        ("team", "search", "t-2"),
        ("user", "search@example.com", "u-t-2"),
        ("key", "search-prod", "t-2"),
    ],
)
def test_rows_with_only_an_id_are_charged_under_its_name(by, name, nameless):
    assert charged(mixed_logs(), by=by) == {name: of_days(5), nameless: of_days(1)}


@pytest.mark.parametrize(
    "option",
    ["--team T-1", "--team search", "--user u-t-1", f"--key {KEY_HASH}", "--key search-prod"],
)
@pytest.mark.parametrize("redaction", [[], ["--redact"]])
def test_either_spelling_selects_all_of_them(option, redaction):
    assert [*charged(mixed_logs(), *option.split(), *redaction).values()] == [of_days(5)]


def test_a_renamed_team_has_its_latest_name_and_answers_to_the_former():
    logs = logs_of(logged(range(2), "zoo"), logged(range(2, 3), "find"))
    assert charged(logs) == charged(logs, "--team", "zoo") == {"find": of_days(3)}


def test_a_name_that_passed_to_another_team_does_not_join_the_two():
    logs = logs_of(
        logged(range(1), "search"), logged(range(1, 3), "old"), logged(range(3, 7), "search", "t-2")
    )
    assert charged(logs) == {"old": of_days(2), "search": of_days(5)}


def test_spans_name_a_team_by_either_attribute():
    batch = gateway.otlp_batch([*logged(range(1)), *logged(range(1, 3), None)])
    for span in batch["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        span["attributes"].append({"key": "litellm.team.id", "value": {"stringValue": "t-1"}})
    assert charged(logs_of([batch])) == {"search": of_days(3)}


def test_a_name_that_arrives_later_reaches_stored_results():
    nameless = [*logged(range(7), None)]
    others = [*traffic("search", 7)]  # the same hours, by name alone
    logs_of(nameless, others)
    arguments = "whatif", "logs", "--team", "search", "--policy", "ttl:1h"
    assert run_json(*arguments, "--db", "ledger")["actual_usd"] == approx(7 * DAY_USD)
    logs_of(nameless, others, logged(range(7, 8)))
    later = run_json(*arguments, "--db", "ledger")
    assert later["actual_usd"] == approx(15 * DAY_USD)
    # With the long lifetime, a day writes 12,000 tokens and reads 10,000.
    assert later["policies"][0]["cost_usd"] == approx(15 * (12_000 * 6 + 10_000 * 0.3) / 1e6)


def test_reports_are_those_of_logs_that_always_had_the_name():
    def reports(records):
        with cachelens.load(logs_of(records), timezone="UTC") as logs:
            return [figures(logs.analyze()), figures(logs.weekly("2026-W46"))]

    assert reports([*logged(range(9), None), *logged(range(9, 14))]) == reports(logged(range(14)))


def test_ids_are_no_labels_of_the_users():
    tagged = [each | {"request_tags": ["batch"]} for each in logged(range(1))]
    logs = logs_of(tagged, logged(range(1, 2)), logged(range(2, 3), None))
    assert charged(logs, by="labels") == {'{"tags":"batch"}': of_days(1), None: of_days(2)}
    assert "id:" not in run("usage", logs, "--by", "nothing").stderr
    run("export", "all.parquet", logs)
    assert "id:" not in json.dumps(run_json("sql", "SELECT labels FROM requests", "all.parquet"))


def test_a_copy_with_ids_and_no_tags_does_not_hide_the_tags():
    tagged = [each | {"request_tags": ["batch"]} for each in logged(range(1))]
    assert charged(logs_of(logged(range(1)), tagged), by="tag") == {"batch": of_days(1)}
