"""Usage records, and rollouts that were cut or joined. Each scenario has its own sizes."""

from pathlib import Path

import pytest

from tests.conftest import billed, causes, counts, logs_of
from tests.scenarios import SharedRun
from tools.simulated.clients import codex_rollout, write_log
from tools.simulated.provider import Usage

RUN = SharedRun()


def rollout(size, session="c"):
    calls = [Usage("", 60 * n, input=size, read=size * n, model="gpt-5.4") for n in range(2)]
    return codex_rollout(session, calls)


def record(like, name, usage):
    payload = {"response_id": name, "usage": usage}
    return like | {"type": "token_usage_record", "payload": payload}


def compacting(size, record_first=True):
    """Two calls of `size` and twice that, and between them a compaction of 9,000."""
    lines = []
    for line in rollout(size):
        usage = line["payload"].get("info", {}).get("last_token_usage")
        both = [record(line, f"resp_{len(lines)}", usage), line] if usage else [line]
        lines += both if record_first else both[::-1]
    summary = {"input_tokens": 9000, "cached_input_tokens": 9000, "output_tokens": 700}
    marker = lines[5] | {"type": "compacted", "payload": {}}
    return [*lines[:6], record(lines[5], "resp_c", summary), marker, *lines[6:]]


@pytest.mark.parametrize(
    ("scenario", "size"),
    [
        (RUN.add(compacting(2001)), 2001),
        (RUN.add(compacting(2002, record_first=False)), 2002),
        (RUN.add(compacting(2003), compacting(2003)[:5], compacting(2003)[:8]), 2003),
        (RUN.add(compacting(2004), compacting(2004)[1:]), 2004),
    ],
)
def test_a_compaction_that_stands_only_in_a_usage_record_is_billed(scenario, size):
    assert counts(scenario.report) == (3, 2 * size, size + 9000, 0, 900)
    assert set(causes(scenario.report).values()) <= {"compaction"}


def test_a_rollout_that_is_read_as_it_grows_counts_each_call_once():
    lines = compacting(2000)
    for end, calls in ((5, 1), (7, 2), (8, 2), (len(lines), 3)):
        assert billed(write_log(Path("rollout"), lines[:end]), db="ledger")[0] == calls


@pytest.mark.parametrize(
    ("scenario", "calls"),
    [
        (RUN.add(rollout(3001), rollout(3001)[1:]), 2),
        (RUN.add(rollout(3002), rollout(3002)[4:]), 2),
        (RUN.add(rollout(3003)[1:], rollout(3004)[1:]), 4),
        (RUN.add(rollout(3005) + rollout(3006, "d"), rollout(3006, "d")), 4),
    ],
)
def test_a_copy_without_its_first_lines_or_after_another_adds_nothing(scenario, calls):
    assert counts(scenario.report)[0] == calls and not causes(scenario.report)


def test_two_sessions_with_equal_counts_are_two():
    assert billed(logs_of(rollout(3000) + rollout(3000, "d")))[0] == 4
