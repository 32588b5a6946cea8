"""What a rule for the history makes of a thread, apart from what that costs."""

import pytest

from cachelens.replay.history import Step, rewrite
from cachelens.replay.policy import HistoryRule


def rewritten(prompts, **rule):
    """The calls that differ from the log, by their place in it, counted from 1."""
    steps = [
        Step(key, key - 1 or None, "t", prompt, before, 0, None, True, False, False)
        for key, (before, prompt) in enumerate(zip([None, *prompts], prompts, strict=False), 1)
    ]
    return {call.key: call for call in rewrite(steps, [HistoryRule(**rule)])}


@pytest.mark.parametrize(
    ("history", "summary"), [(45_000, 9000), (50_000, 10_000), (100_000, 10_000)]
)
def test_a_summary_is_a_fifth_of_the_history_up_to_a_limit(history, summary):
    calls = rewritten([10_000, 10_000 + history, 10_500 + history], compact_tokens=50_000)
    assert calls[2].summary_tokens == summary
    assert calls[3].prompt_tokens == 10_000 + summary + 500


def test_a_window_keeps_the_first_prompt_and_the_latest_exchanges():
    calls = rewritten([1000, 1100, 1300, 1700, 2500], window_pairs=2)
    prompts = {key: call.prompt_tokens for key, call in calls.items()}
    assert prompts == {4: 1000 + 200 + 400, 5: 1000 + 400 + 800}
