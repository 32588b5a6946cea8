"""No output replaces a log or a ledger, and none is left half written."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import cachelens
from cachelens.core.settings import Settings
from cachelens.pipeline import Listener, reading
from tests.conftest import ROOT, billed, logs_of, run
from tools.simulated.clients import Transcript, orchestrator_lines, write_log
from tools.simulated.provider import Usage


def session(name):
    return Transcript(name).turns(Usage(f"msg_01{name}", 0, write=20_000)).records


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        "analyze --html a.jsonl b.jsonl",
        "analyze --html empty.jsonl b.jsonl",
        "analyze --html unknown.dat b.jsonl",
        "analyze --html text-log.html b.jsonl",
        "analyze --html link.html b.jsonl",
        "analyze b.jsonl --db new --html new",
        "analyze b.jsonl --db new --html ./new.wal",
        "simulate --from-logs b.jsonl --db new --html new",
        "export new.csv b.jsonl --db new.csv",
        "export bill.csv b.jsonl",
        "export unknown.csv b.jsonl",
    ],
)
def test_a_slip_is_refused_before_anything_is_written(arguments):
    write_log(Path("a.jsonl"), session("a"))
    write_log(Path("b.jsonl"), session("b"))
    write_log(Path("text-log.html"), orchestrator_lines(Usage("", 0, input=5), 0))
    Path("empty.jsonl").touch()
    Path("unknown.dat").write_text("in 5, out 7")
    Path("unknown.csv").write_text("when,Input Tokens\ntoday,5")
    Path("bill.csv").write_bytes((ROOT / "docs/examples/bill.csv").read_bytes())
    Path("link.html").symlink_to("a.jsonl")
    before = snapshot()
    result = run(*arguments.split())
    assert result.exit_code == 2 and "the file to write" in result.stderr
    assert snapshot() == before


def test_another_runs_ledger_is_kept_whatever_its_name():
    cachelens.load(logs_of(session("a")), db="ledger.html").close()
    result = run("analyze", "logs", "--html", "ledger.html")
    assert result.exit_code == 2 and "is a ledger" in result.stderr


def test_a_page_replaces_a_page_through_a_link_and_keeps_its_permissions():
    Path("page").touch(0o600)
    Path("link").symlink_to("page")
    for name in ("a", "b"):
        assert not run(
            "explain", f"msg_01{name}", logs_of(session(name)), "--html", "link"
        ).exit_code
    assert "msg_01b" in Path("page").read_text() and Path("link").is_symlink()
    assert Path("page").stat().st_mode & 0o777 == 0o600


def test_a_write_that_fails_leaves_the_old_page_whole():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    code = (
        "import pathlib; from cachelens.core.outputs import replacing\n"
        "with replacing(pathlib.Path('out/page.html')) as file: file.write(b'x' * 200_000)"
    )
    write_log(Path("out/page.html"), ["old"])
    failed = subprocess.run([sys.executable, "-c", code], preexec_fn=limit, capture_output=True)
    assert b"cannot write out/page.html" in failed.stderr
    assert snapshot() == {Path("out/page.html"): b"old\n"}


def test_an_export_is_renewed_but_not_replaced_by_its_neighbours():
    for name in ("a", "b", "c"):
        cachelens.export(f"team/{min(name, 'b')}.parquet", logs_of(session(name)))
    result = run("export", "team/a.parquet", "team/b.parquet")
    assert result.exit_code == 2 and "holds 1 call that this export lacks" in result.stderr
    with cachelens.load("team") as logs:
        assert sorted(logs.requests()["request_id"]) == ["msg_01a", "msg_01c"]


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".html"])
def test_a_name_that_is_not_utf_8_is_written(suffix):
    name, logs = os.fsdecode(b"caf\xe9") + suffix, logs_of(session("a"))
    is_page = suffix == ".html"
    result = run("explain", "msg", logs, "--html", name) if is_page else run("export", name, logs)
    assert not result.exit_code and Path(name).stat().st_size


@pytest.mark.parametrize("way", ["folder", "glob", "link", "hard link"])
def test_the_ledger_stays_locked_though_it_lies_among_the_logs(way):
    paths, ledger = [logs_of(session("a"))], Path("ledger" if "link" in way else "logs/ledger")
    assert billed(*paths, db=ledger)[0] == 1
    if way == "glob":
        paths = [str(each) for each in Path("logs").rglob("*")]
    elif way == "link":
        Path("logs/other").symlink_to(ledger.absolute())
    elif way == "hard link":
        Path("logs/other").hardlink_to(ledger)
    second = [sys.executable, "-c", f"import duckdb; duckdb.connect('{ledger}')"]
    with reading(paths, Settings(db=ledger), Listener()) as calls:
        assert b"Could not set lock" in subprocess.run(second, capture_output=True).stderr
    calls.db.close()
