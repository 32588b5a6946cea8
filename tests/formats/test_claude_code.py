from dataclasses import replace

import pytest
from pytest import approx

from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tools.simulated.clients import Transcript, anthropic_usage
from tools.simulated.provider import Usage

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


def test_copied_history_is_billed_once_and_still_precedes_the_fork():
    parent = Transcript("parent").turns(FIRST)
    fork = Transcript("fork")
    fork.records = [r | {"sessionId": "fork", "forkedFrom": {"id": "p"}} for r in parent.records]
    fork.parent = parent.parent
    report = analyze(logs_of(fork.turns(MISS).records, parent.records))
    assert counts(report) == (2, 0, 0, 41_000, 200)
    assert causes(report) == {"msg_01b": "branch"}


def test_a_relay_that_repeats_one_id_loses_no_call():
    same_id = [replace(usage, id="msg_relay") for usage in (FIRST, HIT)]
    sessions = [Transcript(name).turns(*same_id, requestId=None).records for name in "ab"]
    assert counts(analyze(logs_of(*sessions)))[0] == 4


@pytest.mark.parametrize("common", [{"agentId": "a1", "isSidechain": True}, {"isSidechain": True}])
def test_a_subagent_is_a_thread_of_its_own(common):
    agent = Transcript(**common)
    agent.records = [{"type": "summary"}] * 10
    agent.turns(Usage("msg_01sub", 10, write=9000))
    main = Transcript().turns(FIRST, HIT)
    report = analyze(logs_of(main.records[:2] + agent.records + main.records[2:]))
    assert (counts(report)[0], report["misses"]) == (3, [])


@pytest.mark.parametrize("request_id", ["req_1", None])
@pytest.mark.parametrize("has_own_file", [True, False])
def test_a_subagent_echoed_in_progress_lines_counts_once(has_own_file, request_id):
    agent = Transcript(agentId="a1", isSidechain=True)
    agent.turns(Usage("msg_01sub", 10, write=9000), requestId=request_id)
    main = Transcript().turns(FIRST)
    echo = agent.records[1] | {"uuid": "another"}
    main.line("progress", 12, data={"type": "agent_progress", "agentId": "a1", "message": echo})
    files = [main.records, agent.records] if has_own_file else [main.records]
    assert counts(analyze(logs_of(*files))) == (2, 0, 0, 29_000, 200)


def test_each_iteration_is_priced_at_its_own_model():
    transcript = Transcript().turns(FIRST, HIT)
    steps = [
        anthropic_usage(HIT) | {"type": "message"},
        {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 10_000},
        anthropic_usage(Usage("", 0, read=21_000, write=4000)) | {"type": "message"},
    ]
    transcript.records[-1]["message"]["usage"]["iterations"] = steps
    transcript.turns(Usage("msg_01c", 60, read=21_000, write=4500))
    report = analyze(logs_of(transcript.records))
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


@pytest.mark.parametrize(("cause", "event"), EVENTS)
def test_an_event_explains_a_miss_and_means_nothing_beside_a_hit(cause, event):
    files = []
    for name, second in (("miss", MISS), ("hit", HIT)):
        transcript = Transcript(name).turns(replace(FIRST, id=f"msg_01{name}0"))
        event(transcript)
        files.append(transcript.turns(replace(second, id=f"msg_01{name}")).records)
    assert causes(analyze(logs_of(*files))) == {"msg_01miss": cause}


def test_the_providers_verdict_outranks_a_signal_and_never_sets_the_size():
    transcript = Transcript().turns(FIRST)
    reference_result(transcript)
    reason = {"type": "system_changed", "cache_missed_input_tokens": 7}
    transcript.reply(MISS)["message"]["diagnostics"] = {"cache_miss_reason": reason}
    miss = only_miss(analyze(logs_of(transcript.records)))
    assert (miss["cause"], miss["confidence"]) == ("system_changed", "reported")
    assert miss["rebilled_tokens"] == 20_000
    assert [rival["cause"] for rival in miss["rivals"]] == ["tools_changed"]


def test_a_rewind_is_measured_against_its_ancestor():
    transcript = Transcript().turns(FIRST)
    ancestor = transcript.parent
    transcript.turns(replace(HIT, write=9000))
    transcript.parent = ancestor
    transcript.turns(Usage("msg_01c", 60, read=20_000, write=8000))
    assert analyze(logs_of(transcript.records))["misses"] == []


def test_a_field_of_a_new_shape_costs_neither_the_call_nor_the_link():
    transcript = Transcript().turns(FIRST)
    transcript.line("system", 5, message="a string", data=[1])
    transcript.turns(MISS, effort={"level": 3})
    report = analyze(logs_of(transcript.records))
    assert (report["ingest"]["rejected"], causes(report)) == (0, {"msg_01b": "unexplained"})


def test_stream_json_output_is_read_in_file_order():
    events = [
        {"type": "assistant", "session_id": "s", "uuid": r["uuid"], "message": r["message"]}
        for r in Transcript().turns(FIRST, MISS).records[1::2]
    ]
    miss = only_miss(analyze(logs_of(events)))
    assert (miss["previous_request_id"], miss["started_at"]) == ("msg_01a", None)
