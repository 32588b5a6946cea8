"""What holds for any logs. The examples share a run, in which each has four days of its own."""

import random
import shutil
from datetime import timedelta
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import strategies as st
from pytest import approx

import cachelens
from cachelens.core.period import Period
from cachelens.sections import spend, waste
from tests.conftest import analyze, logs_of
from tests.scenarios import examples_of
from tools.simulated.clients import PiSession, Transcript, orchestrator_lines, write_log
from tools.simulated.gateway import payload
from tools.simulated.provider import Usage

SIZES = st.integers(0, 30_000)
STEPS = st.tuples(st.sampled_from([5, 100, 400, 5000]), SIZES, SIZES, SIZES)
THREADS = st.lists(st.lists(STEPS, min_size=1, max_size=6), min_size=4, max_size=4)


@pytest.fixture(scope="module")
def examples():
    return examples_of(THREADS)


def files_of(examples):
    """The threads are a day apart, and take the formats in turn."""
    files = []
    for number, steps in enumerate(chain(*examples)):
        at, usages = number * 86400, []
        for gap, uncached, read, write in steps:
            at += gap
            usages.append(Usage(f"msg_01t{at}", at, uncached + 1 + number % 4 * 10**5, read, write))
        files.append(
            [
                Transcript(f"s{number}").turns(*usages).records,
                [payload(usage, f"s{number}") for usage in usages],
                PiSession(f"s{number}").turns(*usages).records,
                [line for n, usage in enumerate(usages) for line in orchestrator_lines(usage, n)],
            ][number % 4]
        )
    return files


def findings(report):
    misses = [{**miss, "file": None} for miss in report["misses"]]
    return report["totals"], report["causes"], misses


def test_causes_classes_and_days_add_up(examples):
    with cachelens.load(logs_of(*files_of(examples)), timezone="UTC") as logs:
        zone, first_day = logs._calls.period.zone, spend.totals(logs._calls).first_day
        for number, threads in enumerate(examples):
            since = first_day + timedelta(4 * number)
            calls = logs._calls.during(Period(zone, since, since + timedelta(3)))
            totals, causes = spend.totals(calls), waste.causes(calls)
            assert totals.cache_read_tokens == sum(step[2] for step in chain(*threads)), threads
            for rows in (causes, waste.misses(calls)):
                assert sum(row.rebilled_tokens for row in rows) == totals.rebilled_tokens, threads
                assert sum(row.rebilled_usd for row in rows) == approx(totals.rebilled_usd)
            wasted = (row.rebilled_usd for row in causes if not row.is_expected)
            assert sum(wasted) == approx(totals.waste_usd), threads
            models = spend.groups(calls, "model_name")
            for rows in (spend.bill_lines(totals), spend.days(calls), models):
                assert sum(row.cost_usd for row in rows) == approx(totals.cost_usd), threads


def test_file_order_copies_and_a_second_run_change_nothing(examples):
    files, rng = files_of(examples), random.Random(1)
    first = analyze(logs := Path(logs_of(*files)), "--db", "ledger")
    assert len(first["misses"]) > len(examples)
    assert analyze(logs, "--db", "ledger") == first
    shutil.rmtree(logs)
    for number, records in enumerate(rng.sample(files * 2, 2 * len(files))):
        write_log(logs / f"copy{number}{rng.choice(['', '.gz'])}", records)
    assert findings(analyze(logs)) == findings(first)
    assert findings(analyze(logs, "--db", "ledger")) == findings(first)
