"""Each cause's rule and wording. A new cause needs a case for each code, and a near miss."""

import pytest

from cachelens.conversation.diagnosis.causes import CAUSES, worded
from cachelens.conversation.diagnosis.evidence import Evidence
from cachelens.conversation.diagnosis.ranking import diagnose
from tests.diagnosis.cases import OWN_ROOT, cache, prompt
from tests.diagnosis.pairs import pair, side

CASES = cache.CASES | prompt.CASES
NEAR_MISSES = cache.NEAR_MISSES | prompt.NEAR_MISSES


def best(case):
    return case if isinstance(case, Evidence) else diagnose(case, 1024)[0]


@pytest.mark.parametrize("cause", CAUSES)
def test_cases(cause):
    assert CASES[cause]
    for case, confidence, sentence, root in CASES[cause]:
        found = worded(best(case))
        assert (found.cause, found.confidence, found.evidence) == (cause, confidence, sentence)
        assert found.root == (sentence if root is OWN_ROOT else root)


@pytest.mark.parametrize("cause", CAUSES)
def test_near_misses(cause):
    assert NEAR_MISSES[cause]
    for case in NEAR_MISSES[cause]:
        fitting = [found.cause for found in diagnose(case, 1024)]
        assert fitting and cause not in fitting, case


@pytest.mark.parametrize("cause", CAUSES)
def test_every_wording_has_a_case(cause):
    found = (best(case) for case, *_ in CASES[cause])
    codes = {each.code for each in found if isinstance(each, Evidence)}
    assert codes == CAUSES[cause].wording.keys()


@pytest.mark.parametrize(("vantage", "cause"), [("client", "best_effort"), ("sdk", "idle_ttl")])
def test_only_an_agents_partial_read_after_a_pause_is_put_down_to_chance(vantage, cause):
    later = side(20_000, read=10_000, vantage=vantage)
    paused = pair(side(29_000), later, gap_seconds=7200, **cache.BEST_EFFORT)
    assert best(paused).cause == cause
