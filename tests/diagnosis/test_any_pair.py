"""What holds for the verdict on any two calls."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.conversation.cache import Floor
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.diagnosis.verdicts import verdicts
from tests.diagnosis.pairs import logged, pair, side

SIZES = st.sampled_from([0, 3, 900]) | st.integers(0, 60_000)
SIDES = st.builds(
    side,
    SIZES,
    SIZES,
    SIZES,
    model_name=st.sampled_from(["sonnet", "sonnet", "opus"]),
    vantage=st.sampled_from(["client", "gateway"]),
)
PAIRS = st.builds(
    pair,
    SIDES,
    SIDES,
    gap_seconds=st.sampled_from([None, 5, 300, 301, 9000]),
    findings=st.lists(st.sampled_from(["resume", "compaction", "tools_changed"]).map(logged)),
)


@settings(max_examples=300)
@given(PAIRS)
def test_a_miss_has_one_known_cause_and_its_parts_add_up(calls):
    previous, current = calls.previous, calls.current
    unread_tokens = min(previous.prompt_tokens, current.prompt_tokens) - current.read_tokens
    found = list(verdicts([calls], {}, Floor(min_tokens=1000)))
    assert len(found) == (unread_tokens >= 1000)
    for miss in found:
        assert miss.cause in CAUSES and miss.cause not in [each.cause for each in miss.rivals]
        assert sum(each.rebilled_tokens for each in miss.parts or [miss]) == unread_tokens
        if calls.gap_seconds in (5, 300):
            assert "idle_ttl" not in [each.cause for each in (miss, *miss.rivals)]
