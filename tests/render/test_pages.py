import os
import subprocess
import sys
from pathlib import Path

import pytest
import vl_convert

import cachelens
from cachelens.cli.page_process import page_process
from cachelens.render import svg
from cachelens.reports.report import Report
from tests.conftest import COMMAND, SAMPLES, logs_of, run
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage


@pytest.fixture
def explain():
    """A command whose page has no chart, and so is quick."""
    transcript = Transcript("session", "project")
    transcript.turns(Usage("msg_01a", 0, write=20_000))
    return ["explain", "msg_01a", logs_of(transcript.records)]


def test_the_page_is_written_though_nobody_reads_the_summary(explain):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as closed_pipe:
        command = [COMMAND, *explain, "--html", "page.html"]
        result = subprocess.run(command, stdout=closed_pipe, stderr=subprocess.PIPE, check=False)
    assert result.stderr == b""
    assert Path("page.html").read_text().endswith("</html>")


@pytest.mark.parametrize(("flags", "printed"), [([], "Not a miss"), (["--json"], "")])
def test_a_page_that_cannot_be_written_fails_after_a_summary_but_before_json(
    explain, flags, printed
):
    Path("file").touch()
    result = run(*explain, *flags, "--html", "file/page.html")
    assert result.exit_code == 1
    assert "cannot write file/page.html" in result.stderr
    assert result.stdout[:10] == printed


def test_ctrl_c_during_the_summary_makes_no_page(explain, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("cachelens.render.terminal.Screen.say", interrupt)
    assert run(*explain, "--html", "page.html").exit_code == 1
    assert not Path("page.html").exists()


def test_json_loads_nothing_that_shows_or_draws(explain):
    command = [sys.executable, "-X", "importtime", COMMAND, "analyze", explain[-1], "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"altair", "jinja2", "polars", "rich", "vl_convert"}


def test_the_command_writes_the_page_that_the_api_gives():
    Path("pickle.py").write_text("raise SystemExit('the working folder was imported')")
    assert run("analyze", SAMPLES / "pi").exit_code == 0
    with cachelens.load(SAMPLES / "pi") as logs:
        assert Path("cachelens-report.html").read_text() == logs.analyze().to_html()


def test_a_page_that_cannot_be_made_is_an_error_with_its_reason():
    expected = pytest.raises(cachelens.CachelensError, match=r"cannot make the page: .*absent")
    with page_process() as make_page, expected:
        make_page(Report("absent", None))


def test_a_command_that_fails_leaves_no_process(monkeypatch):
    started, start = [], subprocess.Popen

    def recorded(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", recorded)
    assert run("analyze", "absent").exit_code
    assert [process.returncode is not None for process in started] == [True]


def test_a_chart_compiled_once_is_drawn_as_if_compiled_for_each_width(monkeypatch):
    specs, compile_spec = [], vl_convert.vegalite_to_vega
    monkeypatch.setattr(
        vl_convert, "vegalite_to_vega", lambda spec: specs.append(spec) or compile_spec(spec)
    )
    with cachelens.load(SAMPLES / "pi") as logs:
        figure = svg.inline_svg(logs.analyze().charts()["daily"], "")
    assert vl_convert.vegalite_to_svg(specs[0] | {"width": 350}) in figure
