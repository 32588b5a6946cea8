"""What the logs lack is said."""

import pytest

from tests.conftest import analyze, logs_of, run
from tools.simulated.clients import Transcript
from tools.simulated.gateway import payload
from tools.simulated.provider import Usage


def test_subagents_whose_logs_are_absent_are_counted():
    main = Transcript()
    main.prompt(0)
    for n, agent in enumerate(["here", "gone", "lost"]):
        main.reply(call := Usage(f"msg_01n{n}", 10 * n, 500), tool="Agent")
        main.result(10 * n + 5, call)["toolUseResult"] = {"agentId": agent}
    main.reply(Usage("msg_01last", 40, 500))
    helper = Transcript(agentId="here", isSidechain=True).turns(Usage("msg_01h", 1, 500))
    (warning,) = analyze(logs_of(main.records, helper.records))["warnings"]
    assert "1 session started 2 subagents whose logs are absent" in warning


@pytest.mark.parametrize("command", [("analyze",), ("weekly",), ("weekly", "--markdown")])
def test_logs_with_no_cache_counts_do_not_claim_that_nothing_was_wasted(command):
    calls = [payload(Usage(f"msg_01n{n}", n, 50_000), "s", metadata={}) for n in range(3)]
    text = run(*command, logs_of(calls)).stdout
    assert "no cache counts" in text or "cache misses: unknown" in text
    assert "was found" not in text
