import json
import re
import shlex
import shutil
import tomllib
from functools import cache
from pathlib import Path

import pytest
import yaml

import cachelens
from cachelens.cli import main
from tests.conftest import ROOT, SAMPLES, analyze, run
from tools import make_causes_page

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def copied():
    shutil.copytree(SAMPLES, "sample_logs")
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    return Path.cwd()


@pytest.fixture
def checkout(copied, scratch_home, monkeypatch):
    """The examples share a folder and a ledger, as they do for a reader who tries them."""
    monkeypatch.chdir(copied)
    monkeypatch.setenv("CACHELENS_DB", str(copied / "ledger"))


def check(line):
    check_once(*shlex.split(line, comments=True)[1:])


@cache
def check_once(name, *arguments):
    if name in ("watch", "depth"):  # one never ends, one needs a server; each has its own test
        main.commands[name].make_context(name, list(arguments))
    elif "<" in arguments:
        result = run(name, *arguments[:-2], stdin=Path(arguments[-1]).read_text())
        assert "$" in result.stdout
    else:
        result = run(name, *arguments)
        assert result.exit_code == 0, f"{name} {shlex.join(arguments)}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_and_its_links_lead_somewhere(checkout, page):
    text = page.read_text()
    for line in "".join(blocks(text, "sh")).splitlines():
        if line.startswith("cachelens "):
            check(line)
    for code in blocks(text, "python"):
        exec(code, {})
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in linked.read_text().lower()


@pytest.mark.parametrize("name", main.commands)
def test_every_commands_help_has_an_example_that_runs(checkout, name):
    check(run(name, "--help").stdout.partition("Example:\n")[2].splitlines()[0])


def test_the_documented_settings_files_load():
    for name, page in (("prices.toml", "costs.md"), ("cachelens.toml", "commands.md")):
        Path(name).write_text(blocks((ROOT / "docs" / page).read_text(), "toml")[0])
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    shutil.copy("docs/examples/bot.toml", ".")
    list_usd = (18_200 * 3.75 + 175 * 15) / 1e6
    assert analyze("docs/examples/bot.jsonl")["totals"]["cost_usd"] == pytest.approx(
        0.85 * list_usd
    )


def test_the_views_have_the_documented_columns():
    text = (ROOT / "docs/sql-and-python.md").read_text()
    with cachelens.load(SAMPLES / "pi") as logs:
        for view in ("requests", "misses", "sessions", "daily"):
            row = re.search(rf"^\| `{view}` \|.*", text, re.MULTILINE)[0]
            assert re.findall(r"`(\w+)`", row)[1:] == getattr(logs, view)().columns


def test_the_page_of_causes_is_up_to_date():
    assert (ROOT / "docs/causes.md").read_text() == make_causes_page.page()


def test_the_diff_of_apply_is_real_output(checkout, scratch_home):
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".claude/settings.json").write_text('{\n  "theme": "dark"\n}\n')
    shown = blocks((ROOT / "docs/apply.md").read_text(), "text")[0]
    assert run("apply", "sample_logs/", "--dry-run").stdout == shown


def test_the_table_of_rates_is_real_output(checkout):
    shown = blocks((ROOT / "docs/costs.md").read_text(), "text")[0].splitlines()
    printed = run("prices", "sample_logs/").stdout.splitlines()
    assert [line.rstrip() for line in printed[: len(shown)]] == shown


def test_the_teams_page_has_real_output_and_settings_that_parse(checkout):
    text = (ROOT / "docs/teams.md").read_text()
    command = shlex.split(blocks(text, "sh")[0])[1:]
    assert run(*command).stdout.startswith(blocks(text, "text")[0])
    for language, parse in (("json", json.loads), ("toml", tomllib.loads)):
        assert all(map(parse, blocks(text, language)))
    assert yaml.safe_load(blocks(text, "yaml")[0])["exporters"]["file"]["rotation"]


def test_the_endpoints_page_has_real_output(checkout):
    text = (ROOT / "docs/endpoints.md").read_text()
    printed = run(*shlex.split(blocks(text, "sh")[0])[1:]).stdout
    assert [line.rstrip() for line in printed.splitlines()] == blocks(text, "text")[0].splitlines()
