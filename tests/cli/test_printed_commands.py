"""Every command that a report prints works as it is printed."""

import html
import re
import shlex
import shutil
from pathlib import Path

import pytest

from cachelens.cli import main
from tests.conftest import SAMPLES, logs_of, run
from tests.diagnosis.test_endpoints import lines, stamped
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Usage

PAGE = "--html", "page.html"


def printed_by(*arguments):
    result = run(*arguments)
    assert result.exit_code in (0, 3), result.output
    page = Path("page.html").read_text().partition("<script")[0] if PAGE[0] in arguments else ""
    assert "cachelens " not in re.sub(r"`.*?`|Made with cachelens", "", result.stdout)
    in_page = re.findall(r"<code>(cachelens .*?)</code>", page)
    return {*re.findall(r"`(cachelens [^`\n]*)`", result.output), *map(html.unescape, in_page)}


def check(line):
    name, *arguments = shlex.split(line)[1:]
    if name == "depth":  # it would send text to a server
        assert main.commands[name].make_context(name, arguments).params["paths"]
    else:
        result = run(name, *arguments, *["--dry-run"] * (name == "apply"))
        assert result.exit_code == 0, f"{line}\n{result.output}"


def test_those_of_every_report_on_the_samples():
    logs = shutil.copytree(SAMPLES, "it's my logs")
    voice, sdk = f"{logs}/voice.log", f"{logs}/sdk"
    commands = set().union(
        printed_by("analyze", logs, *PAGE),
        printed_by("analyze", voice, *PAGE),
        printed_by("analyze", sdk),
        printed_by("weekly", logs, "--markdown"),
        printed_by("weekly", voice),
        printed_by("postmortem", logs, "--team", "support", *PAGE),
        printed_by("whatif", voice),
        printed_by("alerts", logs, "--until", "2026-11-18"),
    )
    commands |= printed_by(*shlex.split(min(e for e in commands if e.endswith("/sdk'")))[1:])
    verbs = {"apply", "compare", "depth", "explain", "postmortem", "session"}
    assert verbs <= {each.split()[1] for each in commands}
    for line in commands:
        check(line)


@pytest.mark.parametrize("given", ["files", "none"])
def test_they_find_the_logs_of_many_paths_or_of_none(given, scratch_home):
    records = lines(stamped, calls=7)
    if given == "files":
        paths = sorted(Path(logs_of(*([each] for each in records))).iterdir())
    else:
        paths = []
        write_log(scratch_home / ".claude/projects/shop/calls.jsonl", records)
    (line,) = printed_by("analyze", *paths)
    assert re.fullmatch(r"cachelens explain \w{8}" + " logs" * bool(paths), line)
    check(line)


def test_a_printed_place_in_a_folder_of_claude_code_is_not_taken_for_an_option():
    paused = Usage("msg_01a", 0, write=9000), Usage("msg_01b", 900, write=9000)
    write_log(Path("logs/-home-dev-shop/a.jsonl"), Transcript().turns(*paused).records)
    first = run("explain", "msg_01b", "logs").stdout
    assert run("explain", re.findall(r"\S+jsonl:\d+", first)[-1], "logs").stdout == first
