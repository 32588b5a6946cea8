import re
import shlex
import shutil
from pathlib import Path

import pytest

import cachelens
from cachelens.cli import main
from tests.conftest import ROOT, SAMPLES, analyze, run
from tools import make_causes_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(autouse=True)
def checkout(scratch_home):
    shutil.copytree(SAMPLES, "sample_logs")
    shutil.copytree(ROOT / "docs/examples", "docs/examples")


def check(line):
    _, name, *arguments = shlex.split(line, comments=True)
    if name in ("watch", "depth"):  # one never ends, one needs a server; each has its own test
        main.commands[name].make_context(name, arguments)
    else:
        result = run(name, *arguments)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_and_its_links_lead_somewhere(page):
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
def test_every_commands_help_has_an_example_that_runs(name):
    check(run(name, "--help").stdout.partition("Example:\n")[2].splitlines()[0])


def test_the_documented_settings_files_load():
    for name, page in (("prices.toml", "costs.md"), ("cachelens.toml", "commands.md")):
        Path(name).write_text(blocks((ROOT / "docs" / page).read_text(), "toml")[0])
    shutil.copy("docs/examples/bot.toml", ".")
    list_usd = (18_200 * 3.75 + 175 * 15) / 1e6
    assert analyze("docs/examples/bot.jsonl")["totals"]["cost_usd"] == pytest.approx(
        0.85 * list_usd
    )


def test_the_views_have_the_documented_columns():
    text = (ROOT / "docs/sql-and-python.md").read_text()
    with cachelens.load("sample_logs/pi") as logs:
        for view in ("requests", "misses", "sessions", "daily"):
            row = re.search(rf"^\| `{view}` \|.*", text, re.MULTILINE)[0]
            assert re.findall(r"`(\w+)`", row)[1:] == getattr(logs, view)().columns


def test_the_page_of_causes_is_up_to_date():
    assert (ROOT / "docs/causes.md").read_text() == make_causes_page.page()
