"""What a rule for the history makes of a thread, apart from what that costs."""

from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.clients import Summarizing
from cachelens.conversation.replay.history import Assumptions, Rewriter, shape_of
from cachelens.conversation.replay.policy import Defaults, Policy, parse_policy
from cachelens.conversation.replay.steps import Step, Tariff


def rewritten(prompts, policy, **assumed):
    """The calls that differ from the log, by their place in it, counted from 1."""
    steps = [
        Step(key, prompt, prompt, previous_key=key - 1 or None, previous_prompt_tokens=before)
        for key, (before, prompt) in enumerate(zip([None, *prompts], prompts, strict=False), 1)
    ]
    rewriter = Rewriter(parse_policy(policy), Assumptions(**assumed), shape_of(steps))
    return {step.key: prompt for step, prompt in rewriter.rewrite(steps, {})}


@pytest.mark.parametrize(
    ("history", "summary"), [(45_000, 9000), (50_000, 10_000), (100_000, 10_000)]
)
def test_a_summary_is_a_fifth_of_the_history_up_to_a_limit(history, summary):
    calls = rewritten([10_000, 10_000 + history, 10_500 + history], "compact:50k")
    assert calls[2].summary_tokens == summary
    assert calls[3].tokens == 10_000 + summary + 500


def test_files_are_read_again_over_twenty_calls():
    prompts = [10_000, *[60_000] * 23]
    calls = rewritten(prompts, "compact:50k", carried_tokens=15_000, reread_tokens=4000)
    assert [calls[key].tokens for key in (2, 3, 22, 24)] == [25_000, 25_200, 29_000, 29_000]


def test_a_thread_that_a_summary_would_not_shorten_is_left_alone():
    assert rewritten([60_000, 61_000, 62_000], "compact:50k", carried_tokens=15_000) == {}


def test_a_client_may_keep_part_of_the_history_and_summarize_past_the_cache():
    own = Summarizing(uncached_share=1.4, kept_history_share=0.3)
    call = rewritten([10_000, 110_000], "compact:100k", carried_tokens=15_000, summarizing=own)[2]
    assert call.tokens == 10_000 + 30_000 + 10_000
    assert (call.summarized_tokens, call.is_summarized_uncached) == (154_000, True)


def test_a_window_keeps_the_first_prompt_and_the_latest_exchanges():
    calls = rewritten([1000, 1100, 1300, 1700, 2500], "fixed:2")
    prompts = {key: call.tokens for key, call in calls.items()}
    assert prompts == {4: 1000 + 200 + 400, 5: 1000 + 400 + 800}


@settings(max_examples=200)
@given(st.lists(st.integers(0, 40_000), min_size=1, max_size=15), st.integers(20, 200))
def test_compaction_only_shortens_and_only_above_its_trigger(growths, thousands):
    prompts = list(accumulate(growths, initial=10_000))
    calls = rewritten(prompts, f"compact:{thousands}k")
    assert all(10_000 < call.tokens < prompts[key - 1] for key, call in calls.items())
    assert all(prompts[key - 1] > 1000 * thousands for key in calls)
    assert bool(calls) == (prompts[-1] > 1000 * thousands)


def compacted_thread(auto_compacted_tokens=200_000, gap_seconds=5):
    """It grows by 1,000 tokens a call, but for a compaction before the fourth."""
    prompts = [20_000, 198_000, 199_000, 30_000, 31_000, 32_000]
    steps = [
        Step(key, prompt, prompt, previous_key=key - 1 or None, previous_prompt_tokens=before)
        for key, (before, prompt) in enumerate(zip([None, *prompts], prompts, strict=False), 1)
    ]
    for step in steps:
        step.idle_seconds, step.ttl_seconds, step.previous_ttl_seconds = 5, 3600, 3600
    steps[2].idle_seconds = steps[3].gap_seconds = gap_seconds
    steps[3].cause, steps[3].auto_compacted_tokens = "compaction", auto_compacted_tokens
    steps[3].interpret(floor_tokens=1000)
    return steps


def sizes_under(policy, steps, **assumed):
    tariffs = {0: Tariff("m", (), does_cache=True, is_explicit=True, minimum_tokens=0)}
    found = Rewriter(policy, Assumptions(**assumed), shape_of(steps)).rewrite(steps, tariffs)
    return {step.key: prompt.tokens for step, prompt in found}


def earlier_window(tokens, model="m"):
    return Policy("", defaults=Defaults(((model, tokens),)), undone_trigger_tokens=200_000)


def test_a_replaced_window_takes_its_compactions_and_their_rereading_with_it():
    sizes = sizes_under(earlier_window(400_000), compacted_thread(), reread_tokens=20 * 300)
    assert sizes == {4: 200_000, 5: 200_700, 6: 201_400}


@pytest.mark.parametrize(
    ("policy", "auto_compacted_tokens"),
    [
        (earlier_window(400_000), 0),  # the user asked for it
        (earlier_window(400_000), 250_000),  # something else set it off
        (earlier_window(400_000, "another"), 200_000),  # its model may hold no more
    ],
)
def test_other_compactions_stay(policy, auto_compacted_tokens):
    assert sizes_under(policy, compacted_thread(auto_compacted_tokens)) == {}


def test_the_short_lifetime_ends_idle_compaction():
    steps = compacted_thread(gap_seconds=4500)
    assert sizes_under(parse_policy("ttl:5m"), steps) == {4: 200_000, 5: 201_000, 6: 202_000}


def test_a_logged_idle_compaction_is_not_made_twice():
    assert sizes_under(parse_policy("idle:100k"), compacted_thread(gap_seconds=4500)) == {}


def test_a_long_result_may_leave_only_a_preview():
    steps = [
        Step(1, 10_000, 10_000),
        Step(2, 15_000, 15_000, previous_key=1, previous_prompt_tokens=10_000),
    ]
    steps[1].large_results = {"Bash": [4 * 5000]}
    assumed = {"refetched_share": 0, "preview_tokens": (("bash", 500),)}
    assert sizes_under(parse_policy("limit:Bash=4000"), steps, **assumed) == {2: 10_500}


def test_a_thread_that_was_logged_under_a_trigger_is_not_compacted_for_it_again():
    assert sizes_under(parse_policy("compact:197k"), compacted_thread()) == {}
    assert 2 in sizes_under(parse_policy("compact:180k"), compacted_thread())
