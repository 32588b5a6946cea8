import pytest

from cachelens.conversation.diagnosis.ranking import diagnose
from tests.diagnosis.pairs import diff, logged, pair, rewrote, side

AUTOMATIC = {"is_explicit": False, "ttl_seconds": None}


def ranked(case):
    return [found.cause for found in diagnose(case, 1024)]


def test_the_order_of_the_ranks():
    signals = "branch history_edit sliding_window history_cut system_changed tools_changed"
    everything = pair(
        side(3000, write=2000),
        rewrote(model_name="opus", route="vertex", client_version="2.1", speed="fast"),
        gap_seconds=301,
        added_positions=21,
        findings=[logged(cause) for cause in (*signals.split(), "compaction")],
    )
    assert ranked(everything) == [
        *("compaction", "model_switch", "route_change", "cache_not_requested", "idle_ttl"),
        *("tools_changed", "system_changed", "params_changed"),
        *("history_cut", "sliding_window", "history_edit"),
        *("resume", "branch", "lookback_overflow"),
    ]


def test_another_deployment_ranks_between_a_changed_prefix_and_a_restart():
    signals = [logged("resume"), logged("history_edit")]
    assert ranked(pair(None, rewrote(deployment="west"), findings=signals)) == [
        "history_edit",
        "route_change",
        "resume",
    ]


def test_stronger_evidence_of_a_change_comes_before_its_place_in_the_prompt():
    signals = [logged("tools_changed"), logged("system_changed", "reported")]
    partial = diff(tools=None, messages="4 5 6")
    assert ranked(pair(findings=signals, diff=partial)) == [
        "history_cut",
        "system_changed",
        "tools_changed",
    ]


def test_whole_requests_overrule_a_signal_but_not_the_provider():
    signals = [logged("tools_changed"), logged("system_changed", "reported")]
    assert ranked(pair(findings=signals, diff=diff())) == ["system_changed"]


def test_only_one_reason_is_given_for_text_that_was_never_cached():
    assert ranked(pair(side(900, is_caching_off=True))) == ["threshold_crossing"]
    assert ranked(pair(side(900), side(950), **AUTOMATIC)) == ["below_minimum"]


@pytest.mark.parametrize(
    ("gap_seconds", "changes", "causes"),
    [
        (3601, {"tools": "send"}, ["idle_ttl", "tools_changed"]),
        (3600, {"tools": "send"}, ["tools_changed"]),
        (3600, {}, ["idle_ttl"]),
        (300, {}, ["provider_side"]),
    ],
)
def test_a_pause_of_under_an_hour_on_an_automatic_cache_is_a_fallback(gap_seconds, changes, causes):
    assert ranked(pair(gap_seconds=gap_seconds, diff=diff(**changes), **AUTOMATIC)) == causes


@pytest.mark.parametrize(
    ("fields", "causes"),
    [
        ({"findings": [logged("compaction")]}, []),
        ({"findings": [logged("history_cut", "proven")]}, []),
        ({"findings": [logged("history_cut")]}, ["cache_not_requested", "history_cut"]),
        ({"minimum_tokens": 5001}, []),
        ({"minimum_tokens": 5000}, ["cache_not_requested"]),
    ],
)
def test_with_caching_off_only_what_could_have_been_read_is_a_miss(fields, causes):
    assert ranked(pair(None, side(6000, is_caching_off=True), **fields)) == causes


@pytest.mark.parametrize(
    ("read", "fields", "is_miss"),
    [
        (3977, {}, False),
        (3976, {}, True),
        (3977, {"previous": side(6000, write=4000)}, True),
        (3977, {"findings": [logged("compaction")]}, True),
        (3977, AUTOMATIC, True),
    ],
)
def test_a_change_just_past_what_was_cached_is_no_miss(read, fields, is_miss):
    first_half_kept = diff(messages="1 new 3 4 5 6")
    sides = {"previous": side(7000, write=3000), "current": side(7000, read=read)}
    assert bool(ranked(pair(diff=first_half_kept, **sides | fields))) == is_miss
