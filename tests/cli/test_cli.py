import gzip
import os
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT, SAMPLES, analyze, counts, logs_of, run
from tools import make_sample_logs, make_team_logs
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Usage

RECORDS = Transcript().turns(Usage("msg_01a", 0, write=20_000)).records


def test_the_summary_fits_one_screen_and_the_report_is_written():
    Path("sample_logs").symlink_to(SAMPLES)
    result = run("analyze", "sample_logs/")
    rows = sum(-(-max(1, len(line)) // 80) for line in result.stdout.splitlines())
    assert result.exit_code == 0 and rows <= 36
    assert "main cause" in Path("cachelens-report.html").read_text()


def test_json_writes_no_page_unless_asked():
    analyze(logs_of(RECORDS))
    assert not list(Path().glob("*.html"))
    analyze("logs", "--html", "out/page.html")
    assert Path("out/page.html").exists()


def test_with_no_path_the_agents_folders_are_read(scratch_home):
    write_log(scratch_home / ".claude/projects/shop/a.jsonl", RECORDS)
    assert counts(analyze())[0] == 1


def test_a_report_covers_its_paths_with_their_history_and_never_stored_input():
    other = Transcript("other", "warehouse").turns(Usage("msg_01b", 0, write=7)).records
    piped = write_log(Path("logs-2/a.gz"), other).read_bytes()
    assert counts(analyze(logs_of(RECORDS), "-", "--db", "ledger", stdin=piped))[0] == 2
    assert b"msg_01b" not in Path("ledger").read_bytes()
    assert counts(analyze("logs", "logs-2", "--db", "ledger", "--project", "Shop"))[3] == 20_000
    Path("logs/0.log").unlink()
    report = analyze("logs", "--db", "ledger")
    assert (counts(report)[3], report["ingest"]["gone_requests"]) == (20_000, 1)


def test_log_text_cannot_drive_the_terminal():
    usage = Usage("msg_01a", 0, input=5, model="[bold]x\x1b[2J")
    result = run("analyze", logs_of(Transcript().turns(usage).records))
    assert "[bold]x" in result.output and "\x1b" not in result.output


def test_help_imports_no_heavy_library():
    code = "import sys, cachelens.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "polars", "altair", "rich", "jinja2", "genai_prices"} & set(loaded)


def test_the_samples_are_what_their_script_writes():
    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {
            path.relative_to(folder): (gzip.decompress if path.suffix == ".gz" else bytes)(
                path.read_bytes()
            )
            for path in files
        }

    make_sample_logs.main(Path("fresh"))
    assert contents(Path("fresh")) == contents(SAMPLES)
    make_team_logs.main(Path("team"))
    assert contents(Path("team")) == contents(ROOT / "docs/examples/otel")


def test_the_wheel_runs_outside_the_checkout():
    python = [sys.executable, "-m"]
    subprocess.run(
        [*python, "hatchling", "build", "-t", "wheel", "-d", Path("dist").absolute()],
        cwd=ROOT,
        check=True,
    )
    (wheel,) = Path("dist").iterdir()
    subprocess.run([*python, "zipfile", "-e", wheel, "site"], check=True)
    environment = os.environ | {"PYTHONPATH": "site"}
    where = [
        sys.executable,
        "-c",
        "from cachelens.core.assets import *; print(asset_dir('reports'))",
    ]
    assert "_assets" in subprocess.check_output(where, env=environment, text=True)
    subprocess.run([*python, "cachelens", "analyze", SAMPLES], env=environment, check=True)
    assert "<svg" in Path("cachelens-report.html").read_text()
