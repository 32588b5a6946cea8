import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import cachelens
from cachelens.conversation.replay.policy import parse_policy
from cachelens.core.errors import UsageError
from tests.conftest import SAMPLES, analyze, logs_of, run, run_json
from tools.simulated import gateway
from tools.simulated.clients import Transcript, codex_rollout, orchestrator_lines
from tools.simulated.provider import Cache, Usage

HAIKU = "claude-haiku-4-5"
VOICE = {"model": HAIKU, "system": 82, "exchange": 190, "current": 124}
READ, WRITE, LONG, INPUT, OUTPUT = 0.3e-6, 3.75e-6, 6e-6, 3e-6, 15e-6


def test_the_published_table():
    table = {
        "none": [0.0402, 0.1564, 0.9611],
        "ttl:5m": [0.0402, 0.0642, 0.1578],
        "stepped:4600-6100": [0.0402, 0.0679, 0.1530],
        "fixed:6": [0.0229, 0.0498, 0.1306],
    }
    options = [f"--{name}={value}" for name, value in VOICE.items()]
    report = run_json(
        "simulate", *options, "--turns", "20,40,100", *(f"--policy={p}" for p in table)
    )
    curves = {each["policy"]: each for each in report["policies"]}
    assert {
        name: [round(usd, 4) for usd in curves[name]["cost_usd"].values()] for name in table
    } == table
    assert round(curves["ttl:5m"]["turn_equivalents"][39]) == 980
    assert round(sum(curves["stepped:4600-6100"]["turn_equivalents"][40:]) / 60) == 1419
    assert {"turn": 23, "cheaper": "ttl:5m", "dearer": "none"} in report["crossings"]


@pytest.mark.parametrize(("current", "turn"), [(40, 39), (60, 33), (124, 22), (200, 16), (300, 12)])
def test_the_published_threshold_turns(current, turn):
    profile = VOICE | {"current": current, "exchange": current + 66}
    report = cachelens.simulate("ttl:5m", **profile).to_dict()
    assert report["threshold_turn"] == report["policies"][0]["first_cached_turn"] == turn


POLICIES = [
    *("none", "ttl:5m", "ttl:1h", "fixed:3", "sliding:3", "stepped:5000-9000", "compact:8000"),
    *("ttl:5m+keepalive:20", "ttl:1h+stepped:5000-9000", "ttl:5m+model:claude-opus-4-6"),
]


@given(
    st.integers(50, 4500),
    st.integers(20, 400),
    st.integers(20, 400),
    st.integers(2, 25),
    st.sampled_from([20, 290, 400, 4000]),
)
def test_replay_agrees_with_simulate_on_logs_of_the_same_profile(
    system, current, reply, turns, gap
):
    cache, exchange = Cache("x"), current + reply
    calls = [cache.call(n * gap, system + n * exchange + current, reply) for n in range(turns)]
    with cachelens.load(logs_of([gateway.payload(call, "s") for call in calls])) as logs:
        replayed = logs.whatif(*POLICIES).to_dict()
        fitted = cachelens.simulate(*POLICIES, from_logs=logs, turns=[turns]).to_dict()
    assert list(fitted["profile"].values())[1:5] == [system, exchange, current, gap]
    assert replayed["replayed_usd"] == approx(replayed["actual_usd"])
    for outcome, curve in zip(replayed["policies"], fitted["policies"], strict=True):
        output_usd = turns * reply * (25e-6 if "opus" in curve["policy"] else OUTPUT)
        assert outcome["cost_usd"] - output_usd == approx(curve["cost_usd"][str(turns)]), curve[
            "policy"
        ]


def replayed(files, *policies):
    report = run_json("whatif", logs_of(*files), *(f"--policy={each}" for each in policies))
    return [each["cost_usd"] for each in report["policies"]]


def paused():
    cache = Cache("x")
    return Transcript().turns(cache.call(0, 10_000, 0), cache.call(600, 11_000, 0))


def test_lifetimes_pings_and_their_combination_by_hand():
    long, pinged, too_briefly, both, off = replayed(
        [paused().records], "ttl:1h", "keepalive:10", "keepalive:5", "ttl:1h+keepalive:60", "none"
    )
    assert long == approx(11_000 * LONG + 10_000 * READ)
    # A ping every 4.5 minutes: two in the pause, and two after the last call.
    assert pinged == approx(11_000 * WRITE + 10_000 * READ + 2 * 21_000 * READ)
    # One ping after 4.5 minutes holds the cache for 9.5 of the 10.
    assert too_briefly == approx(21_000 * WRITE + 21_000 * READ)
    assert both == approx(long + 11_000 * READ)
    assert off == approx(21_000 * INPUT)


def test_a_compaction_reads_the_history_writes_a_summary_and_caches_it():
    cache = Cache("x")
    prompts = enumerate([10_000, 10_100, 10_200, 30_000])
    calls = [gateway.payload(cache.call(at, prompt, 0), "s") for at, prompt in prompts]
    (compacted,) = replayed([calls], "compact:20k")
    before = 10_200 * WRITE + 20_100 * READ
    summarizing = 10_200 * READ + 19_800 * INPUT + 4000 * OUTPUT
    # The first prompt, less a message of 100, stays cached.
    assert compacted == approx(before + summarizing + 9900 * READ + 4100 * WRITE)


def test_a_miss_that_the_policy_would_not_prevent_stays():
    cache = Cache("x")
    texts = ["Where is my parcel? It was due yesterday.", "On its way.", "Thanks."]
    calls = [
        gateway.payload(
            cache.call(600 * n, 10_000 + n, 0),
            "s",
            gateway.conversation(f"v{n}", texts[: 2 * n + 1]),
        )
        for n in range(2)
    ]
    assert replayed([calls], "ttl:1h") == approx([20_001 * LONG])


def test_one_model_for_all_calls_undoes_a_switch():
    switched = Usage("msg_01b", 9, write=11_000, output=0, model="claude-opus-4-6")
    records = Transcript().turns(Usage("msg_01a", 0, write=10_000, output=0), switched).records
    assert replayed([records], "model:claude-sonnet-4-6") == approx(
        [11_000 * WRITE + 10_000 * READ]
    )


def test_an_automatic_cache_cannot_be_turned_off():
    cache = Cache("x", "gpt-5.5", is_automatic=True)
    rollout = codex_rollout("s", [cache.call(0, 12_800), cache.call(9, 14_000)])
    report = run_json("whatif", logs_of(rollout), "--policy", "none")
    assert report["policies"][0]["cost_usd"] == approx(report["actual_usd"])
    assert "provider manages" in report["warnings"][0]


def test_the_search_can_say_turn_caching_off():
    report = run_json("whatif", SAMPLES / "voice.log")
    ranked = [each["policy"] for each in report["policies"]]
    assert ranked.index("fixed:6") < next(n for n, name in enumerate(ranked) if "stepped" in name)
    assert report["policies"][0]["drops_context"] and abs(report["replay_error"]) < 0.02
    assert "Turn caching off" in run("whatif", SAMPLES / "voice.log").stdout


def test_subagents_get_their_own_ranking_and_setting():
    helper = Transcript(agentId="a", isSidechain=True)
    cache = Cache("y", ttl=3600)
    helper.turns(*(cache.call(10 * n, 20_000 + n, 0) for n in range(3)))
    main, cache = Transcript(), Cache("x")
    main.turns(*(cache.call(600 * n, 10_000, 0) for n in range(3)))
    logs = logs_of(main.records, helper.records)
    assert len(run_json("whatif", logs)["groups"]) == 2
    first, second = analyze(logs)["actions"][:2]
    assert first["saving_usd"] == approx(30_000 * WRITE - 10_000 * (LONG + 2 * READ))
    assert '"promptCacheTtl": "1h"' in first["change"]
    assert second["saving_usd"] == approx(20_002 * (LONG - WRITE))
    assert '"subagentPromptCacheTtl": "5m"' in second["change"]


def cut_in_half(name, later_calls, reply=0):
    cache = Cache(name)
    lines = orchestrator_lines(cache.call(0, 20_000, reply), 30, name)
    for n in range(later_calls + 1):
        usage = cache.call(9 + n, 10_000, 0, intact=None if n else 0)
        lines += orchestrator_lines(usage, 15 + n, name)
    return lines


@pytest.fixture(scope="module")
def payoffs():
    files = cut_in_half("short", 10), cut_in_half("long", 11), cut_in_half("replied", 0, 1500)
    cuts = analyze(logs_of(*files))["cut_payoffs"]
    assert len(cuts) == len(files)
    return {cut["session_id"].partition("-")[0]: cut for cut in cuts}


@pytest.mark.parametrize(("name", "has_paid"), [("short", False), ("long", True)])
def test_whether_a_cut_paid(payoffs, name, has_paid):
    cut = payoffs[name]
    assert (cut["rewrite_usd"], cut["saving_per_call_usd"]) == approx(
        (10_000 * (WRITE - READ), 10_000 * READ)
    )
    assert (cut["break_even_calls"], cut["has_paid"]) == (12, has_paid)


def test_a_cut_removes_the_last_reply_too(payoffs):
    cut = payoffs["replied"]
    # The rewrite costs 10,000 × $3.45 per million, and each call saves 11,500 × $0.30.
    assert (cut["removed_tokens"], cut["break_even_calls"]) == (11_500, 10)


@pytest.mark.parametrize("policy", ["ttl:2h", "stepped:9-3", "fixed:x", "none+ttl:1h", ""])
def test_a_senseless_policy_is_refused_in_one_line(policy):
    with pytest.raises(UsageError) as refusal:
        parse_policy(policy)
    assert len(str(refusal.value).splitlines()) == 1


@pytest.mark.parametrize("policy", ["", "model:nobody"])
def test_a_senseless_policy_is_a_usage_error(policy):
    result = run("whatif", logs_of(paused().records), "--policy", policy)
    assert result.exit_code == 2 and len(result.stderr.splitlines()) == 1


def test_lone_calls_are_replayed_as_one_by_one():
    """Sonnet caches from 1,024 tokens. Each call has a session of its own."""
    sizes = [(500, 0, 0), (4000, 0, 0), (6000, 0, 0), (10, 3000, 0), (20, 0, 2000), (0, 5000, 8000)]
    usages = (Usage(f"msg_01n{n}", n, *each, output=0) for n, each in enumerate(sizes))
    long, off, pinged = replayed(
        [[gateway.payload(each, each.id) for each in usages]], "ttl:1h", "none", "keepalive:5"
    )
    uncached, read, written = 500 + 10 + 20, 3000 + 5000, 4000 + 6000 + 2000 + 8000
    assert long == approx(uncached * INPUT + read * READ + written * LONG)
    assert off == approx((uncached + read + written) * INPUT)
    assert pinged == approx(uncached * INPUT + (2 * read + written) * READ + written * WRITE)


def test_logs_too_small_for_any_policy_get_an_empty_list():
    logs = logs_of(codex_rollout("s", [Usage("a", 0, input=900, model="gpt-5.5")]))
    assert run_json("whatif", logs)["policies"] == []
    assert "No policy tried" in run("whatif", logs, "--html", "page.html").stdout
