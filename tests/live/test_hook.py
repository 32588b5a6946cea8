import json
import re
import shlex
from pathlib import Path

import pytest

from tests.conftest import ROOT, run
from tests.live.sessions import OPUS, ago, call, saved, transcript
from tools.simulated.clients import Transcript

PROMPT = "Fix the\n\ttests \x1b[2J"
SWITCH = {
    "from_model": "claude-sonnet-4-6",
    "to_model": OPUS,
    "source": "command",
    "context_tokens": 400_000,
    "prompt_cache_warm": True,
    "cache_ttl": "5m",
}
RESUME = {
    "source": "resume",
    "model": OPUS,
    "context_tokens": 400_000,
    "seconds_since_last_response": 7230,
    "prompt_cache_likely_expired": True,
    "estimated_cache_write_usd": 3.9,
}


@pytest.fixture(autouse=True)
def in_no_client(monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)


def hook(event, *options, **fields):
    given = {"hook_event_name": event, "session_id": "../s", "transcript_path": "session.jsonl"}
    result = run("hook", *options, stdin=json.dumps(given | fields))
    assert result.exit_code == 0
    return json.loads(result.stdout) if result.stdout else None


def prompt(*options, **fields):
    return hook("UserPromptSubmit", *options, **{"prompt": PROMPT} | fields)


def test_a_prompt_into_a_large_cold_cache_gets_its_price_and_the_cheaper_ways():
    transcript(call(7230, write=400_000))
    assert prompt() == {
        "systemMessage": "cachelens: The cache expired during a pause of 2 h. Sending this prompt "
        "writes 400k tokens again, for about $4.00 instead of $0.20. Cheaper next time: /clear, "
        "which is free, if the next task does not need this conversation; or /compact first, "
        "about $3.20 in all."
    }


def test_compacting_is_not_offered_where_it_would_cost_more():
    transcript(call(7230, write=60_000))
    assert "$0.60" in (message := prompt()["systemMessage"]) and "/compact" not in message


@pytest.mark.parametrize(
    ("last", "options", "warns"),
    [
        ({"seconds_ago": 3500, "write": 400_000}, [], False),
        ({"seconds_ago": 310, "write": 400_000, "ttl": 300}, [], True),
        ({"seconds_ago": 9000, "write": 50_000}, [], False),  # exactly $0.50
        ({"seconds_ago": 9000, "write": 50_000}, ["--min-usd", "$0.25"], True),
        ({"seconds_ago": 9000, "write": 400_000}, ["--min-usd", "5"], False),
        ({"seconds_ago": 9000, "input": 400_000}, [], False),  # there was no cache
        ({"seconds_ago": 9000, "write": 400_000, "model": "unknown"}, [], False),
    ],
)
def test_it_is_silent_unless_the_cache_is_cold_and_large(last, options, warns):
    transcript(call(**last))
    assert bool(prompt(*options)) == warns


@pytest.mark.parametrize(("event", "warns"), [("compact_boundary", False), ("away_summary", True)])
def test_a_compaction_since_the_last_reply_counts_but_no_unlogged_call(event, warns):
    session = Transcript().turns(call(3700, write=400_000))
    session.line("system", ago(3500), subtype=event)
    saved(session)
    assert bool(prompt()) == warns


def test_the_cheaper_ways_themselves_are_never_stopped():
    transcript(call(7230, write=400_000))
    assert prompt("--block", prompt="/compact keep the plan") is None


def test_a_prompt_is_blocked_once_in_each_pause_and_shown_but_not_kept(scratch_home):
    for seconds_ago in (20_000, 7230):
        transcript(call(seconds_ago, write=400_000))
        first, second = prompt("--block"), prompt("--block")
        assert first["decision"] == "block" and second is None
        assert "$4.00" in first["reason"]
        assert first["reason"].endswith("\n\nFix the\n    tests \ufffd[2J")
    assert prompt("--block", session_id="another")["decision"] == "block"
    files = [path for path in scratch_home.rglob("*") if path.is_file()]
    assert len(files) == 2 and not any(b"Fix" in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    "fields",
    [
        {"source": "sdk"},
        {"source": "schedule_wakeup"},
        {"attachments": [{"type": "image"}]},
        {"prompt": "x" * 9000},
    ],
)
def test_what_could_not_be_sent_again_is_not_blocked(fields):
    transcript(call(7230, write=400_000))
    assert prompt("--block", **fields).keys() == {"systemMessage"}


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_ENTRYPOINT", "XDG_CACHE_HOME"])
def test_nor_in_a_script_or_where_the_block_cannot_be_remembered(monkeypatch, variable):
    a_file = Path(transcript(call(7230, write=400_000))).absolute()
    monkeypatch.setenv(variable, "sdk-cli" if variable.startswith("CLAUDE") else str(a_file))
    assert prompt("--block").keys() == {"systemMessage"}


def test_on_a_resume_the_clients_price_wins_but_not_over_the_users_own():
    transcript(call(7230, write=400_000))
    assert "$3.90" in hook("SessionStart", "--block", **RESUME)["systemMessage"]
    Path("own.toml").write_text("discount = 0.5")
    assert "$2.00" in hook("SessionStart", "--prices", "own.toml", **RESUME)["systemMessage"]
    assert "$4.00" in hook("SessionStart", source="resume")["systemMessage"]  # an older client
    assert hook("SessionStart", **RESUME | {"prompt_cache_likely_expired": False}) is None
    assert hook("SessionStart", source="clear") is None


def test_the_clients_price_shows_its_lifetime():
    transcript(call(7230, write=400_000, ttl=300))
    stated = RESUME | {"estimated_cache_write_usd": 4}
    assert hook("SessionStart", **stated)["systemMessage"].endswith("about $3.20 in all.")


def test_a_switch_is_priced_on_the_new_model():
    # A summary on Sonnet costs 0.12 + 0.15, and 62,000 tokens on Opus 0.3875.
    assert hook("PreModelSwitch", **SWITCH) == {
        "systemMessage": "cachelens: The new model writes 400k tokens again, for about $2.50. "
        "Cheaper: stay with claude-sonnet-4-6, at $0.12 a call; or /compact before you switch, "
        "about $0.66 in all; or /clear, which is free, if the next task does not need this "
        "conversation."
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt_cache_warm": False},
        {"to_model": "claude-sonnet-4-6[1m]"},
        {"context_tokens": 0},
        {"to_model": "unknown", "estimated_cache_write_usd": 9, "pricing": "default"},
    ],
)
def test_a_switch_that_loses_nothing_known_is_silent(fields):
    assert hook("PreModelSwitch", **SWITCH | fields) is None


def test_only_a_person_is_asked_about_a_switch():
    asked = hook("PreModelSwitch", "--block", **SWITCH)["hookSpecificOutput"]
    assert asked["permissionDecision"] == "ask" and "$2.50" in asked["permissionDecisionReason"]
    assert "systemMessage" in hook("PreModelSwitch", "--block", **SWITCH | {"source": "sdk"})


def test_a_failure_never_stops_the_work():
    assert prompt("--block") is prompt(transcript_path=".") is hook("Stop") is None
    broken = run("hook", stdin="{")
    assert (broken.exit_code, broken.output) == (0, "")
    assert "`abc` is not an amount" in prompt("--min-usd", "abc")["systemMessage"]
    transcript(call(7230, write=400_000))
    assert "gone.toml" in prompt("--block", "--prices", "gone.toml")["systemMessage"]


def test_the_manuals_settings_run_as_written():
    text = (ROOT / "docs/live.md").read_text()
    settings = json.loads(re.search(r"```json\n(.*?)```", text, re.DOTALL)[1])
    transcript(call(7230, write=400_000))
    inputs = {
        "UserPromptSubmit": {"prompt": "Hi"},
        "SessionStart": RESUME,
        "PreModelSwitch": SWITCH,
    }
    assert settings["statusLine"]["command"] == "cachelens statusline"
    for event, fields in inputs.items():
        _, _, *options = shlex.split(settings["hooks"][event][0]["hooks"][0]["command"])
        assert "400k tokens again" in str(hook(event, *options, **fields))
