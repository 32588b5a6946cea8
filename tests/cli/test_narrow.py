"""`explain` and `session` in 80 columns, and the amounts of a table at one precision."""

import re

import pytest

from cachelens.core.units import rounded_alike, signed_usd, usd
from tests.conftest import logs_of, run
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage

SESSION = "3535d4da-9e32-4c85-a203-63a84eabcd32"
MISS = "msg_bdrk_01" + "Xy7" * 14


@pytest.fixture
def logs():
    main = Transcript(SESSION, "a-project-with-a-rather-long-name").turns(
        Usage("msg_01a", 0, write=140_000),  # 140,000 × $3.75 + 100 × $15 a million: $0.5265
        Usage("msg_01b", 20, read=140_000),  # 140,000 × $0.30 + 100 × $15: $0.0435
        Usage(MISS, 4000, write=140_000),
    )
    helper = Transcript(SESSION, agentId="a1b2c3d4e5f6a7b8", isSidechain=True)
    return logs_of(main.records, helper.turns(Usage("msg_01s", 30, 100_000, output=10_000)).records)


def test_a_session_fits_and_its_calls_share_a_precision(logs):
    text = run("session", "3535", logs).stdout
    assert max(map(len, text.splitlines())) <= 80
    rows = re.findall(r"^ *(\*?\d) +11-02 .{5} +(sub 1)?.* (\S+)$", text, re.MULTILINE)
    assert rows == [
        ("1", "", "$0.5265"),
        ("2", "", "$0.0435"),
        ("3", "sub 1", "$0.4500"),
        ("*4", "", "$0.5265"),
    ]


def test_an_explanation_fits_and_keeps_the_id_whole(logs):
    text = run("explain", "MSG_bdrk", logs).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert f"This call: {MISS}\nlogs/0.log:6\n" in text
    assert re.search(r"Cost +\$0\.0435 +\$0\.5265", text)


def test_from_a_dollar_up_a_table_is_in_cents_and_hides_no_small_amount():
    row = [usd(1234.5), usd(0.0113), usd(0.004), usd(0), signed_usd(0.02), signed_usd(-0.5), "7"]
    assert rounded_alike([row]) == [
        ["$1,234.50", "$0.01", "<$0.01", "$0.00", "+$0.02", "−$0.50", "7"]
    ]
