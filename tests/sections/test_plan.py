"""Each lever on planted logs. Prices are Sonnet 4.6's, and every saving is worked out by hand."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from cachelens.replay.candidates import knee
from cachelens.replay.replayer import Effect
from tests.conftest import ROOT, SAMPLES, analyze, logs_of, run, run_json
from tests.sections.planted import (
    INPUT,
    LONG,
    LONG_TASK,
    OUTPUT,
    READ,
    WRITE,
    calls_of,
    one_task,
    planned,
    settings_of,
    twice,
)
from tools.simulated import gateway, sdk
from tools.simulated.clients import PiSession, Transcript, codex_rollout, orchestrator_lines
from tools.simulated.provider import Cache, Usage, iso


def compacted_long_task_usd(carried, reread):
    """From its second call on. Half of the base prompt stays cached."""
    after = 20_000 + carried
    summarizing = 20_000 * READ + 280_000 * INPUT + 10_000 * OUTPUT
    restarting = 10_000 * READ + (after - 10_000) * WRITE
    rereading = reread * WRITE + (20 * after + 190 * reread / 20) * READ
    return summarizing + restarting + rereading + 20 * (after + reread) * READ


def test_compaction_pays_for_its_summary_its_rewrite_and_the_files_read_again():
    report = analyze(logs_of(*twice(calls_of(LONG_TASK))))
    (action,) = report["actions"]
    logged = 20_000 * READ + 280_000 * WRITE + 40 * 300_000 * READ
    assert (action["low_usd"], action["saving_usd"], action["high_usd"]) == approx(
        [
            2 * (logged - compacted_long_task_usd(*assumed))
            for assumed in ((22_000, 27_000), (17_000, 10_000), (14_000, 0))
        ]
    )
    assert action["settings"] == [
        {
            "client": "claude-code",
            "file": "~/.claude/settings.json",
            "name": "autoCompactWindow",
            "value": 300_000,
            "key": ["autoCompactWindow"],
        }
    ]
    assert action["tradeoff"].startswith("2 more compactions.")
    assert report["plan"]["cost_usd"] == approx(report["totals"]["cost_usd"] - action["saving_usd"])


def test_what_follows_a_compaction_is_measured_where_the_logs_have_one():
    cache, transcript = Cache("y"), Transcript("compacted")
    transcript.turns(*(cache.call(n, 20_000 + 1000 * n, 0) for n in range(90)))
    sizes = {"trigger": "auto", "durationMs": 70_000}
    transcript.line("system", 99, subtype="compact_boundary", compactMetadata=sizes)
    transcript.turns(cache.call(100, 50_000, 0, intact=20_000))
    transcript.turns(*(cache.call(100 + n, 50_000 + 1600 * n, 0) for n in range(1, 21)))
    action = analyze(logs_of(transcript.records, one_task(calls_of(LONG_TASK))))["actions"][0]
    found = action["aftermath"]
    assert (found["compactions"], found["kept_share"]) == (1, 1)
    assert (found["carried_tokens"]["expected"], found["reread_tokens"]["expected"]) == (
        30_000,
        20 * 600,
    )
    assert "about 1 min 10 s each" in action["tradeoff"]


def test_the_knee_is_the_fewest_compactions_that_keep_three_quarters_of_the_saving():
    curve = {100: Effect(100, 90), 167: Effect(83, 30), 217: Effect(74, 15), 400: Effect(20, 2)}
    assert knee(list(curve), curve.get) == 167


def test_an_idle_session_is_compacted_while_its_cache_is_warm():
    cache = Cache("x", ttl=3600)
    calls = [cache.call(0, 20_000, 0), cache.call(10, 150_000, 0), cache.call(7300, 150_000, 0)]
    (action,) = analyze(logs_of(one_task(calls)))["actions"][:1]
    (idle,) = run_json("whatif", "logs", "--policy", "idle:100k")["policies"]
    summarizing = 150_000 * READ + 10_000 * OUTPUT
    assert idle["saving_usd"] == approx(150_000 * LONG - summarizing - 37_500 * LONG)
    assert '"CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS": "100000"' in idle["change"]
    assert action["saving_usd"] >= idle["saving_usd"]


def test_a_limit_on_tool_output_allows_for_fetching_the_rest():
    records = one_task(calls_of([20_000, *[27_500] * 41]), "x" * 30_000)
    (action,) = analyze(logs_of(records))["actions"]
    assert settings_of(action) == {"bashOutputMaxChars": 16_000}
    # All that is left of the 7,500 tokens is a preview of 500.
    carrying = WRITE + 40 * READ
    assert (action["low_usd"], action["saving_usd"], action["high_usd"]) == approx(
        (-27_500 * READ, 3500 * carrying - 0.5 * 24_000 * READ, 7000 * carrying)
    )
    assert not action["is_in_plan"] and action["doubt"] == "It may as well cost money."


@pytest.mark.parametrize(
    ("tokens", "model", "pinged"),
    [
        (240_000, "claude-sonnet-4-6", True),  # its rule asks for about 230,000 tokens
        (220_000, "claude-sonnet-4-6", False),
        (240_000, "claude-sonnet-4-5", False),
    ],
)
def test_pi_is_told_its_keep_alive_only_where_it_would_ping(tokens, model, pinged):
    logs = logs_of(PiSession().turns(*calls_of([tokens] * 2, gap=400, model=model)).records)
    found = [each for each in analyze(logs)["actions"] if "cacheWarming" in settings_of(each)]
    # One ping in the pause, and six in the half hour after the last call.
    saving_usd = tokens * (WRITE - READ - 7 * READ)
    assert [each["saving_usd"] for each in found] == approx([saving_usd] * pinged)


def gpt_calls(count, gap_seconds, session=None):
    """Each writes its whole prompt. GPT-6.1 Sol's million cost $2, or $2.50 and $5 to write."""
    records = []
    for n in range(count):
        usage = Usage(f"c{session}{n}", n * gap_seconds, 50_000, output=0, model="gpt-6.1-sol")
        reply = sdk.completion(usage)
        reply["usage"]["prompt_tokens_details"]["cache_write_tokens"] = 50_000
        records.append({"ts": iso(usage.at), "session_id": session or usage.id, "response": reply})
    return records


def test_calls_that_never_read_are_told_to_turn_openais_writes_off():
    (action,) = planned(analyze(logs_of(gpt_calls(10, 60))))
    assert (action["policy"], action["saving_usd"]) == ("none", approx(10 * 50_000 * 0.5e-6))
    assert '"prompt_cache_options": {"mode": "explicit"}' in action["change"]


def test_long_pauses_are_told_openais_twelve_hours():
    (action,) = planned(analyze(logs_of(gpt_calls(9, 7200, "a"), gpt_calls(9, 7200, "b"))))
    # One pause in six holds the end of the twelve hours. A read costs $0.10.
    kept_usd = 50_000 * (5 + 8 * (5 / 6 + 0.1 * 5 / 6)) / 1e6
    assert (action["policy"], action["saving_usd"]) == (
        "ttl:12h",
        approx(2 * (9 * 50_000 * 2.5e-6 - kept_usd), rel=1e-4),
    )
    assert '"prompt_cache_options": {"ttl": "12h"}' in action["change"]


def test_a_short_window_that_wins_stands_beside_the_plan():
    report = analyze(SAMPLES / "voice.log")
    (fixed,) = run_json("whatif", SAMPLES / "voice.log", "--policy", "fixed:6")["policies"]
    window, stepped = report["actions"]
    assert (window["policy"], window["saving_usd"]) == ("fixed:6", approx(fixed["saving_usd"]))
    assert (window["is_in_plan"], stepped["is_in_plan"]) == (False, True)
    assert "cachelens depth" in run("analyze", SAMPLES / "voice.log").stdout


def test_a_short_window_is_not_advised_once_the_latest_calls_have_it():
    later = ROOT / "docs/examples/after/voice.log.gz"
    assert analyze(SAMPLES / "voice.log", later)["actions"] == []


def test_the_newest_model_of_the_tier_comes_before_a_step_down():
    usage = Usage("msg_01a", 0, input=100_000, output=0, model="claude-opus-4-8")
    newest, lower = analyze(logs_of(Transcript().turns(usage).records))["model_options"]
    assert (newest["model"], newest["saving_usd"]) == ("claude-opus-5-6", approx(0.5 - 0.4))
    assert (lower["model"], lower["saving_usd"]) == ("claude-sonnet-5-6", approx(0.5 - 0.2))


EVERY_90_MINUTES = calls_of([100_000] * 5, gap=5400, ttl=3600)
PINGED_SAVING = 100_000 * (4 * (LONG - READ) - 5 * READ)


def test_own_code_is_told_to_keep_the_one_hour_cache_alive():
    (action,) = analyze(logs_of([gateway.payload(c, "s") for c in EVERY_90_MINUTES]))["actions"]
    assert (action["policy"], action["saving_usd"]) == (
        "ttl:1h+keepalive:60",
        approx(PINGED_SAVING),
    )


def test_what_claude_code_cannot_do_or_already_does_is_no_action():
    logs = logs_of(Transcript().turns(*EVERY_90_MINUTES).records)
    assert not any("1h" in each["policy"] for each in analyze(logs)["actions"])
    outcomes = {each["policy"]: each for each in run_json("whatif", logs)["policies"]}
    pinged = outcomes["ttl:1h+keepalive:60"]
    assert (pinged["saving_usd"], pinged["change"]) == (approx(PINGED_SAVING), None)
    assert "ttl:1h" not in outcomes and all(each["saving_usd"] for each in outcomes.values())


@pytest.mark.parametrize(
    ("sessions", "savings"), [(3, []), (100, [100 * 10_000 * (WRITE - INPUT)])]
)
def test_an_agent_is_told_to_turn_caching_off_only_after_many_calls(sessions, savings):
    calls = [Usage(f"msg_01n{n}", 900 * n, write=10_000) for n in range(sessions)]
    records = [line for call in calls for line in Transcript(call.id).turns(call).records]
    assert [each["saving_usd"] for each in analyze(logs_of(records))["actions"]] == approx(savings)


def test_claude_code_is_not_told_to_move_a_breakpoint():
    calls = [Usage("msg_01a", 0, input=9000, write=5000), Usage("msg_01b", 9, 9500, read=5000)]
    logs = logs_of(Transcript().turns(*calls).records)
    report = analyze(logs)
    assert (report["causes"][0]["cause"], report["actions"]) == ("cache_not_requested", [])
    for arguments in (("analyze", logs), ("explain", "msg_01b", logs)):
        assert "None: the client decides this" in run(*arguments).stdout


def test_a_miss_of_two_parts_advises_only_what_can_be_done():
    calls = [Usage("msg_01a", 0, 500, write=9000), Usage("msg_01b", 900, 500, write=9900)]
    report = run_json("explain", "msg_01b", logs_of(Transcript().turns(*calls).records))
    assert [each["cause"] for each in report["parts"]] == ["idle_ttl", "cache_not_requested"]
    assert report["fix"] == "Compact before a long pause, or start a new session after it."


def test_another_model_in_pi_comes_from_the_provider_of_the_one_that_it_replaces():
    claude = PiSession("a").turns(Usage("msg_01a", 0, input=150_000))
    gpt = PiSession("b").turns(Usage("resp_b", 9, input=80_000, model="gpt-5.5"), provider="openai")
    options = analyze(logs_of(claude.records, gpt.records))["model_options"]
    providers = {each["replaces"]: settings_of(each)["defaultProvider"] for each in options}
    assert providers == {"claude-sonnet-4-6": "anthropic", "gpt-5.5": "openai"}


def test_the_curve_does_not_deny_the_compactions_of_another_client():
    summarized = PiSession().turns(Usage("msg_01p", 0, write=90_000))
    summarized.entry("compaction", 5)
    summarized.turns(Usage("msg_01q", 9, write=9000))
    run("analyze", logs_of(*twice(calls_of(LONG_TASK)), summarized.records))
    page = Path("cachelens-report.html").read_text()
    assert "History compacted" in page and "what this client&#39;s compactions leave" in page


def test_a_gateway_gets_its_setting_for_a_cause():
    calls = [gateway.payload(c, "s") for c in calls_of([50_000] * 5, is_on=False)]
    (action,) = analyze(logs_of(calls))["actions"]
    assert list(settings_of(action)) == ["litellm_params.cache_control_injection_points"]
    assert action["saving_usd"] == approx(50_000 * (5 * INPUT - WRITE - 4 * READ))


def test_a_habit_saves_the_misses_that_it_causes():
    switched = Usage("msg_01b", 9, write=50_000, output=0)
    first = Usage("msg_01a", 0, write=50_000, output=0, model="claude-sonnet-4-5")
    actions = analyze(logs_of(Transcript().turns(first, switched).records))["actions"]
    assert (actions[0]["cause"], actions[0]["saving_usd"]) == (
        "model_switch",
        approx(50_000 * (WRITE - READ)),
    )


def test_a_sliding_window_is_told_to_cut_in_steps():
    cache, lines = Cache("x"), []
    for n in range(30):
        usage = cache.call(10 * n, 10_000 + 100 * min(n, 2), 0, intact=0 if n > 2 else None)
        lines += orchestrator_lines(usage, 20 + min(n, 2))
    (action,) = (each for each in analyze(logs_of(lines))["actions"] if each["cause"])
    # Uncut, each of the last 27 calls reads the one before and adds 100 tokens.
    uncut = 2700 * WRITE + sum(10_200 + 100 * n for n in range(27)) * READ
    assert (action["cause"], action["saving_usd"]) == (
        "sliding_window",
        approx(27 * 10_200 * WRITE - uncut),
    )


def test_codex_is_told_when_to_compact_and_nothing_of_lifetimes():
    calls = calls_of([20_000, *[200_000] * 40], gap=60, model="gpt-5.5", is_automatic=True)
    logs = logs_of(codex_rollout("s", calls))
    (action,) = analyze(logs)["actions"]
    assert tomllib.loads(action["snippets"][0]["text"]) == {
        "model_auto_compact_token_limit": 150_000
    }
    assert all("compact" in each["policy"] for each in run_json("whatif", logs)["policies"])


def test_a_cheaper_model_stands_beside_the_plan_with_its_tokenizer():
    logs = logs_of(Transcript().turns(Usage("msg_01a", 0, input=100_000)).records)
    report = analyze(logs)
    assert (report["actions"], report["plan"]["saving_usd"]) == ([], 0)
    (option,) = report["model_options"]
    (fifth,) = run_json("whatif", logs, "--policy", "model:claude-sonnet-5")["policies"]
    assert option["token_ratio"] == 1.3
    assert fifth["saving_share"] == approx(1 - 1.3 * 2 / 3)


@pytest.mark.parametrize("command", [("weekly",), ("postmortem", "--since", "2026-11-02")])
def test_reports_open_with_the_plan_and_a_setting_to_paste(command):
    logs = logs_of(*twice(calls_of(LONG_TASK)))
    headline, action, setting = run(*command, logs, "--timezone", "UTC").stdout.splitlines()[:3]
    assert "This change would have saved $5.97 (63%)" in headline
    assert action.startswith("1. Compact at 267,000 tokens in Claude Code: $5.97")
    assert json.loads(setting.partition(":")[2]) == {"autoCompactWindow": 300_000}


@given(
    st.lists(st.tuples(st.sampled_from([5, 400, 4000]), st.integers(0, 60_000)), min_size=3),
    st.sampled_from([300, 3600]),
)
def test_the_plan_is_its_actions_replayed_together(turns, ttl):
    cache, at, prompt, calls = Cache("x", ttl=ttl), 0, 20_000, []
    for gap, growth in turns[:15]:
        at, prompt = at + gap, prompt + growth
        calls.append(cache.call(at, prompt, 0))
    report = analyze(logs_of(*twice(calls, version=None)))
    plan, savings = report["plan"], [each["saving_usd"] for each in report["actions"]]
    assert savings == sorted(savings, reverse=True)
    assert plan["low_usd"] - 1e-9 <= plan["saving_usd"] <= plan["high_usd"] + 1e-9
    if actions := planned(report):
        policy = "+".join(each["policy"] for each in actions)
        (together,) = run_json("whatif", "logs", "--policy", policy)["policies"]
        assert plan["saving_usd"] == approx(together["saving_usd"])
        assert plan["saving_usd"] >= actions[0]["saving_usd"] - 1e-9
        assert all(each["low_usd"] > 0 for each in actions)
