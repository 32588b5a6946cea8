import pytest

from cachelens.conversation.cache import Floor
from cachelens.conversation.diagnosis.verdicts import Race, verdicts
from tests.diagnosis.pairs import diff, logged, pair, request, rewrote, side

SHOWN = [request(offers=[1])]


def call(key, **fields):
    return pair(side(write=5000, key=key - 1), rewrote(key=key), **fields)


def judged(
    *pairs,
    races=(),
):
    found = list(verdicts(pairs, {race.key: race for race in races}, Floor()))
    assert len({verdict.key for verdict in found}) == len(found)
    return {verdict.key: verdict for verdict in found}


def causes(*pairs, **options):
    return {key: verdict.cause for key, verdict in judged(*pairs, **options).items()}


@pytest.mark.parametrize(
    ("given", "floors"), [(None, (1024, 128)), (0, (1, 1)), (2000, (2000, 2000))]
)
def test_a_given_floor_holds_for_proven_changes_too(given, floors):
    assert (Floor(given).tokens, Floor(given).proven_tokens) == floors


def test_a_shortfall_under_the_floor_needs_a_proven_change():
    assert causes(
        call(1, rebilled_tokens=1023, diff=diff()),
        call(2, rebilled_tokens=1024),
        call(3, rebilled_tokens=200, diff=diff(tools="send")),
    ) == {2: "unexplained", 3: "tools_changed"}


def test_each_rival_is_named_once_by_its_best_evidence():
    signals = [logged("tools_changed"), logged("system_changed"), logged("resume")]
    partial = diff(tools="send", system="text:a", messages=None)
    verdict = judged(call(1, diff=partial, findings=signals))[1]
    assert verdict.cause == "tools_changed"
    assert [(rival.cause, rival.confidence) for rival in verdict.rivals] == [
        ("system_changed", "proven"),
        ("resume", "likely"),
    ]


def test_a_race_beats_only_the_last_resorts():
    races = [Race(key, 9, 4000, True, 0.5) for key in (1, 2, 3, 4)]
    pairs = call(1), call(2, diff=diff()), call(3, added_positions=21)
    assert causes(*pairs, races=races) == {
        1: "concurrent_write",
        2: "concurrent_write",
        3: "lookback_overflow",
        4: "concurrent_write",
    }
    raced = judged(*pairs, races=races)[1]
    assert (raced.previous_key, raced.rebilled_tokens) == (9, 4000)


def test_a_cut_that_follows_a_cut_is_a_window_in_whatever_order_they_come():
    cuts = [call(key, diff=diff(messages="4 5 6"), fingerprints=SHOWN) for key in (5, 3, 2, 1)]
    assert causes(*cuts) == {
        1: "history_cut",
        2: "sliding_window",
        3: "sliding_window",
        5: "history_cut",
    }


@pytest.mark.parametrize(
    "fields",
    [
        {"findings": [logged("history_cut", "proven")], "fingerprints": SHOWN},
        {"diff": diff(messages="4 5 6"), "fingerprints": [request()]},
    ],
    ids=["only the log says so", "only hashes are logged"],
)
def test_cuts_that_no_messages_show_stay_cuts(fields):
    assert causes(call(1, **fields), call(2, **fields)) == {1: "history_cut", 2: "history_cut"}
