"""A run that takes stored results gives what a run without them gives."""

import json
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import ceil
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cachelens
from cachelens import watching
from cachelens.core.database import Database
from cachelens.core.settings import Settings
from cachelens.ledger import bundles, store
from cachelens.pipeline import Listener
from cachelens.results import updating
from tests.conftest import analyze, causes, installed, logs_of, run
from tools.simulated.clients import Transcript, orchestrator_lines, write_log
from tools.simulated.gateway import conversation, payload
from tools.simulated.provider import Cache, Usage

HOUR = 3600
STORE = Path("ledger.cachelens-results")


def paused(name, start, calls=3):
    """Each call comes after the cache has expired."""
    cache = Cache(name)
    return [cache.call(start + 400 * n, 5000 + 900 * n) for n in range(calls)]


def with_tools(name, usages):
    transcript = Transcript(name, project=name)
    for usage in usages:
        transcript.prompt(usage.at)
        transcript.reply(usage, tool="Bash")
        transcript.result(usage.at + 3, usage, "x" * 3000)
    return transcript.records


def chat(turn, at):
    """The gateway gives each call a session of its own: only the messages tie them."""
    texts = ["A question that is long enough to tell.", "An answer.", "Another question."]
    usage = Usage(f"chat-{turn}", at, write=5000 + turn)
    return payload(usage, messages=conversation("Be brief.", texts[: 2 * turn + 1]))


def house_model(name, start, **tokens):
    usages = (Usage(f"{name}-{n}", start + n, model="house-model", **tokens) for n in range(2))
    return [payload(usage, name) for usage in usages]


PARENT, TWIN = paused("parent", 0), paused("twin", 5 * HOUR)
# Each later file bears on calls of an earlier one, which began in another hour or session.
EARLIER = {
    "parent": with_tools("parent", PARENT[:2]),
    "app": [line for n, usage in enumerate(TWIN) for line in orchestrator_lines(usage, n)],
    "chat": [chat(0, 10 * HOUR)],
    "unknown": house_model("uncached", 15 * HOUR, input=6000),
}
LATER = {
    "fork": with_tools("fork", [*PARENT[:2], replace(PARENT[2], at=2 * HOUR)])[3:],
    "gateway": [payload(usage, "behind the gateway") for usage in TWIN],
    "chat goes on": [chat(1, 12 * HOUR)],
    "known": house_model("cached", 20 * HOUR, write=3000),
}
FILES = EARLIER | LATER
OPTIONS = [
    {},
    {"min_tokens": 5500},
    {"timezone": "Pacific/Auckland"},
    {"redact": True},
    {"prices": "prices.toml"},
    {"since": "2026-11-02", "project": "parent"},
]


def outputs(logs, ledger, **options):
    try:
        with cachelens.load(logs, db=ledger, **{"timezone": "UTC"} | options) as found:
            return found.analyze().to_dict(), found.sql("FROM requests ORDER BY ALL").rows()
    except cachelens.CachelensError as error:
        return str(error)


def test_a_new_file_reaches_the_stored_calls_that_it_bears_on():
    for files in (EARLIER, LATER):
        for name, records in files.items():
            write_log(Path("logs", name), records)
        stored = outputs("logs", "ledger")
    assert stored == outputs("logs", ":memory:")
    report, _ = stored
    assert report["totals"]["requests"] == 3 + 3 + 2 + 4
    found = causes(report)
    assert (found[PARENT[2].id], found["chat-1"]) == ("idle_ttl", "idle_ttl")
    assert found["uncached-1"] == "cache_not_requested"


@pytest.mark.parametrize("options", [{}, {"redact": True, "since": "2026-11-02"}])
def test_calls_that_go_in_many_portions_give_the_same_results(monkeypatch, options):
    for name, records in FILES.items():
        write_log(Path("logs", name), records)
    at_once = outputs("logs", ":memory:", **options)
    monkeypatch.setattr(bundles, "PORTION_CALLS", 1)
    assert "cache_not_requested" in causes(at_once[0]).values()
    assert outputs("logs", "ledger", **options) == at_once


class Killed(BaseException):
    pass


def killed_at(write, logs, ledger, **options):
    """Stops a run at one of its writes to the store. All earlier ones have reached the file."""
    writes, real, is_dead = count(), Database.run, False

    def dying(db, query, **parameters):
        nonlocal is_dead
        is_dead = is_dead or ("store." in query and next(writes) == write)
        if is_dead:
            raise Killed
        return real(db, query, **parameters)

    with pytest.MonkeyPatch.context() as monkeypatch, suppress(Killed):
        monkeypatch.setattr(Database, "run", dying)
        outputs(logs, ledger, **options)


names = st.sets(st.sampled_from(sorted(FILES)), max_size=5).map(sorted)
steps = st.fixed_dictionaries(
    {
        "grown": names,
        "deleted": names.map(lambda chosen: chosen[:1]),
        "options": st.sampled_from(OPTIONS),
        "kill": st.none() | st.integers(0, 12),
    }
)


def step(grown=(), deleted=(), options=OPTIONS[0], kill=None):
    return {"grown": grown, "deleted": deleted, "options": options, "kill": kill}


@given(st.lists(steps, min_size=2, max_size=3))
@example([step(FILES), step(FILES, kill=3), step(deleted=["parent"])])
@settings(max_examples=4)
def test_any_growth_deletion_options_and_kills_end_as_a_fresh_run(history):
    Path("prices.toml").write_text("discount = 0.25\n")
    with tempfile.TemporaryDirectory() as name:
        logs, ledger = Path(name, "logs"), Path(name, "ledger")
        logs.mkdir()
        halves = Counter()
        for each in history:
            for grown in each["grown"]:
                halves[grown] += 1
                write_log(logs / grown, FILES[grown][: ceil(len(FILES[grown]) * halves[grown] / 2)])
            for deleted in each["deleted"]:
                (logs / deleted).unlink(missing_ok=True)
            killed_at(each["kill"], logs, ledger, **each["options"])
        options = history[0]["options"]
        stored = outputs(logs, ledger, **options)
        # The ledger keeps deleted logs, so a fresh run is one on a copy of it alone.
        assert stored == outputs(logs, shutil.copy(ledger, Path(name, "copy")), **options)


@pytest.fixture
def diagnosed(monkeypatch):
    """The request ids that each run has diagnosed."""
    seen, real = [], updating.diagnose_calls

    def recording(db, floor):
        seen.append(db.value("SELECT list(request_id ORDER BY request_id) FROM pricing.calls"))
        real(db, floor)

    monkeypatch.setattr(updating, "diagnose_calls", recording)
    return seen


def load(**options):
    cachelens.load("logs", db="ledger", **options).close()


def test_only_what_changed_is_diagnosed_again(diagnosed, monkeypatch):
    undated = orchestrator_lines(Usage("", 0, input=9), 1, is_dated=False)
    logs_of(with_tools("a", paused("a", 0, 1)), with_tools("b", paused("b", HOUR, 1)), undated)
    load()
    load(since="2026-11-01", project="a")
    assert len(diagnosed) == 1 and len(diagnosed.pop()) == 3
    logs_of(with_tools("a", paused("a", 0, 2)))
    load()
    assert diagnosed.pop() == ["msg_01an1", "msg_01an2"]
    monkeypatch.setattr(bundles, "_today", lambda: "the next day")
    load()
    assert diagnosed == [[None]]


def test_no_option_gets_the_results_of_another(diagnosed):
    logs_of(with_tools("a", paused("a", 0)))
    for discount in (0.25, 0.5):
        Path("prices.toml").write_text(f"discount = {discount}\n")
        load(prices="prices.toml")
    others = [{}, {"min_tokens": 9}, {"min_share": 0.5}, {"model": "gpt-5"}, {"redact": True}]
    for options in [*others, {"timezone": "Pacific/Auckland"}]:
        load(**options)
    assert len(diagnosed) == 8


def test_forgetting_or_deleting_the_ledger_leaves_no_stored_result():
    logs_of(with_tools("a", paused("a", 0)))
    load()
    assert STORE.stat().st_mode & 0o777 == 0o700
    assert run("forget", "logs", "--db", "ledger", "--yes").exit_code == 0
    assert not STORE.exists()
    load()
    before = set(STORE.rglob("*.duckdb"))
    Path("ledger").unlink()
    load(min_tokens=9)
    assert before and not before & set(STORE.rglob("*.duckdb"))


def test_a_store_that_cannot_be_written_or_lies_among_the_logs_changes_nothing():
    logs_of(with_tools("a", paused("a", 0)))
    STORE.write_text("in the way")
    blocked = analyze("logs", "--db", "ledger")
    analyze("logs", "--db", "logs/ledger")
    assert analyze("logs", "--db", "logs/ledger") == blocked
    assert blocked["totals"]["requests"] == 3


def test_a_store_that_another_run_has_open_is_done_without():
    logs_of(with_tools("a", paused("a", 0)))
    with cachelens.load("logs", db="ledger", timezone="UTC") as held:
        assert analyze("logs", "--db", "ledger") == held.analyze().to_dict()
        beside = installed("analyze", "logs", "--db", "ledger", "--timezone", "UTC", "--json")
        assert json.loads(beside.stdout) == held.analyze().to_dict()


@pytest.mark.parametrize("kept_bytes", [0, 100, 12_288, 300_000])
def test_a_damaged_store_is_made_anew(kept_bytes):
    logs = logs_of(with_tools("a", paused("a", 0)))
    report = analyze(logs, "--db", "ledger")
    (path,) = STORE.rglob("*.duckdb")
    whole = path.read_bytes()
    path.write_bytes(whole[:kept_bytes].ljust(len(whole), b"?"))
    first = run("analyze", logs, "--db", "ledger", "--json")
    assert first.exit_code == 0 or "run again" in first.stderr
    assert analyze(logs, "--db", "ledger") == report


def test_watch_tries_again_after_another_program_held_the_ledger(monkeypatch):
    monkeypatch.setattr(watching, "watch", lambda *roots, **options: turns())
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0)
    hold = "import duckdb; held = duckdb.connect('ledger'); print(flush=True); input()"

    def turns():
        logs_of(with_tools("a", paused("a", 0, 2)))
        with Popen([sys.executable, "-c", hold], stdin=PIPE, stdout=PIPE) as other:
            other.stdout.readline()
            yield
            other.communicate(b"\n")
        yield

    logs = logs_of(with_tools("a", paused("a", 0, 1)))
    _, update = watching.follow([logs], Settings(db="ledger"), Listener())
    assert [miss.request_id for miss in update.misses] == ["msg_01an2"]
