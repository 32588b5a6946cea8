from dataclasses import replace

import pytest
from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tests.scenarios import SharedRun
from tools.simulated.clients import Transcript, anthropic_usage
from tools.simulated.provider import Usage

RUN = SharedRun()
FIRST = Usage("msg_01a", 0, write=20_000)
HIT = Usage("msg_01b", 30, read=20_000, write=1000)
MISS = Usage("msg_01b", 30, write=21_000)


def test_a_response_on_several_lines_counts_once_at_its_final_size():
    transcript = Transcript()
    transcript.prompt(0)
    transcript.reply(replace(FIRST, output=4), tool="Read")
    transcript.result(3, FIRST)
    transcript.reply(replace(FIRST, output=250))
    report = analyze(logs_of(transcript.records))
    assert counts(report) == (1, 0, 0, 20_000, 250)
    assert report["ingest"]["duplicates"] == 1


@RUN.scenario
def forked():
    parent = Transcript("parent").turns(FIRST)
    fork = Transcript("fork")
    fork.records = [r | {"sessionId": "fork", "forkedFrom": {"id": "p"}} for r in parent.records]
    fork.parent = parent.parent
    return [fork.turns(MISS).records, parent.records]


def test_copied_history_is_billed_once_and_still_precedes_the_fork():
    report = forked.report
    assert counts(report) == (2, 0, 0, 41_000, 200)
    assert causes(report) == {"msg_01b": "branch"}


@RUN.scenario
def relayed():
    same_id = [replace(usage, id="msg_relay") for usage in (FIRST, HIT)]
    return [Transcript(name).turns(*same_id, requestId=None).records for name in "ab"]


def test_a_relay_that_repeats_one_id_loses_no_call():
    assert counts(relayed.report)[0] == 4


def with_a_subagent(**common):
    agent = Transcript(**common)
    agent.records = [{"type": "summary"}] * 10
    agent.turns(Usage("msg_01sub", 10, write=9000))
    main = Transcript().turns(FIRST, HIT)
    return RUN.add(main.records[:2] + agent.records + main.records[2:])


@pytest.mark.parametrize(
    "scenario", [with_a_subagent(agentId="a1", isSidechain=True), with_a_subagent(isSidechain=True)]
)
def test_a_subagent_is_a_thread_of_its_own(scenario):
    assert (counts(scenario.report)[0], scenario.report["misses"]) == (3, [])


def echoed(has_own_file, request_id, at):
    """Echoes are matched by their counts and time, so each scenario needs a time of its own."""
    agent = Transcript(agentId="a1", isSidechain=True)
    agent.turns(Usage("msg_01sub", at, write=9000), requestId=request_id)
    main = Transcript().turns(FIRST)
    echo = agent.records[1] | {"uuid": "another"}
    main.line("progress", at + 2, data={"type": "agent_progress", "agentId": "a1", "message": echo})
    return RUN.add(main.records, agent.records) if has_own_file else RUN.add(main.records)


@pytest.mark.parametrize(
    "scenario",
    [
        echoed(True, "req_1", 1000),
        echoed(False, "req_1", 2000),
        echoed(True, None, 3000),
        echoed(False, None, 4000),
    ],
)
def test_a_subagent_echoed_in_progress_lines_counts_once(scenario):
    assert counts(scenario.report) == (2, 0, 0, 29_000, 200)


@RUN.scenario
def iterated():
    transcript = Transcript().turns(FIRST, HIT)
    steps = [
        anthropic_usage(HIT) | {"type": "message"},
        {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 10_000},
        anthropic_usage(Usage("", 0, read=21_000, write=4000)) | {"type": "message"},
    ]
    transcript.records[-1]["message"]["usage"]["iterations"] = steps
    transcript.turns(Usage("msg_01c", 60, read=21_000, write=4500))
    return [transcript.records]


def test_each_iteration_is_priced_at_its_own_model():
    report = iterated.report
    assert counts(report) == (3, 10_000, 62_000, 29_500, 400)
    sonnet = 62_000 * 0.3 + 29_500 * 3.75 + 400 * 15
    assert report["totals"]["cost_usd"] == approx((sonnet + 10_000 * 5) / 1e6)
    assert only_miss(report)["rebilled_tokens"] == 4000  # against the last pass


def reference_result(transcript):
    transcript.result(5, FIRST, [{"type": "tool_reference", "tool_name": "Fetch"}])


def bridge_beside_the_path(transcript):
    parent = transcript.parent
    transcript.line("system", 5, subtype="bridge_status")
    transcript.parent = parent


EVENTS = [
    ("compaction", lambda t: t.line("system", 5, subtype="compact_boundary", parentUuid=None)),
    ("compaction", lambda t: t.line("system", 5, subtype="microcompact_boundary")),
    ("resume", lambda t: t.line("attachment", 5, attachment={"hookName": "SessionStart:resume"})),
    ("resume", lambda t: t.prompt(5, "<command-name>/exit</command-name>")),
    ("resume", lambda t: t.common.update(version="2.1.301")),
    ("tools_changed", reference_result),
    ("tools_changed", bridge_beside_the_path),
    ("params_changed", lambda t: t.prompt(5, thinkingMetadata={"level": "high"})),
    ("unexplained", lambda t: t.line("attachment", 5, attachment={"type": "date_change"})),
]


def before_a_miss_and_a_hit(event):
    files = []
    for name, second in (("miss", MISS), ("hit", HIT)):
        transcript = Transcript(name).turns(replace(FIRST, id=f"msg_01{name}0"))
        event(transcript)
        files.append(transcript.turns(replace(second, id=f"msg_01{name}")).records)
    return RUN.add(*files)


@pytest.mark.parametrize(
    ("cause", "scenario"), [(cause, before_a_miss_and_a_hit(event)) for cause, event in EVENTS]
)
def test_an_event_explains_a_miss_and_means_nothing_beside_a_hit(cause, scenario):
    assert causes(scenario.report) == {"msg_01miss": cause}


@RUN.scenario
def with_a_verdict():
    transcript = Transcript().turns(FIRST)
    reference_result(transcript)
    reason = {"type": "system_changed", "cache_missed_input_tokens": 7}
    transcript.reply(MISS)["message"]["diagnostics"] = {"cache_miss_reason": reason}
    return [transcript.records]


def test_the_providers_verdict_outranks_a_signal_and_never_sets_the_size():
    miss = only_miss(with_a_verdict.report)
    assert (miss["cause"], miss["confidence"]) == ("system_changed", "reported")
    assert miss["rebilled_tokens"] == 20_000
    assert [rival["cause"] for rival in miss["rivals"]] == ["tools_changed"]


@RUN.scenario
def rewound():
    transcript = Transcript().turns(FIRST)
    ancestor = transcript.parent
    transcript.turns(replace(HIT, write=9000))
    transcript.parent = ancestor
    transcript.turns(Usage("msg_01c", 60, read=20_000, write=8000))
    return [transcript.records]


def test_a_rewind_is_measured_against_its_ancestor():
    assert rewound.report["misses"] == []


@RUN.scenario
def with_new_shapes():
    transcript = Transcript().turns(FIRST)
    transcript.line("system", 5, message="a string", data=[1])
    transcript.turns(MISS, effort={"level": 3})
    return [transcript.records]


def test_a_field_of_a_new_shape_costs_neither_the_call_nor_the_link():
    report = with_new_shapes.report
    assert (report["ingest"]["rejected"], causes(report)) == (0, {"msg_01b": "unexplained"})


@RUN.scenario
def streamed():
    events = [
        {"type": "assistant", "session_id": "s", "uuid": r["uuid"], "message": r["message"]}
        for r in Transcript().turns(FIRST, MISS).records[1::2]
    ]
    return [events]


def test_stream_json_output_is_read_in_file_order():
    miss = only_miss(streamed.report)
    assert (miss["previous_request_id"], miss["started_at"]) == ("msg_01a", None)
