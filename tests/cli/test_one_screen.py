"""The summary of `analyze`, with its notes, in 24 rows of 80 columns."""

import io
import re
from contextlib import redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.render.one_screen import Part, show_fitting
from cachelens.render.terminal import Screen
from tests.conftest import ROOT, SAMPLES, logs_of, run
from tests.diagnosis.test_endpoints import lines, plain, rules
from tools.simulated import agents
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage


def rows_of(text):
    return sum(max(1, -(-len(line) // 80)) for line in text.splitlines())


def crowded():
    """Seven endpoints to mend, a model with no price, and five bad lines."""
    records = lines(lambda n: plain(n, f"At 09:{n:02}\n{rules(f'topic {n % 7}')}"), calls=14)
    unknown = Transcript().turns(Usage("msg_01a", 0, input=900, model="house-model-1")).records
    return logs_of(
        records, [*unknown, *['{"type": "assistant", "message": {"usage": {'] * 5, *unknown]
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["--demo"],
        [SAMPLES],
        [SAMPLES / "voice.log"],
        [SAMPLES, "--since", "2026-11-16", "--project", "storefront"],
        [ROOT / "docs/examples/otel", ROOT / "docs/examples/after/otel"],
    ],
)
def test_it_fits_above_the_next_prompt_and_names_one_command(arguments):
    printed = run("analyze", *arguments).output
    assert rows_of(printed) <= 23
    assert re.match(r"(Only .*\n)?[\d,]+ calls .*cost \$", printed)
    assert len(re.findall(r"(?m)^Next\b[^`]*`cachelens [^`]*`$", printed)) == 1


def test_on_a_crowded_screen_the_plan_gives_way_and_the_notes_come_last():
    printed = run("analyze", crowded()).output
    assert rows_of(printed) <= 23 and "\n1. " in printed
    shown = len(re.findall(r"(?m)^\d\. ", printed))
    assert shown == 5 or f"The report has {5 - shown} smaller change" in printed
    page, unpriced, rejected = printed.splitlines()[-3:]
    assert page.startswith("Report: ")
    assert unpriced == "Unpriced: 1 call to house-model-1. Try `cachelens prices --update`."
    assert re.fullmatch(r"Rejected: logs/1.log:3: .* \(and 4 more\)", rejected)


@pytest.mark.parametrize(("other_tokens", "notes"), [(100_000, 2), (100_000_000, 0)])
def test_a_doubt_about_a_small_part_of_the_bill_is_left_to_the_page(other_tokens, notes):
    usages = [Usage("msg_01c", 0, input=50_000)]
    copilot = [agents.copilot_start("c", 0), agents.copilot_exit(60, usages)]
    other = Transcript().turns(Usage("msg_01a", 0, input=other_tokens)).records
    logs = logs_of(copilot, other)
    assert len(run("analyze", logs).stderr.splitlines()) == notes
    assert len(run("analyze", logs, "--json").stderr.splitlines()) == 2


def test_with_waste_and_no_plan_the_next_step_is_the_costliest_miss():
    paused = [Usage(f"msg_01n{n}", 9000 * n, write=9000 + 1000 * n) for n in range(3)]
    printed = run("analyze", logs_of(Transcript().turns(*paused).records)).stdout
    assert "evidence of a miss: `cachelens explain msg_01n2 logs`" in printed


def test_the_plan_names_its_saving_its_price_and_its_setting():
    printed = run("analyze", SAMPLES / "claude-code").stdout
    assert re.match(r"\d+ calls cost \$19.54. One change would have saved about \$2.77 ", printed)
    assert (
        "1. Use the 1-hour cache in Claude Code: $2.77. Writes cost more.\n"
        '   In ~/.claude/settings.json:  {"promptCacheTtl": "1h"}\n'
    ) in printed


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 3)), max_size=30), st.integers(0, 9))
def test_parts_keep_their_order_and_none_is_left_out_for_a_lesser_one(sizes, reserved_rows):
    parts = [Part([f"p{n} {'word ' * words}"], rank) for n, (words, rank) in enumerate(sizes)]
    with redirect_stdout(io.StringIO()) as output:
        screen = Screen()
        screen.keep_narrow()
        screen.reserved_rows = reserved_rows
        show_fitting(screen, parts)
    shown = [int(n) for n in re.findall(r"(?m)^p(\d+)", output.getvalue())]
    assert shown == sorted(shown) and rows_of(output.getvalue()) <= 23 - reserved_rows
    rows = [screen.rows_for(*each.lines) for each in parts]
    for n in set(range(len(parts))) - set(shown):
        taken = sum(rows[m] for m in shown if parts[m].rank <= parts[n].rank)
        assert taken + rows[n] > 23 - reserved_rows
