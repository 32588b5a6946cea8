import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

import cachelens
from cachelens.cli import main
from tests.conftest import ROOT, SAMPLES, analyze, run
from tools import make_causes_page
from tools.make_doc_outputs import PAGES, output_of, refilled, refreshed, scratch_checkout


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def anchors(page):
    """The addresses of a page's headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_a_pages_commands_run_and_print_what_it_shows(page):
    text = page.read_text()
    with scratch_checkout():
        assert refreshed(text) == text, "Run: python -m tools.make_doc_outputs"
        for code in blocks(text, "python"):
            exec(code, {})


@each_page
def test_a_pages_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not heading or heading in anchors(linked), f"{target}#{heading}"


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("", "a b c d"),
        ("a b", "a b c d"),
        ("a x …", "a b …"),
        ("b …", "a …"),
        ("… c", "… d"),
        ("… b x d …", "… b c d …"),
        ("a … c …", "a … c …"),
        ("… c … b …", "… c … d …"),
    ],
)
def test_shown_output_is_refilled_around_the_lines_left_out(shown, expected):
    assert refilled(shown.split(), ["a", "b", "c", "d"]) == expected.split()


def test_a_console_block_can_prepare_a_file_and_continue_a_line():
    block = "```console\n$ echo $HOME > ~/note\n$ cachelens \\\n  --version\n{}```"
    with scratch_checkout():
        assert refreshed(block.format("old\n")) == block.format(run("--version").stdout)
        assert Path("../home/note").exists()


def test_every_commands_help_has_an_example_that_runs():
    with scratch_checkout():
        shutil.copytree("sample_logs/litellm", "logs")
        shutil.copy("docs/examples/bill.csv", ".")
        for name in main.commands:
            example = run(name, "--help").stdout.partition("Example:\n")[2].splitlines()[0]
            assert "$" in output_of(example) or "<" not in example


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


def test_the_teams_page_has_settings_that_parse():
    text = (ROOT / "docs/teams.md").read_text()
    for language, parse in (("json", json.loads), ("toml", tomllib.loads)):
        assert all(map(parse, blocks(text, language)))
    assert yaml.safe_load(blocks(text, "yaml")[0])["exporters"]["file"]["rotation"]
