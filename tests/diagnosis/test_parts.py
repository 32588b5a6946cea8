"""A miss that has two causes, each for a range of its tokens; and where reading stopped."""

from pytest import approx

from tests.conftest import analyze, logs_of, only_miss, run
from tools.simulated import sdk
from tools.simulated.clients import Transcript, codex_rollout
from tools.simulated.provider import Usage

TEXTS = ["Please look at the whole ledger for March.", "I found two open lines in it.", "Go on."]


def two_calls(tools, cached=4320, tail=8170, read=0):
    """Only the system prompt is marked."""
    first = sdk.request("Rules.", TEXTS[0], marks="system", tools=[{"name": "find"}])
    second = sdk.request("Rules.", *TEXTS, marks="system", tools=[{"name": n} for n in tools])
    return logs_of(
        [
            sdk.line(Usage("msg_01a", 0, input=tail, write=cached), first),
            sdk.line(
                Usage("msg_01b", 30, input=tail + 100, read=read, write=cached - read), second
            ),
        ]
    )


def ranges(miss):
    return [(part["cause"], part["rebilled_tokens"]) for part in miss["parts"]]


def test_a_changed_tool_and_an_unmarked_tail_each_get_their_range_and_their_advice():
    logs = two_calls(["send"])
    report = analyze(logs)
    miss = only_miss(report)
    premium = (8270 * 3 + 4320 * 3.75) / 12_590 - 0.3
    assert (miss["cause"], miss["rebilled_tokens"]) == ("cache_not_requested", 12_490)
    assert ranges(miss) == [("tools_changed", 4320), ("cache_not_requested", 8170)]
    dollars = [part["rebilled_usd"] for part in miss["parts"]]
    assert dollars == approx([4320 * premium / 1e6, 8170 * premium / 1e6])
    assert [each["cause"] for each in report["causes"]] == ["cache_not_requested"]
    (action,) = [each for each in report["actions"] if each["cause"] == "tools_changed"]
    assert (action["waste_usd"], action["saving_usd"]) == approx((dollars[0], 4320 * 3.45 / 1e6))
    assert run("analyze", logs, "--json", "--fail-on", "tools_changed").exit_code == 3
    assert "4,320 tokens" in run("explain", "msg_01b", logs).stdout


def test_the_larger_range_may_be_the_first():
    miss = only_miss(analyze(two_calls(["send"], cached=9000, tail=500)))
    assert miss["cause"] == "tools_changed"
    assert ranges(miss) == [("tools_changed", 9000), ("cache_not_requested", 500)]


def test_a_miss_of_one_cause_is_one_part():
    assert ranges(only_miss(analyze(two_calls(["find"], read=4320)))) == [
        ("cache_not_requested", 8170)
    ]
    assert ranges(only_miss(analyze(two_calls(["send"], tail=3)))) == [("tools_changed", 4323)]


def test_an_unexplained_miss_says_where_reading_stopped():
    sizes = [(0, 10), (10, 20), (20, 30), (30, 40), (20, 50), (8, 60), (0, 70), (33, 80)]
    calls = [
        Usage(f"msg_01n{n}", 20 * n, read=1000 * read, write=1000 * (prompt - read))
        for n, (read, prompt) in enumerate(sizes)
    ]
    misses = analyze(logs_of(Transcript().turns(*calls).records))["misses"]
    by_id = {miss["request_id"][-2:]: miss for miss in misses}
    assert {name: miss["stopped_at"] for name, miss in by_id.items()} == {
        "n4": "earlier_call",
        "n5": "base_prompt",
        "n6": "nothing",
        "n7": "elsewhere",
    }
    assert by_id["n4"]["evidence"].endswith("an earlier call's prefix, 3 calls back")


def test_an_automatic_cache_stops_at_an_earlier_prompt_in_steps_of_128():
    sizes = [(0, 5000), (4992, 9000), (8960, 14_000), (8960, 15_000)]
    calls = [
        Usage(f"n{n}", 20 * n, input=prompt - read, read=read, model="gpt-5.5")
        for n, (read, prompt) in enumerate(sizes)
    ]
    assert only_miss(analyze(logs_of(codex_rollout("c", calls))))["stopped_at"] == "earlier_call"


def test_a_gate_names_the_costliest_cause_first():
    forbidden = "tools_changed,cache_not_requested"
    for cached, tail, first, second in [
        (4320, 8170, "cache_not_requested", "tools_changed"),
        (9000, 500, "tools_changed", "cache_not_requested"),
    ]:
        logs = two_calls(["send"], cached, tail)
        said = run("analyze", logs, "--json", "--fail-on", forbidden).stderr
        assert said.index(f"{first} caused") < said.index(f"{second} caused")
