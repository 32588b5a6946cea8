"""Which records are one call. Each scenario has prompts of its own size."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import billed, causes, counts, logs_of
from tests.scenarios import SharedRun
from tools.simulated.clients import PiSession, Transcript, codex_rollout, orchestrator_lines
from tools.simulated.gateway import payload, spend_row
from tools.simulated.provider import DAY, Usage

RUN = SharedRun()


def numbered(*calls, name="chatcmpl-7"):
    return [payload(Usage(name, at, input=size), f"t{at}") for at, size in calls]


@pytest.mark.parametrize(
    ("scenario", "calls", "tokens"),
    [
        (RUN.add(numbered((0, 11), (5, 12))), 2, 23),
        (RUN.add(numbered((0, 13)), numbered((DAY, 13))), 2, 26),
        (RUN.add([json.dumps(numbered((0, 14), (DAY, 15), (2 * DAY, 14)))]), 3, 43),
        (RUN.add(both := numbered((0, 16), (9, 17)), map(spend_row, both), both[1:]), 2, 33),
        (RUN.add(numbered((0, 18), (DAY, 18), name="chatcmpl-" + "x" * 29)), 1, 18),
    ],
)
def test_calls_that_share_an_id_count_once_each(scenario, calls, tokens):
    assert counts(scenario.report)[:2] == (calls, tokens)


@RUN.scenario
def pi_with_one_id():
    calls = [Usage("r1", 20 * n, read=2000 * n, write=2000) for n in range(3)]
    return [PiSession().turns(*calls, Usage("r2", 60, write=7000)).records]


def test_a_link_goes_to_the_namesake_above_it():
    (miss,) = pi_with_one_id.report["misses"]
    assert (miss["request_id"], miss["rebilled_tokens"]) == ("r2", 6000)


def test_a_namesake_in_a_replaced_file_does_not_displace_history():
    assert billed(logs_of(numbered((0, 10))), db="ledger")[:2] == (1, 10)
    assert billed(logs_of(numbered((DAY, 20))), db="ledger")[:2] == (2, 30)


def client_and_gateway(size, **changes):
    usage = Usage("msg_01a", 0, input=size, output=900)
    return RUN.add(Transcript().turns(usage).records, [payload(replace(usage, id="g", **changes))])


@pytest.mark.parametrize(
    ("scenario", "calls"),
    [
        (client_and_gateway(101), 1),
        (client_and_gateway(102, model="bedrock/us.anthropic.claude-sonnet-4-6"), 1),
        (client_and_gateway(103, model="smart"), 1),
        (client_and_gateway(104, model="gpt-4o-mini"), 2),
        (client_and_gateway(105, output=5), 2),
        (client_and_gateway(106, input=6, read=100), 2),
    ],
)
def test_twins_agree_in_all_that_both_logs_know(scenario, calls):
    assert counts(scenario.report)[0] == calls


def without_cache_counts(usage):
    return spend_row(payload(usage), with_request=False) | {"metadata": None}


@RUN.scenario
def app_beside_a_blind_row():
    usage = Usage("g", 0, input=1000, read=99_000)
    return [orchestrator_lines(usage, 0), [without_cache_counts(usage)]]


def test_a_row_without_cache_counts_takes_those_of_its_twin():
    report = app_beside_a_blind_row.report
    assert counts(report) == (1, 1000, 99_000, 0, 100) and not causes(report)
    assert report["totals"]["cost_usd"] == approx((1000 * 3 + 99_000 * 0.3 + 100 * 15) / 1e6)


def test_the_counts_of_one_id_come_from_one_sighting():
    Path("own.toml").write_text(
        'name = "own"\ntype = "json"\n[fields]\nrequest_id = "call"\n'
        'input_tokens = "fresh"\ncache_read_tokens = "cached"\n'
    )
    own = {"call": "g", "fresh": 1000, "cached": 99_000}
    logs = logs_of([own], [without_cache_counts(Usage("g", 0, input=1000, read=99_000))])
    assert billed(logs, formats=["own.toml"])[:3] == (1, 1000, 99_000)


def test_an_export_of_twins_adds_nothing_to_the_logs_that_it_came_from():
    first, second = Usage("msg_01a", 0, write=5000), Usage("b", 9, input=700, model="gpt-5")
    gateway = [payload(replace(each, id=f"g{each.id}")) for each in (first, second)]
    logs = logs_of(Transcript().turns(first).records, codex_rollout("c", [second]), gateway)
    assert cachelens.export("all.parquet", logs) == 2
    for beside in (["logs/0.log", "logs/1.log"], [logs]):
        assert billed("all.parquet", *beside) == (2, 700, 0, 5000, 200)
