import json
from dataclasses import replace

from tests.conftest import analyze, causes, counts, logs_of, only_miss
from tests.scenarios import SharedRun
from tools.simulated.clients import PiSession, pi_usage
from tools.simulated.provider import Usage

RUN = SharedRun()
FIRST = Usage("msg_a", 0, write=20_000)


@RUN.scenario
def kept_alive():
    session = PiSession().turns(FIRST)
    ping = pi_usage(Usage("", 0, read=20_000, output=1))
    session.entry("usage", 270, kind="cache_warm", usage=ping)
    session.turns(Usage("msg_b", 500, write=21_000))
    return [session.records]


def test_a_keep_alive_is_billed_and_carries_the_cache():
    report = kept_alive.report
    assert counts(report) == (3, 0, 20_000, 41_000, 201)
    assert causes(report) == {"msg_b": "unexplained"}  # 230 s after the ping: not idle


@RUN.scenario
def compacted():
    session = PiSession().turns(FIRST)
    session.entry("compaction", 20, usage=pi_usage(Usage("", 0, input=15_000)))
    return [session.turns(Usage("msg_b", 40, write=5000)).records]


def test_a_compaction_is_billed_but_is_no_predecessor():
    report = compacted.report
    miss = only_miss(report)
    assert (miss["cause"], miss["previous_request_id"]) == ("compaction", "msg_a")
    assert (report["totals"]["input_tokens"], report["totals"]["waste_usd"]) == (15_000, 0)


@RUN.scenario
def branched():
    session = PiSession().turns(FIRST)
    ancestor = session.parent
    session.turns(Usage("msg_b", 20, read=20_000, write=9000))
    session.parent = ancestor
    return [session.turns(Usage("msg_c", 40, write=25_000)).records]


def test_a_branch_is_measured_against_its_ancestor():
    miss = only_miss(branched.report)
    assert (miss["cause"], miss["rebilled_tokens"]) == ("branch", 20_000)


@RUN.scenario
def legacy_fork():
    def legacy(session):
        for record in session.records[1:]:
            del record["id"], record["parentId"]
            record["message"].pop("responseId", None)
        return session.records

    second = Usage("msg_b", 90, read=20_000, write=500)
    fork = PiSession("fork", at=60, branchedFrom="x").turns(FIRST, second)
    return [legacy(PiSession().turns(FIRST)), legacy(fork)]


def test_a_legacy_fork_without_ids_counts_copied_calls_once():
    report = legacy_fork.report
    assert (counts(report), report["misses"]) == ((2, 0, 20_000, 20_500, 200), [])


def test_glued_records_count_and_aborted_calls_do_not():
    records = PiSession().turns(FIRST, replace(FIRST, id="msg_b", write=0, output=0)).records
    report = analyze(
        logs_of([records[0], json.dumps(records[1]) + json.dumps(records[2]), *records[3:]])
    )
    assert counts(report)[0] == 1
    assert (report["ingest"]["unbilled"], report["ingest"]["rejected"]) == (1, 0)
