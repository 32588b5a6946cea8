import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.conftest import analyze
from tools.simulated.clients import PiSession, Transcript, orchestrator_lines, write_log
from tools.simulated.gateway import payload
from tools.simulated.provider import Usage

SIZES = st.integers(0, 30_000)
STEPS = st.tuples(st.sampled_from([5, 100, 400, 5000]), SIZES, SIZES, SIZES)
# A run costs the same whatever it reads, so examples are few and large: four threads per format.
THREADS = st.lists(st.lists(STEPS, min_size=1, max_size=6), min_size=16, max_size=16)


def files_of(threads):
    """The threads are a day apart, and take the formats in turn."""
    files = []
    for number, steps in enumerate(threads):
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


@settings(max_examples=4)
@given(THREADS)
def test_causes_classes_and_days_add_up(threads):
    with tempfile.TemporaryDirectory() as folder:
        for number, records in enumerate(files_of(threads)):
            write_log(Path(folder, str(number)), records)
        report = analyze(folder)
    totals = report["totals"]
    assert totals["cache_read_tokens"] == sum(step[2] for steps in threads for step in steps)
    for rows in (report["causes"], report["misses"]):
        assert sum(row["rebilled_tokens"] for row in rows) == totals["rebilled_tokens"]
        assert sum(row["rebilled_usd"] for row in rows) == approx(totals["rebilled_usd"])
    waste = sum(row["rebilled_usd"] for row in report["causes"] if not row["is_expected"])
    assert waste == approx(totals["waste_usd"])
    for rows in (report["bill"], report["days"], report["models"]):
        assert sum(row["cost_usd"] for row in rows) == approx(totals["cost_usd"])


@settings(max_examples=4)
@given(THREADS, st.randoms())
def test_file_order_copies_and_a_second_run_change_nothing(threads, rng):
    files = files_of(threads)
    with tempfile.TemporaryDirectory() as folder:
        logs, ledger = Path(folder, "logs"), Path(folder, "ledger")
        for number, records in enumerate(files):
            write_log(logs / str(number), records)
        first = analyze(logs, "--db", ledger)
        assert analyze(logs, "--db", ledger) == first
        shutil.rmtree(logs)
        for number, records in enumerate(rng.sample(files * 2, 2 * len(files))):
            write_log(logs / f"copy{number}{rng.choice(['', '.gz'])}", records)
        assert findings(analyze(logs)) == findings(first)
        assert findings(analyze(logs, "--db", ledger)) == findings(first)
