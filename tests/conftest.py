import json
import os
import pickle
import subprocess
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers
from msgspec.structs import asdict

import cachelens
from cachelens.cli import main
from cachelens.core.database import Database
from cachelens.formats import known_formats
from cachelens.ledger.scope import read_scope
from cachelens.ledger.store import attached_ledger, prepare_ledger
from cachelens.sections import spend
from tools.servers import s3_variables
from tools.simulated.clients import write_log

pytest.register_assert_rewrite("tests.scenarios")

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_logs"
COMMAND = Path(sys.executable).with_name("cachelens")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=12,
    phases=[Phase.explicit, Phase.generate],  # shrinking whole runs takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Hypothesis mixes in literals from whichever of our modules are imported, so the examples would
# change with the order of the tests and with any edit. It has no public switch for this.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)


def move_into(folder, monkeypatch):
    """No test may see the real agent logs, ledger, settings or servers."""
    home = folder / "home"
    home.mkdir()
    own = ("XDG_", "CACHELENS_", "ANTHROPIC_", "PI_", "PG", "AWS_", "FSSPEC_", "DASK_")
    own += ("GEMINI_", "OPENCODE_", "CLINE_", "COPILOT_", "APPDATA", "CLAUDE_", "Program")
    own += ("KILO_", "OPENCLAW_")
    for name in [name for name in os.environ if name.startswith(own)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
    monkeypatch.setenv("CACHELENS_DB", ":memory:")
    for name, value in s3_variables(port=1).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    return home


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    return move_into(tmp_path, monkeypatch)


@pytest.fixture(autouse=True, scope="module")
def scratch_home_of_module(tmp_path_factory):
    """Where the fixtures that a module's tests share are made."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield move_into(tmp_path_factory.mktemp("module"), monkeypatch)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On a few rows, DuckDB's threads cost more than they save. Subprocesses still use them."""
    connect = duckdb.connect
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(
            duckdb, "connect", lambda *a, **k: connect(*a, **k).execute("SET threads = 1")
        )
        yield


@pytest.fixture(autouse=True)
def quick_pages(monkeypatch):
    """Starting a page's process and drawing its charts take seconds, so only tests/render does it.

    Elsewhere a page is made in this process, with each chart's specification for its drawing.
    """

    def make_page(report):
        return pickle.loads(pickle.dumps(report._for_drawing()))._page(has_charts=True)

    monkeypatch.setattr("cachelens.cli.running.page_process", lambda: nullcontext(make_page))
    monkeypatch.setattr("vl_convert.vegalite_to_vega", dict)
    monkeypatch.setattr("vl_convert.vega_to_svg", json.dumps)


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def run_json(command, *arguments, stdin=None):
    zone = () if command == "simulate" or "--timezone" in arguments else ("--timezone", "UTC")
    result = run(command, *arguments, *zone, "--json", stdin=stdin)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def analyze(*arguments, stdin=None):
    return run_json("analyze", *arguments, stdin=stdin)


def billed(*paths, **options):
    """What `counts` gives for a report on these paths, at half the cost of making one."""
    with cachelens.load(*paths, **options) as logs:
        return counts({"totals": asdict(spend.totals(logs._calls))})


def read_into(ledger, *paths):
    """Only reads logs into a ledger, which takes a quarter of a run."""
    with closing(Database()) as db:
        prepare_ledger(db, Path(ledger))
        with attached_ledger(db, Path(ledger), print):
            read_scope(db, [*map(str, paths)], (), known_formats(), lambda done, total: None)


def logs_of(*files):
    """Writes each list of records as one file in logs/."""
    for number, records in enumerate(files):
        write_log(Path("logs", f"{number}.log"), records)
    return "logs"


def causes(report):
    return {miss["request_id"]: miss["cause"] for miss in report["misses"]}


def counts(report):
    totals = report["totals"]
    names = ("requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    return tuple(totals[name] for name in names)


def only_miss(report):
    (miss,) = report["misses"]
    return miss


def installed(*arguments, **options):
    """Runs the command as a user's shell would."""
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
