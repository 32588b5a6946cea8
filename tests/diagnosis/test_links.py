"""Finding a call's predecessor where the log names none."""

import pytest

from cachelens.conversation.linking.by_messages import LoggedCall, link_by_messages
from cachelens.conversation.linking.by_usage import Unlinked, link_by_usage
from cachelens.core.fingerprints import Fingerprint


def counted(at, prompt, read=0, write=0, setup=1):
    """A call that takes two seconds."""
    return Unlinked(at, "s", at, at + 2, prompt, read, write, setup)


@pytest.mark.parametrize(("prompt", "links"), [(15_000, {1: 0}), (15_001, {})])
def test_another_setup_continues_a_thread_only_if_it_grew_by_half_at_most(prompt, links):
    calls = [counted(0, 10_000, write=10_000), counted(10, prompt, write=prompt, setup=2)]
    assert link_by_usage(calls) == links


def test_a_read_of_an_automatic_cache_is_matched_in_steps_of_128_tokens():
    # 5,000 tokens leave 39 × 128 = 4,992 in the cache. The parallel call is closer in size.
    calls = [counted(0, 5000), counted(1, 5200), counted(10, 6000, read=4992)]
    assert link_by_usage(calls) == {2: 0}


def with_the_same_opening(key, session, messages):
    """No two such calls end alike."""
    form = Fingerprint("payload", None, None, None, offers=[1000 * key], head=7, length=messages)
    return LoggedCall(key, session, 10 * key, 10 * key + 2, [form])


@pytest.mark.parametrize(
    ("session", "messages", "links"), [(1, 4, [(2, 1)]), (1, 3, []), (2, 4, []), (None, 4, [])]
)
def test_the_opening_alone_links_only_a_longer_request_of_the_same_session(
    session, messages, links
):
    calls = [with_the_same_opening(1, 1, 3), with_the_same_opening(2, session, messages)]
    assert [(link.key, link.previous_key) for link in link_by_messages(calls)] == links
