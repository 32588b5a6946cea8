"""Verdicts on whole logged conversations, where one pair of calls does not tell."""

import pytest

import cachelens
from tests.conftest import logs_of
from tools.simulated.gateway import conversation, payload
from tools.simulated.provider import Usage

# The first and the last message that each call sends.
WINDOWS = {
    "cut on every turn": [(0, 10), (4, 12), (8, 14), (12, 16)],
    "cut after a slide": [(0, 8), (2, 10), (6, 12)],
    "cut now and then": [(0, 8), (4, 10), (4, 12), (8, 14)],
}


def windowed(name):
    texts = [f"Message {n} of the chat that is {name}, at some length." for n in range(17)]
    for turn, (first, last) in enumerate(WINDOWS[name]):
        is_hit = turn > 0 and first == WINDOWS[name][turn - 1][0]
        usage = Usage(f"{name} {turn}", 10 * turn, read=5000 * is_hit, write=5000)
        yield payload(usage, name, conversation(name, texts[first : last + 1]))


def changed_after_a_pause():
    texts = ["A question that is long enough to tell.", "An answer.", "Another question."]
    for turn in range(2):
        usage = Usage(f"paused {turn}", 400 * turn, write=5000)
        yield payload(usage, "paused", conversation(f"Version {turn}.", texts[: 2 * turn + 1]))


@pytest.fixture(scope="module")
def misses():
    with cachelens.load(logs_of(*map(windowed, WINDOWS), changed_after_a_pause())) as logs:
        roots = dict(logs.sql("SELECT request_id, root FROM misses").rows())
        found = {miss["request_id"]: miss for miss in logs.analyze().to_dict()["misses"]}
    return {name: miss | {"root": roots[name]} for name, miss in found.items()}


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("cut on every turn", ["history_cut", "sliding_window", "sliding_window"]),
        ("cut after a slide", ["sliding_window", "sliding_window"]),
        ("cut now and then", ["history_cut", None, "history_cut"]),
    ],
)
def test_a_cut_right_after_another_is_a_sliding_window(misses, name, causes):
    turns = range(1, len(WINDOWS[name]))
    assert [misses.get(f"{name} {turn}", {}).get("cause") for turn in turns] == causes


def test_a_window_of_varying_length_keeps_the_evidence_of_the_cut(misses):
    miss = misses["cut on every turn 2"]
    assert miss["evidence"] == "4 messages dropped from the front, 9 to 5"
    assert miss["root"] == "the window slides on every turn"


def test_an_expired_cache_would_have_missed_whatever_changed(misses):
    miss = misses["paused 1"]
    assert miss["cause"] == "idle_ttl"
    assert [rival["cause"] for rival in miss["rivals"]] == ["system_changed"]
