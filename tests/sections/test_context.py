from hypothesis import strategies as st
from pytest import approx

import cachelens
from cachelens.sections import spend
from cachelens.sections.context import context
from tests.conftest import analyze, logs_of, run, run_json
from tests.scenarios import examples_of
from tools.simulated.clients import Transcript
from tools.simulated.gateway import payload
from tools.simulated.provider import Cache, Usage

READ, WRITE = 0.30e-6, 3.75e-6


def parts(report):
    return {part["tool"] or part["part"]: part["cost_usd"] for part in report["context"]}


def with_a_large_read():
    """10,000 tokens, a reply of 100 and a result of 5,000; then two turns of 200 each."""
    cache, transcript = Cache("x"), Transcript("abc-123")
    transcript.prompt(0)
    transcript.reply(first := cache.call(0, 10_000), tool="Read")
    transcript.result(10, first, "x" * 777)
    transcript.reply(cache.call(10, 15_100))
    return cache, transcript.turns(cache.call(20, 15_300), cache.call(30, 15_500))


def test_a_result_is_charged_until_the_history_is_compacted():
    cache, transcript = with_a_large_read()
    transcript.line("system", 39, subtype="compact_boundary")
    transcript.turns(cache.call(40, 12_000, intact=10_000), cache.call(50, 12_200))
    found = parts(analyze(logs_of(transcript.records)))
    assert found["Read"] == approx(5000 * (WRITE + 2 * READ))


def test_the_base_prompt_the_conversation_and_unread_writes():
    report = analyze(logs_of(with_a_large_read()[1].records))
    assert parts(report)["base"] == approx(10_000 * (WRITE + 3 * READ))
    assert parts(report)["conversation"] == approx(500 * WRITE + (2 * 100 + 200) * READ)
    assert report["unread_writes"] == approx(
        {"tokens": 200, "last_call_tokens": 200, "premium_usd": 200 * 0.75e-6}
    )


def test_tools_behind_a_gateway_share_the_growth_by_size():
    cache = Cache("x")
    asked = [{"role": "user", "content": "Find it, and check that it is in stock."}]
    uses = [{"type": "tool_use", "id": name, "name": name} for name in ("find", "stock")]
    results = [
        {"type": "tool_result", "tool_use_id": name, "content": "x" * size}
        for name, size in (("find", 30_000), ("stock", 10_000))
    ]
    later = [*asked, {"role": "assistant", "content": uses}, {"role": "user", "content": results}]
    calls = payload(cache.call(0, 2000), "s", asked), payload(cache.call(5, 6100), "s", later)
    found = parts(analyze(logs_of(calls)))
    assert (found["find"], found["stock"]) == approx((3000 * WRITE, 1000 * WRITE), rel=0.01)


STEPS = st.lists(
    st.tuples(st.integers(1100, 40_000), st.sampled_from([5, 900])), min_size=1, max_size=8
)


def tool_loop(name, steps):
    cache, transcript, at = Cache(name), Transcript(name), 0
    for prompt, gap in steps:
        at += gap
        transcript.reply(usage := cache.call(at, prompt), tool="Bash")
        transcript.result(at + 3, usage)
    return transcript.records


def test_no_part_is_negative_and_they_add_up_to_the_input_cost():
    sessions = {f"s{number}x": steps for number, steps in enumerate(examples_of(STEPS))}
    with cachelens.load(logs_of(*(tool_loop(*each) for each in sessions.items()))) as logs:
        for name, steps in sessions.items():
            calls = logs._calls.of_sessions(name)
            costs, totals = [each.cost_usd for each in context(calls).parts], spend.totals(calls)
            assert min(costs) > -1e-9, steps
            assert sum(costs) == approx(totals.cost_usd - totals.output_usd), steps


def test_a_session_is_found_by_prefix_with_its_subagents():
    helper = Transcript("abc-123", agentId="helper", isSidechain=True).turns(
        Cache("y").call(15, 3000)
    )
    other = Transcript("abd").turns(Cache("z").call(0, 9000))
    logs = logs_of(with_a_large_read()[1].records, helper.records, other.records)
    report = run_json("session", "abc", logs)
    assert [call["agent_id"] for call in report["calls"]] == [None, None, "helper", None, None]
    assert (
        "Input: 58,900 tokens, 40,400 cached and 18,500 uncached"
        in run("session", "abc", logs).stdout
    )
    assert "several sessions start with `ab`" in run("session", "ab", logs).stderr


def test_the_bill_by_context_size():
    sizes = [200_000, 200_001, 300_000, 5000]
    calls = [payload(Usage(f"msg_01n{n}", n, size, output=0)) for n, size in enumerate(sizes)]
    bands = analyze(logs_of(calls))["context_bands"]
    assert [(band["up_to_tokens"], band["requests"]) for band in bands] == [
        (10_000, 1),
        (200_000, 1),
        (400_000, 2),
    ]
    assert bands[2]["usd_per_call"] == approx(250_000.5 * 3e-6)


def test_the_single_result_that_cost_most_to_carry():
    cache, transcript = Cache("x"), Transcript()
    transcript.prompt(0)
    transcript.reply(first := cache.call(0, 10_000), tool="Read")
    transcript.result(10, first, "x" * 20_000)
    transcript.reply(cache.call(10, 15_100))
    transcript.turns(cache.call(20, 15_300))
    (result,) = analyze(logs_of(transcript.records))["costliest_results"]
    assert (result["tool"], result["tokens"], result["calls"]) == ("Read", 5000, 2)
    assert result["cost_usd"] == approx(5000 * (WRITE + READ))


def test_the_base_prompt_by_piece_and_the_servers_that_were_never_called():
    cache, transcript = Cache("x"), Transcript()
    servers = {"addedNames": ["mail", "wiki"], "addedBlocks": ["x" * 4000, "x" * 2000]}
    transcript.line("attachment", 0, attachment={"type": "mcp_instructions_delta"} | servers)
    transcript.line("attachment", 0, attachment={"type": "skill_listing", "content": "x" * 7998})
    transcript.prompt(0)
    transcript.reply(first := cache.call(0, 10_000), tool="mcp__wiki__search")
    transcript.result(10, first)
    transcript.reply(cache.call(10, 10_200))
    report = analyze(logs_of(transcript.records))
    pieces = {part["part"]: part["pieces"] for part in report["context"]}
    base = {each["piece"]: each["cost_usd"] / (WRITE + READ) for each in pieces["base"]}
    assert (base["skills"], base["mcp"], sum(base.values())) == approx((2000, 1500, 10_000))
    assert report["unused_mcp_servers"] == [
        {"server": "mail", "cost_usd": approx(1000 * (WRITE + READ))}
    ]
    assert pieces["conversation"][0]["piece"] == "replies"
    assert pieces["conversation"][0]["cost_usd"] == approx(100 * WRITE)
