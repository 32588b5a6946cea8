"""A plan for several people. Each has a session a day, of six calls with 100,000 tokens."""

from pathlib import Path

import pytest

from tests.conftest import analyze, logs_of, run, run_json
from tools.simulated.provider import DAY, Cache, Usage
from tools.simulated.team import Developer
from tools.simulated.telemetry import ClaudeCode

MANAGED = "/etc/claude-code/managed-settings.json"
DAYS = 3
# Ten minutes apart, all six calls write. With an hour, one writes at $6 and five read at $0.30.
GAIN_USD = DAYS * 0.1 * (6 * 3.75 - 6 - 5 * 0.3)
LOSS_USD = DAYS * 0.1 * (6 - 3.75)  # a minute apart, only the one write is dearer


def person(name, gap_seconds, ttl=300, **resource):
    batches = []
    for day in range(DAYS):
        cache = Cache(f"{name}d{day}", ttl=ttl)
        calls = (cache.call(day * DAY + gap_seconds * n, 100_000, output=0) for n in range(6))
        batches.append(ClaudeCode(cache.name, name, **resource).turns(*calls).batch())
    return batches


def lifetime(report):
    (action,) = (each for each in report["actions"] if each["policy"] == "ttl:1h")
    assert action["is_in_plan"]
    return action


def figures(savings):
    return {each["name"]: round(each["saving_usd"], 3) for each in savings}


def test_a_value_that_suits_nearly_all_is_a_managed_setting_and_names_whom_it_costs_more():
    pausing = [person(f"dev-{n}", 600, **{"team.id": f"team-{n % 2}"}) for n in range(8)]
    logs = logs_of(*pausing, person("has-it", 600, ttl=3600), person("brisk", 60))
    action = lifetime(report := analyze(logs))
    assert [(e["file"], e["name"], e["value"]) for e in action["settings"]] == [
        (MANAGED, "promptCacheTtl", "1h")
    ]
    assert action["saving_usd"] == pytest.approx(8 * GAIN_USD - LOSS_USD)
    reach = action["reach"]
    assert figures(reach["gaining"]) == {f"dev-{n}": round(GAIN_USD, 3) for n in range(8)}
    assert (figures(reach["losing"]), reach["in_force"]) == (
        {"brisk": -round(LOSS_USD, 3)},
        ["has-it"],
    )
    people = {each["name"]: each for each in report["people"]}
    assert sum(e["saving_usd"] for e in people.values()) == pytest.approx(
        report["plan"]["saving_usd"]
    )
    assert people["dev-0"]["cost_usd"] == pytest.approx(DAYS * 0.1 * 6 * 3.75)
    assert people["dev-0"]["waste_usd"] == pytest.approx(DAYS * 0.1 * 5 * (3.75 - 0.3))
    assert report["sessions"][0]["user"] == "dev-0"
    printed = " ".join(run("analyze", logs).stdout.split())
    assert "In force already for has-it. It would have cost more for brisk ($0.68)." in printed
    assert "cachelens apply" not in printed


def test_a_value_that_suits_only_some_is_for_them_even_where_all_together_would_lose():
    logs = logs_of(person("pausing", 600), *(person(f"dev-{n}", 60) for n in range(7)))
    action = lifetime(analyze(logs))
    assert GAIN_USD < 7 * LOSS_USD and action["saving_usd"] == pytest.approx(GAIN_USD)
    assert [each["file"] for each in action["settings"]] == ["~/.claude/settings.json"]
    assert [len(action["reach"][each]) for each in ("gaining", "losing")] == [1, 7]
    assert "Only for pausing." in run("analyze", logs).stdout


def test_a_report_on_one_person_names_no_other():
    logs = logs_of(person("dev-1", 600), person("dev-2", 600))
    report = analyze(logs, "--user", "dev-1")
    assert (lifetime(report)["reach"], report["people"]) == (None, [])
    assert "dev-2" not in str(report)
    assert "dev-" not in str(analyze(logs, "--redact"))


def test_apply_takes_no_setting_from_other_peoples_calls():
    logs = logs_of(person("pausing", 600), person("brisk", 60))
    refused = run("apply", logs, "--dry-run")
    assert refused.exit_code == 2 and "Name yourself with --user" in refused.stderr
    assert '+  "promptCacheTtl"' in run("apply", logs, "--dry-run", "--user", "pausing").stdout
    assert "Nothing to change" in run("apply", logs, "--dry-run", "--user", "brisk").stdout


def test_a_window_for_all_costs_more_for_one_who_has_a_smaller_one():
    def simulated(name, **habits):
        developer = Developer(name, "t", 3600, has_other_events=False, daily_sessions=1, **habits)
        return [batch for day in range(4) for _, batch in developer.batches(day)]

    def lean(tokens):
        return simulated("lean", trigger_tokens=tokens, growth_tokens=100, session_calls=300)

    own_usd, raised_usd = (
        analyze(logs_of(lean(e)))["totals"]["cost_usd"] for e in (67_000, 167_000)
    )
    report = analyze(logs_of(*(simulated(f"dev-{n}") for n in range(9)), lean(67_000)))
    (action,) = (e for e in report["actions"] if (e["policy"] or "").startswith("compact"))
    assert action["policy"] == "compact:167000" and action["reach"]["is_for_all"]
    losses = figures(action["reach"]["losing"])
    assert losses == {"lean@example.com": pytest.approx(own_usd - raised_usd, rel=0.2)}
    assert [(e["value"], e["people"]) for e in report["in_force"]] == [(100_000, [*losses])]


def test_people_are_put_in_teams_by_name_or_id_and_a_change_there_shows_at_once():
    def calling(name, **resource):
        return ClaudeCode(name, name, **resource).turns(Usage(f"msg_{name}", 0, input=9)).batch()

    logged = {"team.id": "logged"}
    logs = logs_of(
        [
            calling("a", **logged),
            calling("b", **{"user.email": "b@example.com"}),
            calling("c", **logged),
        ]
    )

    def teams(text):
        Path("cachelens.toml").write_text(f"[teams]\n{text}")
        rows = run_json("usage", logs, "--by", "user,team", "--db", "ledger")["rows"]
        return {each["user"][0]: each["team"] for each in rows}

    assert teams('web = ["A", "b"]') == {"a": "web", "b": "web", "c": "logged"}
    assert teams('app = ["B@example.com"]') == {"a": "logged", "b": "app", "c": "logged"}
    Path("cachelens.toml").write_text('[teams]\nweb = ["a"]\napp = ["a"]')
    assert "`a` is in the teams `web` and `app`" in run("usage", logs).stderr
