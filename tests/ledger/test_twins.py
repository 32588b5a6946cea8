"""One call under two ids. Twins have equal counts, so each scenario writes another amount."""

import pytest

from tests.conftest import analyze, counts, logs_of
from tests.scenarios import SharedRun
from tools.simulated.clients import Transcript, orchestrator_lines
from tools.simulated.gateway import payload
from tools.simulated.provider import Usage

RUN = SharedRun()


def app_and_gateway(write, app_times, gateway_times):
    app = [
        line
        for turn, at in enumerate(app_times)
        for line in orchestrator_lines(Usage("", at, write=write), turn)
    ]
    return app, [payload(Usage(f"g{at}", at, write=write)) for at in gateway_times]


@pytest.mark.parametrize(
    ("scenario", "calls"),
    [
        (RUN.add(*app_and_gateway(5001, [0], [120])), 1),
        (RUN.add(*app_and_gateway(5002, [120], [0])), 1),
        (RUN.add(*app_and_gateway(5003, [0], [121])), 2),
        (RUN.add(*app_and_gateway(5004, [121], [0])), 2),
        (RUN.add(*app_and_gateway(5005, [0, 10, 20], [5])), 3),
        (RUN.add(*app_and_gateway(5006, [5], [0, 10, 20])), 3),
    ],
)
def test_equal_counts_within_two_minutes_are_matched_one_to_one(scenario, calls):
    assert counts(scenario.report)[0] == calls


@RUN.scenario
def echo_beside_a_lookalike():
    agent = Transcript(agentId="a1", isSidechain=True).turns(Usage("msg_01sub", 10, write=6000))
    main = Transcript().turns(Usage("msg_01main", 0, write=6000))
    echo = {"type": "agent_progress", "agentId": "a1", "message": agent.records[1]}
    main.line("progress", 12, data=echo)
    return [main.records]


def test_an_echo_is_no_twin_of_a_call_with_another_id():
    assert counts(echo_beside_a_lookalike.report) == (2, 0, 0, 12_000, 200)


def test_logs_that_are_a_time_zone_apart_are_not_matched_but_named():
    report = analyze(logs_of(*app_and_gateway(5000, [7200, 7210], [0, 10])))
    assert counts(report)[0] == 4
    (warning,) = report["warnings"]
    assert "2 calls may be" in warning and "2 h apart" in warning and "--timezone" in warning
