import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.live import transcript as tails
from tests.conftest import analyze, installed, run
from tests.live.sessions import OPUS, ago, call, saved, transcript
from tools.simulated.clients import Transcript


def line(*options, model=OPUS, **fields):
    result = run("statusline", *options, stdin=json.dumps({"model": {"id": model}} | fields))
    assert result.exit_code == 0 and result.stdout.count("\n") == 1
    return result.stdout.strip()


def stated(tokens, seconds_left=2530, **cache):
    return {
        "context_window": {"current_usage": {"input_tokens": 0, "cache_read_input_tokens": tokens}},
        "prompt_cache": {
            "warm": True,
            "ttl": "1h",
            "expires_at": time.time() + seconds_left,
            "recache_tokens_if_cold": tokens,
        }
        | cache,
    }


@pytest.mark.parametrize(
    ("tokens", "cache", "expected"),
    [
        (100_000, {}, "$0.0500/call at 100k · warm 42 min, then $1.00"),
        (
            120_000,
            {"ttl": "5m", "seconds_left": 130},
            "$0.0600/call at 120k · warm 2 min, then $0.75",
        ),
        (100_000, {"seconds_left": -1}, "$0.0500/call at 100k · cold: next prompt $1.00"),
        (100_000, {"warm": False}, "$0.0500/call at 100k · cold: next prompt $1.00"),
        (100_000, {"caching_observed": False}, "$0.50/call at 100k · not cached"),
        (100_000, {"recache_tokens_if_cold": None}, "just compacted"),
        # The summary costs 0.20 + 0.25, and the next call 0.62 - 0.166. That is 0.704 more than a
        # call now, and each later one saves 0.20 - 0.031: five more calls.
        (400_000, {}, "$0.20/call at 400k · warm 42 min, then $4.00 · /compact pays in ~6 calls"),
        # Cold, it is 2.50 + 0.25 + 0.454, which is less than the rewrite.
        (
            400_000,
            {"warm": False},
            "$0.20/call at 400k · cold: next prompt $4.00 · /compact pays now",
        ),
    ],
)
def test_the_clients_word_on_its_cache_is_priced(tokens, cache, expected):
    assert line(**stated(tokens, **cache)) == expected


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"model": "claude-opus-4-8[1m]"}, "$0.15/call"),
        ({"fast_mode": True}, "$0.30/call"),
        ({"model": "us.anthropic.claude-opus-4-8-v1:0"}, "$0.17/call"),
        ({"model": "claude-sonnet-4-5"}, "$0.18/call"),  # twice the rate, above 200k
        ({"model": "claude-opus-9"}, "301k tokens/call, unpriced"),
        ({"model": "gpt-5.4"}, "301k tokens/call, unpriced"),
    ],
)
def test_the_rate_is_that_of_the_model_and_its_terms(fields, start):
    assert line(**stated(301_000), **fields).startswith(start)


def test_the_users_prices_count_and_an_edit_is_seen():
    Path("cachelens.toml").write_text('prices = "own.toml"')
    for discount, price in ((0.5, "$0.10"), (0.25, "$0.15")):
        Path("own.toml").write_text(f"discount = {discount}")
        assert line(**stated(400_000)).startswith(price)
        assert line(**stated(400_000)).startswith(price)
    Path("own.toml").write_text("discount =")
    assert line(**stated(400_000)).startswith("cachelens: ")


def test_after_a_switch_the_cache_is_cold_whatever_the_client_says():
    path = transcript(call(60, write=100_000, model="claude-sonnet-4-6"))
    assert "cold: next prompt $1.00" in line(**stated(100_000), transcript_path=path)
    assert "warm 42 min" in line(**stated(101_000), transcript_path=path)  # a reply is not in yet


def test_an_older_client_gets_the_same_from_its_transcript():
    session = Transcript().turns(call(5000, write=90_000), call(1100, write=100_000))
    session.turns(call(1070, read=100_000))  # it writes nothing, and so shows no lifetime
    session.reply(call(5, write=7000, ttl=300), isSidechain=True)
    session.reply(call(4, model="<synthetic>", output=0))
    path = saved(session)
    with Path(path).open("a") as file:
        file.write('{"type":"assistant","message":{"usage":{"input_tok')
    summed = {"total_input_tokens": 290_000}
    assert line(transcript_path=path, context_window=summed) == (
        "$0.0500/call at 100k · warm 42 min, then $1.00 · last miss: idle over 1 h"
    )


def test_the_lifetime_runs_from_the_request_and_not_from_its_reply():
    session, slow = Transcript(), call(100, write=120_000, ttl=300)
    session.prompt(ago(310))
    session.reply(slow, tool="Read")
    session.result(ago(90), slow)
    session.reply(slow)
    assert "cold: next prompt $0.75" in line(transcript_path=saved(session))


def second_call(seconds_ago=60, marker=None, verdict=None, **fields):
    session = Transcript().turns(call(400, write=50_000, ttl=fields.pop("first_ttl", 3600)))
    if marker:
        session.line("system", ago(390), subtype=marker)
    session.turns(call(seconds_ago, **{"write": 51_000} | fields))
    session.records[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": verdict}}
    return saved(session)


@pytest.mark.parametrize(
    ("second", "words", "cause"),
    [
        ({"first_ttl": 300}, "idle over 5 min", "idle_ttl"),
        ({"model": "claude-opus-4-7", "first_ttl": 300}, "model changed", "model_switch"),
        ({"verdict": "tools_changed"}, "tools changed", "tools_changed"),
        ({"verdict": "unavailable"}, "unexplained", "unexplained"),
        ({"marker": "compact_boundary"}, "", "compaction"),
        ({"read": 49_000, "write": 2000}, "", None),
    ],
)
def test_the_last_miss_in_a_transcript_agrees_with_the_report(second, words, cause):
    path = second_call(**second)
    assert line(transcript_path=path, model="").partition("last miss: ")[2] == words
    assert [miss["cause"] for miss in analyze(path)["misses"]] == [cause] * bool(cause)


@pytest.mark.parametrize(("min_tokens", "is_miss"), [(1000, True), (1001, False)])
def test_the_floor_of_the_settings_holds_for_the_last_miss_too(min_tokens, is_miss):
    Path("cachelens.toml").write_text(f"min_tokens = {min_tokens}")
    path = second_call(read=49_000, write=2000)
    assert ("last miss" in line(transcript_path=path, model="")) == is_miss
    assert len(analyze(path)["misses"]) == is_miss


def test_the_clients_cause_wins_and_log_text_is_never_printed():
    def cause(*codes):
        return line(**stated(9000, misses=1, last_miss_cause={"causes": codes}))

    assert cause("system_prompt_changed").endswith("last miss: system prompt changed")
    assert "\x1b" not in cause("\x1b[2J") + line(model="\x1b[2J", **stated(9000))


def test_limits_are_shown_and_mark_the_dollars():
    limits = {
        "five_hour": {"used_percentage": 33.6, "resets_at": time.time() + 60},
        "seven_day": {"used_percentage": 99, "resets_at": time.time() - 60},
    }
    assert line(**stated(100_000), rate_limits=limits) == (
        "$0.0500/call at 100k (list price) · warm 42 min, then $1.00 · 5h 34%"
    )


def test_only_the_end_of_a_transcript_is_decoded(monkeypatch):
    decoded = []
    monkeypatch.setattr(
        tails, "decoded", lambda text, real=tails.decoded: decoded.append(text) or real(text)
    )
    session = Transcript().turns(*(call(2000 - n, read=100_000) for n in range(1900)))
    session.prompt(ago(5), "x" * 3_000_000)
    assert line(transcript_path=saved(session)).startswith("$0.0500/call")
    assert len(decoded) <= 300 and sum(map(len, decoded)) < 1 << 20


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000])
def test_input_that_is_no_object_gives_a_line_that_says_so(data):
    result = run("statusline", stdin=data)
    assert (result.exit_code, result.stdout) == (
        0,
        "cachelens: expected Claude Code's JSON on standard input\n",
    )


ODD = st.sampled_from([None, True, -1, 0, 0.5, 1e400, 10**30, "", ".", "\x1b[2J\0", [], [{}], {}])


@settings(max_examples=150)
@given(st.data())
def test_an_odd_field_costs_only_itself(data):
    limits = {"five_hour": {"used_percentage": 3, "resets_at": time.time() + 60}}
    given = stated(9000, misses=1, last_miss_cause={"causes": ["unknown"]})
    holder = given = given | {"rate_limits": limits, "transcript_path": "", "session_id": "s"}
    name = data.draw(st.sampled_from(sorted(holder)))
    while isinstance(holder[name], dict) and data.draw(st.booleans()):
        holder = holder[name]
        name = data.draw(st.sampled_from(sorted(holder)))
    holder[name] = data.draw(ODD)
    shown = line(**given)
    assert shown.isprintable() and shown.startswith(("$", "just compacted")) and len(shown) < 120


def test_the_program_loads_nothing_heavy_and_opens_no_ledger():
    Path("ledger").write_text("damaged")
    given = json.dumps({"model": {"id": OPUS}, "transcript_path": transcript(call(9, write=9000))})
    code = "import sys; from cachelens.__main__ import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "statusline", "--db", "ledger"]
    shown, modules = subprocess.check_output(command, input=given, text=True).splitlines()
    assert shown.startswith("$0.0045/call at 9,000 · warm 59 min")
    assert not {"click", "msgspec", "duckdb", "rich", "tomllib"} & set(modules.split())


def test_a_wrong_option_is_named_on_the_line():
    result = installed("statusline", "--price", input="{}")
    assert result.returncode == 0 and result.stdout.startswith("cachelens: No such option")
