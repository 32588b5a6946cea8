"""Refreshes the output that the manual shows, by running its commands.

Usage: python -m tools.make_doc_outputs [PAGE...]

In a `console` block, a line `$ cachelens ...` is followed by what the command prints in a
terminal of 80 columns. A line of just `…` stands for lines that are left out, and each stretch
between such lines keeps its length when it is refreshed. A block may also run `cat`, `cp`, `echo`
and `mkdir`, to prepare or show a file. tests/test_docs.py fails on a page that would change.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from cachelens.cli import main
from tools.servers import s3_variables

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("benchmarks/*.md")])
LEFT_OUT = "…"
FILE_COMMANDS = ("cat", "cp", "echo", "mkdir")
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A command, which a backslash may continue, and the lines up to the next command.
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@contextmanager
def scratch_checkout() -> Iterator[None]:
    """Works in a copy of the sample logs, in UTC, with an empty home folder and so a new ledger."""
    with tempfile.TemporaryDirectory() as folder:
        home, checkout = Path(folder, "home"), Path(folder, "checkout")
        home.mkdir()
        for name in ("sample_logs", "docs/examples", "cachelens/demo"):
            shutil.copytree(ROOT / name, checkout / name)
        variables = s3_variables(port=1) | {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "COLUMNS": "80",
            "TTY_COMPATIBLE": "1",
            "TERM": "dumb",  # It has no colours.
            "TZ": "UTC",
        }
        try:
            with mock.patch.dict(os.environ, variables, clear=True), chdir(checkout):
                time.tzset()
                yield
        finally:
            time.tzset()


def output_of(command: str, statuses: tuple[int, ...] = (0,)) -> str:
    """Runs one command of a page, and returns what it prints."""
    program, *arguments = shlex.split(command.replace("\\\n", ""), comments=True)
    if program in FILE_COMMANDS:
        return subprocess.check_output(command, shell=True, text=True)
    assert program == "cachelens", f"A console block cannot run: {command}"
    if arguments[0] in ("watch", "depth"):  # One never ends, and the other needs a server.
        main.commands[arguments[0]].make_context(arguments[0], arguments[1:])
        return ""
    stdin = None
    if "<" in arguments:
        *arguments, _, file = arguments
        stdin = Path(file).read_text()
    result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code in statuses, f"{command}\n{result.output}"
    return result.output


def refilled(shown: list[str], printed: list[str]) -> list[str]:
    """Replaces each stretch of shown lines with the printed lines that are most like it."""
    if LEFT_OUT not in shown:
        return printed
    stretches = [list(lines) for _, lines in groupby(shown, LEFT_OUT.__eq__)]
    result: list[str] = []
    for stretch in stretches:
        if stretch[0] == LEFT_OUT:
            result += stretch
            continue
        size = len(stretch)
        if stretch is stretches[0]:
            start = 0
        elif stretch is stretches[-1]:
            start = max(len(printed) - size, 0)
        else:
            start = _best_start(stretch, printed)
        result += printed[start : start + size]
        printed = printed[start + size :]
    return result


def _best_start(stretch: list[str], printed: list[str]) -> int:
    windows = [printed[start : start + len(stretch)] for start in range(len(printed))]
    if stretch in windows:
        return windows.index(stretch)
    words = " ".join(stretch).split()
    likeness = [SequenceMatcher(None, words, " ".join(w).split()).ratio() for w in windows]
    return likeness.index(max(likeness)) if likeness else 0


def _refreshed_example(example: re.Match[str]) -> str:
    command, shown = example.groups()
    output = output_of(command, statuses=(0, 3))  # An example may show a gate or an alert.
    printed = [line.rstrip() for line in output.rstrip().splitlines()]
    return "\n".join([f"$ {command}", *refilled(shown.splitlines(), printed), ""])


def _refreshed_block(block: re.Match[str]) -> str:
    language, body = block.groups()
    if language == "console":
        return f"```console\n{EXAMPLE.sub(_refreshed_example, body)}```"
    for line in body.replace("\\\n", "").splitlines():
        if line.startswith("cachelens "):
            output_of(line)
    return block[0]


def refreshed(text: str) -> str:
    """Returns a page with today's output. Call it inside `scratch_checkout`.

    The cachelens commands of `sh` blocks run too, in the page's order, since a later example may
    read what they wrote.
    """
    return BLOCK.sub(_refreshed_block, text)


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        if "```console" in (text := page.read_text()):
            with scratch_checkout():
                page.write_text(refreshed(text))
