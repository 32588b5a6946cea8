from pytest import approx

import cachelens
from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tests.scenarios import SharedRun
from tools.simulated.clients import PiSession, Transcript, anthropic_usage, codex_rollout
from tools.simulated.provider import Usage, iso

RUN = SharedRun()
FIRST, MISS = Usage("msg_01a", 0, write=5000), Usage("msg_01b", 30, write=5200)


def with_requests(second_shape, **second_request):
    transcript = Transcript()
    shapes = {"system": "Be brief.", "tools": [{"name": "Read"}, {"name": "Write"}]}
    requests = [
        {"keep": 0, "tail": ["m1"]},
        {"base": "r0", "keep": 1, "tail": ["m2", "m3"]} | second_request,
    ]
    for n, (usage, shape) in enumerate(((FIRST, shapes), (MISS, shapes | second_shape))):
        transcript.prompt(usage.at)
        transcript.records += [
            {"type": "api-request-shape", "shapeHash": f"s{n}", "shape": shape},
            {"type": "api-request", "id": f"r{n}", "shapeHash": f"s{n}", "timestamp": iso(usage.at)}
            | requests[n],
        ]
        transcript.reply(usage, requestRef=f"r{n}")
    return transcript.records


EDITED = RUN.add(with_requests({}, keep=0, tail=["x", "m2"]))
SENT_LATE = RUN.add(with_requests({}, timestamp=iso(400)))
LOST_BASE = RUN.add(with_requests({}, base="lost"))


def test_request_records_give_an_exact_diff():
    with cachelens.load(logs_of(with_requests({"tools": [{"name": "Read"}]}))) as logs:
        assert logs.misses()["evidence"].to_list() == ["tool `Write` removed from position 2"]
        assert "Write" in logs.explain("msg_01b").to_dict()["excerpt"]["before"]
    assert causes(EDITED.report) == {"msg_01b": "history_edit"}
    assert causes(SENT_LATE.report) == {"msg_01b": "idle_ttl"}


def test_a_request_on_a_lost_base_proves_nothing():
    assert causes(LOST_BASE.report) == {"msg_01b": "unexplained"}


@RUN.scenario
def with_a_side_call():
    side = Transcript(agentId="model-calls", isSidechain=True)
    kind = {"type": "model_call", "source": "compact"}
    side.line("attachment", 900, attachment=kind | {"sent": {"model": FIRST.model}})
    came = {"requestId": "req_c", "usage": anthropic_usage(MISS)}
    side.line("attachment", 905, attachment=kind | {"came": came})
    return [Transcript().turns(FIRST).records, side.records]


def test_a_compaction_call_is_billed_and_diagnosed():
    report = with_a_side_call.report
    assert (counts(report)[3], causes(report)) == (10_200, {"req_c": "idle_ttl"})


def test_cost_that_no_call_explains_stands_apart():
    usage = {
        FIRST.model: {"cacheCreationInputTokens": 5000, "outputTokens": 100},
        "claude-haiku-4-5": {"inputTokens": 2000, "outputTokens": 10},
    }
    state = {"type": "cost-state", "sessionId": "session-1", "modelUsage": usage}
    report = analyze(logs_of([*Transcript().turns(FIRST).records, state, state]))
    assert counts(report) == (1, 0, 0, 5000, 100)
    assert report["unlogged"] == {"sessions": 1, "tokens": 2010, "cost_usd": approx(0.00205)}


@RUN.scenario
def patched():
    session = PiSession().turns(FIRST)
    session.entry("message", 20, message={"role": "system", "toolsAdded": [{"name": "grep"}]})
    return [session.turns(MISS).records]


def test_a_pi_patch_explains_a_miss():
    miss = only_miss(patched.report)
    assert (miss["cause"], miss["evidence"]) == ("tools_changed", "tool `grep` added")


@RUN.scenario
def codex_fork():
    calls = [
        Usage("", at, input=uncached, read=read, model="gpt-5.5")
        for at, uncached, read in ((0, 4000, 0), (30, 532, 3968), (5000, 5000, 0))
    ]
    parent = codex_rollout("parent", calls[:2])
    fork = codex_rollout("fork", calls, forked_from_id="parent")
    for record in fork[:9]:
        record["timestamp"] = iso(4990)
    return [[*parent, parent[-1]], fork, codex_rollout("unrelated", calls[:1])]


def test_codex_counts_restated_and_replayed_requests_once():
    report = codex_fork.report
    assert counts(report) == (4, 13_532, 3968, 0, 400)
    miss = only_miss(report)
    assert (miss["cause"], miss["confidence"], miss["rebilled_tokens"]) == (
        "idle_ttl",
        "likely",
        4500,
    )
