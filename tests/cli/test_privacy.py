"""What cachelens leaves on a machine, and who can read it."""

import gzip
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cachelens.core.places import ledger_path
from tests.conftest import ROOT, billed, installed, logs_of
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage


@pytest.fixture
def logs():
    return logs_of(Transcript().turns(Usage("msg_01a", 0, write=9000)).records)


@pytest.fixture
def temporary(monkeypatch):
    (folder := Path("tmp").absolute()).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def holds_prompt(folder):
    return any(b"a secret" in each.read_bytes() for each in folder.rglob("*") if each.is_file())


@contextmanager
def run_that_holds_a_prompt(temporary):
    """It has copied its standard input to TMPDIR, and is in a query that would run for hours."""
    script = (
        "import sys, cachelens.ledger.scope as scope, cachelens.cli as cli\n"
        "def ingest(db, catalog, *rest):\n"
        "    if catalog == 'piped':\n"
        "        print(flush=True)\n"
        "        db.run('SELECT sum(hash(a, b)) FROM range(1e7::INT) x(a), range(1e7::INT) y(b)')\n"
        "scope.ingest = ingest\n"
        "cli.main(['usage', '-'])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdin.write(b"a secret")
            process.stdin.close()
            process.stdout.readline()
            assert holds_prompt(temporary)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_run_that_is_told_to_stop_leaves_nothing(temporary, number):
    with run_that_holds_a_prompt(temporary) as process:
        process.send_signal(number)
        assert process.wait(60) == -number
    assert [*temporary.iterdir()] == []


def test_the_next_run_removes_what_a_kill_left_and_nothing_else(temporary, logs):
    (own := temporary / "cachelens-notes").mkdir()
    with run_that_holds_a_prompt(temporary):
        billed(logs)
        assert holds_prompt(temporary)
    assert holds_prompt(temporary)
    billed(logs)
    assert [*temporary.iterdir()] == [own]


def modes(folder):
    return {each.name: each.stat().st_mode & 0o777 for each in (folder, *folder.iterdir())}


def test_only_its_owner_can_read_the_ledger_and_what_lies_beside_it(logs, monkeypatch):
    monkeypatch.delenv("CACHELENS_DB")
    limits = {"five_hour": {"used_percentage": 3, "resets_at": time.time() + 60}}
    installed("statusline", input=json.dumps({"session_id": "s", "rate_limits": limits}))
    installed("export", "shared.parquet", logs, umask=0o022)
    assert modes(ledger_path(None).parent) == {
        "cachelens": 0o700,
        "ledger.duckdb": 0o600,
        "ledger.duckdb.limits": 0o600,
        "ledger.duckdb.cachelens-results": 0o700,
    }
    assert Path("shared.parquet").stat().st_mode & 0o777 == 0o644


def test_the_log_that_a_crash_leaves_beside_the_ledger_is_private_too(logs):
    script = (
        "import os, cachelens, cachelens.pipeline as pipeline\n"
        "pipeline.update_store = lambda *arguments: os._exit(1)\n"
        "cachelens.load('logs', db='ledger')"
    )
    subprocess.run([sys.executable, "-c", script], umask=0o022, check=False)
    assert Path("ledger.wal").stat().st_mode & 0o777 == 0o600


def test_a_ledger_of_an_earlier_release_becomes_private_once(monkeypatch):
    monkeypatch.delenv("CACHELENS_DB")
    (ledger := ledger_path(None)).parent.mkdir(0o755, parents=True)
    packed = ROOT / "tests/ledger/released/format_4.duckdb.gz"
    ledger.write_bytes(gzip.decompress(packed.read_bytes()))
    Path(f"{ledger}.limits").touch(0o644)
    billed("/deleted-logs")
    assert {*modes(ledger.parent).values()} == {0o700, 0o600}
    ledger.chmod(0o660)
    billed("/deleted-logs")
    assert modes(ledger.parent)["ledger.duckdb"] == 0o660
