"""The plan starts from today, is safe, stays put, and credits what was done.

Opus 4.8 has a window of a million. A million of its tokens cost $0.50 to read and $6.25 to write.
"""

import json
import os
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from benchmarks.walk_forward import walk
from tests.conftest import SAMPLES, analyze, logs_of, run, run_json
from tests.sections.planted import (
    LONG,
    LONG_TASK,
    READ,
    WRITE,
    calls_of,
    one_task,
    planned,
    settings_of,
    twice,
)
from tools.simulated.clients import Transcript, codex_rollout, write_log
from tools.simulated.provider import DAY, MONDAY, Cache, Usage

OPUS, OLD, NEW = "claude-opus-4-8", "2.1.333", "2.1.334"
WEEK = 7 * DAY


def growing(name, at, calls, version=NEW, trigger=None, kind="auto", **common):
    """It grows by 5,000 tokens a call from 20,000. A compaction at the trigger leaves 30,000."""
    cache, transcript = Cache(name, OPUS), Transcript(name, version=version, **common)
    prompt = 15_000
    for n in range(calls):
        prompt, intact = prompt + 5000, None
        if trigger and prompt > trigger:
            sizes = {"trigger": kind, "preTokens": prompt}
            transcript.line(
                "system", at + 10 * n - 1, subtype="compact_boundary", compactMetadata=sizes
            )
            prompt, intact = 30_000, 20_000
        transcript.turns(cache.call(at + 10 * n, prompt, 0, intact))
    return transcript.records


def test_an_upgrade_is_an_action_and_a_setting_gets_only_the_rest():
    logs = logs_of(growing("a", 0, 150, OLD), growing("b", DAY, 150, OLD))
    report = analyze(logs)
    upgrade, window = planned(report)
    sizes = "compact:367000", window["policy"]
    default, own = run_json("whatif", logs, "--policy", sizes[0], "--policy", sizes[1])["policies"]
    assert upgrade["title"] == "Upgrade Claude Code to 2.1.334 or later"
    assert upgrade["saving_usd"] == approx(default["saving_usd"])
    assert window["saving_usd"] == approx(own["saving_usd"] - default["saving_usd"])
    assert report["plan"]["saving_usd"] == approx(own["saving_usd"])


def test_after_an_upgrade_its_saving_is_in_the_baseline():
    old = growing("a", 0, 150, OLD), growing("b", DAY, 150, OLD)
    upgrade, window = planned(analyze(logs_of(*old)))
    report = analyze(logs_of(*old, growing("c", WEEK, 3)))
    assert [each["saving_usd"] for each in planned(report)] == [approx(window["saving_usd"])]
    plan, saved_usd = report["plan"], upgrade["saving_usd"] + window["saving_usd"]
    assert plan["already_saved_usd"] == approx(upgrade["saving_usd"])
    assert plan["cost_usd"] == approx(report["totals"]["cost_usd"] - saved_usd)


def test_sessions_that_pass_the_default_overrule_it():
    logs = logs_of(growing("a", 0, 150), growing("b", DAY, 150))
    (window,) = planned(analyze(logs))
    (own,) = run_json("whatif", logs, "--policy", window["policy"])["policies"]
    assert window["saving_usd"] == approx(own["saving_usd"])


def test_a_saving_in_one_session_is_shown_but_not_planned():
    logs = logs_of(one_task(calls_of(LONG_TASK)))
    report = analyze(logs)
    assert (len(report["actions"]), planned(report), report["plan"]["saving_usd"]) == (1, [], 0)
    assert "Nothing to change yet" in run("analyze", logs).stdout


def unpaused_weeks(weeks):
    """The 5-minute cache would write each session's 59,000 tokens for less, and lose nothing."""
    prompts = range(10_000, 60_000, 1000)
    return [
        one_task(calls_of(prompts, name=f"w{n}", at=n * WEEK, ttl=3600), "ok", Transcript(f"w{n}"))
        for n in range(weeks)
    ]


@pytest.mark.parametrize(("weeks", "is_in_plan"), [(7, False), (8, True)])
def test_a_shorter_lifetime_needs_eight_weeks(weeks, is_in_plan):
    (action,) = analyze(logs_of(*unpaused_weeks(weeks)))["actions"]
    assert (action["policy"], action["is_in_plan"]) == ("ttl:5m", is_in_plan)
    assert action["saving_usd"] == approx(weeks * 59_000 * (LONG - WRITE))


def paused(name, at, ttl):
    """Twelve calls of 50,000 tokens, twenty minutes apart."""
    calls = calls_of([50_000] * 12, gap=1200, name=name, at=at, ttl=ttl)
    return Transcript(name).turns(*calls).records


PAUSED_SAVING = 50_000 * (12 * WRITE - LONG - 11 * READ)  # of the 1-hour cache, in one session


def test_a_quiet_week_keeps_the_advice_of_earlier_ones_and_sees_none_later():
    quiet = one_task(calls_of([10_000] * 30, name="q", at=2 * WEEK), "ok", Transcript("q"))
    logs = logs_of(paused("a", 0, 300), paused("b", WEEK, 300), quiet, paused("c", 3 * WEEK, 300))
    (action,) = planned(run_json("weekly", logs, "--week", "2026-W47"))
    loss_usd = 10_000 * (LONG - WRITE)
    assert (action["policy"], action["saving_usd"]) == ("ttl:1h", approx(-loss_usd))
    assert action["evidence"]["saving_usd"] == approx(2 * PAUSED_SAVING - loss_usd)
    shown = run("weekly", logs, "--week", "2026-W47", "--timezone", "UTC").stdout
    assert "This change would have saved $3.55 since 2 Nov 2026." in shown


@pytest.mark.parametrize(
    ("earlier", "later", "sign", "words"),
    [
        (300, 3600, 1, "has saved about $1.78. Keep it."),
        (3600, 300, -1, 'has cost about $1.78. To undo it, set promptCacheTtl to "1h"'),
    ],
)
def test_a_new_lifetime_is_credited_by_a_replay_of_the_old(earlier, later, sign, words):
    logs = logs_of(paused("a", 0, earlier), paused("b", WEEK, later))
    (held,) = analyze(logs)["in_force"]
    assert (held["name"], held["since"]) == ("promptCacheTtl", "2026-11-09")
    assert held["saved_usd"] == approx(sign * PAUSED_SAVING)
    weekly = "weekly", logs, "--week", "2026-W46", "--timezone", "UTC"
    assert words.split(". To")[0] in run(*weekly, "--markdown").stdout
    assert words in run(*weekly).stdout


def test_a_window_that_the_logs_show_is_credited_and_kept():
    earlier = growing("a", 0, 60), growing("b", DAY, 60)
    logs = logs_of(*earlier, growing("c", WEEK, 60, trigger=217_000))
    report = analyze(logs)
    (held,) = report["in_force"]
    assert (held["name"], held["value"], held["since"]) == (
        "autoCompactWindow",
        250_000,
        "2026-11-09",
    )
    # With no compaction, call 41 would have read 215,000 tokens and written 5,000, and each of the
    # 19 after it would have read 190,000 more. The summary read those 215,000, and wrote 10,000.
    uncompacted = 215_000 * 0.5 + 5000 * 6.25 + 19 * 190_000 * 0.5
    compacted = 215_000 * 0.5 + 10_000 * 25 + 20_000 * 0.5 + 10_000 * 6.25
    assert held["saved_usd"] == approx((uncompacted - compacted) / 1e6)
    assert planned(report) == [] and report["totals"]["waste_usd"] == 0


@pytest.mark.parametrize(
    "sessions",
    [
        [growing("a", 0, 60, trigger=217_000, kind="manual")],
        [growing("a", 0, 60, trigger=217_000), growing("b", DAY, 60)],  # it no longer holds
        [growing("a", 0, 90, trigger=367_000)],  # the default
        [growing("a", 0, 60, trigger=167_000)],  # a plan may give the model no more
    ],
)
def test_other_compactions_show_no_setting(sessions):
    assert analyze(logs_of(*sessions))["in_force"] == []


def test_an_upgrade_that_was_made_is_credited():
    logs = logs_of(growing("a", 0, 10, OLD), growing("b", WEEK, 90, trigger=367_000))
    (held,) = analyze(logs)["in_force"]
    uncompacted = 365_000 * 0.5 + 5000 * 6.25 + 19 * 340_000 * 0.5
    compacted = 365_000 * 0.5 + 10_000 * 25 + 20_000 * 0.5 + 10_000 * 6.25
    assert (held["name"], held["value"], held["since"]) == ("version", NEW, "2026-11-09")
    assert held["saved_usd"] == approx((uncompacted - compacted) / 1e6)


def test_a_fault_that_has_stopped_is_no_action():
    report = analyze(SAMPLES)
    (ended,) = report["ended"]
    assert (ended["cause"], ended["since"], ended["until"]) == (
        "system_changed",
        "2026-11-17",
        "2026-11-19",
    )
    assert ended["waste_usd"] == approx(report["causes"][0]["rebilled_usd"])
    assert "system_changed" not in [each["cause"] for each in report["actions"]]


def switching(day, is_faulty):
    models = ("claude-sonnet-4-5", "claude-sonnet-4-6") * 4
    calls = [
        Usage(f"msg_01d{day}n{n}", day * DAY + n, write=20_000, model=model)
        for n, model in enumerate(models)
    ]
    healthy = calls_of([20_000] * 8, name=f"d{day}", at=day * DAY)
    return Transcript(f"d{day}").turns(*(calls if is_faulty else healthy)).records


@pytest.mark.parametrize(
    ("days", "has_ended"), [("xx..", True), ("xx.", False), ("x..x...", False), ("x.x...", True)]
)
def test_a_fault_has_ended_once_it_stays_away_longer_than_it_ever_did(days, has_ended):
    report = analyze(logs_of(*(switching(day, mark == "x") for day, mark in enumerate(days))))
    is_advised = "model_switch" in [each["cause"] for each in planned(report)]
    assert (bool(report["ended"]), is_advised) == (has_ended, not has_ended)


def own_logs(home, project):
    """Two long sessions in this machine's own folder, run in a project that exists."""
    project.mkdir(exist_ok=True)
    for number, records in enumerate(twice(calls_of(LONG_TASK), cwd=str(project))):
        write_log(home / f".claude/projects/shop/{number}.jsonl", records)


def write_settings(path, settings, at=WEEK):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings))
    os.utime(path, (MONDAY + at,) * 2)


def window(tokens):
    return {"autoCompactWindow": tokens}


PER_MODEL = {"modelSettings": {"claude-sonnet-4-6": window(240_000)}}
VARIABLE = {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "250000"}}


@pytest.mark.parametrize(
    ("user", "project", "local", "shell", "value"),
    [
        (window(210_000), {}, {}, "", 210_000),
        (window(210_000), window(220_000), {}, "", 220_000),
        (window(210_000), window(220_000), window(230_000), "", 230_000),
        (window(210_000) | PER_MODEL, {}, {}, "", 240_000),
        (PER_MODEL, window(220_000), {}, "", 220_000),
        (VARIABLE, {}, window(230_000), "260000", 250_000),
        (PER_MODEL, {}, {}, "260000", 260_000),
    ],
)
def test_the_value_in_force_is_the_one_that_the_client_takes(
    scratch_home, tmp_path, monkeypatch, user, project, local, shell, value
):
    """Each row is what Claude Code 2.1.358 answered to /autocompact."""
    own_logs(scratch_home, tmp_path / "shop")
    write_settings(scratch_home / ".claude/settings.json", user)
    write_settings(tmp_path / "shop/.claude/settings.json", project)
    write_settings(tmp_path / "shop/.claude/settings.local.json", local)
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", shell)
    report = analyze()
    assert ([each["value"] for each in report["in_force"]], report["actions"]) == ([value], [])


def test_settings_speak_only_for_this_machines_logs(scratch_home):
    write_settings(scratch_home / ".claude/settings.json", window(300_000))
    report = analyze(logs_of(*twice(calls_of(LONG_TASK))))
    assert (report["in_force"], settings_of(*planned(report))) == ([], window(300_000))


def test_later_sessions_overrule_a_setting(scratch_home, tmp_path):
    own_logs(scratch_home, tmp_path / "shop")
    write_settings(scratch_home / ".claude/settings.json", window(150_000), at=-DAY)
    report = analyze()
    assert (report["in_force"], settings_of(*planned(report))) == ([], window(300_000))


def test_a_stronger_key_of_the_users_gets_the_value_too(scratch_home, tmp_path):
    own_logs(scratch_home, tmp_path / "shop")
    per_model = {"modelSettings": {"claude-sonnet-4-6": window(900_000)}}
    write_settings(scratch_home / ".claude/settings.json", per_model)
    assert settings_of(*planned(analyze())) == {
        "autoCompactWindow": 300_000,
        "modelSettings.claude-sonnet-4-6.autoCompactWindow": 300_000,
    }


def test_what_an_administrator_has_set_is_not_in_the_plan(scratch_home, tmp_path, monkeypatch):
    own_logs(scratch_home, tmp_path / "shop")
    monkeypatch.setenv("ProgramFiles", str(tmp_path))
    write_settings(tmp_path / "ClaudeCode/managed-settings.json", window(900_000))
    (action,) = analyze()["actions"]
    assert not action["is_in_plan"] and "Only an administrator" in action["doubt"]


def test_a_redacted_report_reads_the_settings_and_names_no_path(scratch_home, tmp_path):
    own_logs(scratch_home, tmp_path / "secret")
    write_settings(tmp_path / "secret/.claude/settings.json", window(220_000))
    report = analyze("--redact")
    assert report["in_force"][0]["value"] == 220_000 and "secret" not in json.dumps(report)


def test_codexs_limit_is_read_from_its_toml(scratch_home):
    for name in "ab":
        calls = calls_of([20_000, *[200_000] * 40], 60, name, model="gpt-5.5", is_automatic=True)
        write_log(scratch_home / f".codex/sessions/{name}.jsonl", codex_rollout(name, calls))
    assert planned(analyze())
    Path(scratch_home, ".codex/config.toml").write_text("model_auto_compact_token_limit = 150_000")
    report = analyze()
    assert (report["in_force"][0]["value"], report["actions"]) == (150_000, [])


def test_the_plan_holds_on_weeks_that_it_has_not_seen():
    """Busy weeks have pauses and long sessions. Alone, the quiet one favours the 5-minute cache."""
    sessions = []
    for week, calls in enumerate([55, 65, 50, 0, 68, 45, 60, 66, 52, 64]):
        at = week * WEEK
        for n in range(2):
            name = f"w{week}s{n}"
            if calls:
                sessions.append(Transcript(name, version=NEW).turns(*busy(name, at, calls)).records)
            else:
                quiet = calls_of(range(20_000, 80_000, 1000), name=name, at=at, ttl=3600)
                sessions.append(one_task(quiet, "ok", Transcript(name, version=NEW)))
    with cachelens.load(logs_of(*sessions), timezone="UTC") as logs:
        found = walk(logs._calls)
    assert min(found.saved_usd.values()) > 0
    assert 1 <= len(found.windows) <= 2
    assert found.kept_share >= 0.8


def busy(name, at, calls):
    """Every tenth call follows a pause of ten minutes."""
    cache = Cache(name, OPUS, ttl=3600)
    return [cache.call(at + 10 * n + 600 * (n // 10), 20_000 + 5000 * n, 0) for n in range(calls)]
