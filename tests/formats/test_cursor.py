from pathlib import Path

import pytest

from tests.conftest import analyze, billed, counts
from tools.simulated.clients import write_log

HEADER = (
    "Date,User,Kind,Model,Max Mode,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,"
    "Output Tokens,Total Tokens,Cost"
)
ROWS = [
    '2026-11-02T10:00:00.100Z,Dev-1@example.com,On-Demand,auto,No,1000,20,300000,4,301024,"0.25"',
    "2026-11-02T11:00:00.200Z,dev-2@example.com,Included,claude-4.6-sonnet-medium-thinking,No,"
    "1000,20,300000,4,301024,Included",
    '2026-11-02T12:00:00.300Z,dev-2@example.com,"Errored, No Charge",auto,No,0,9,0,0,9,0.03',
    "2026-11-02T13:00:00.400Z,dev-2@example.com,Free,composer-2,No,0,50,0,6,56,Free",
    "2026-11-02T14:00:00.500Z,dev-2@example.com,Included,auto,No,0,7,0,0,7,-",
]
BILLED = 4, 97, 600_000, 2000, 14


def saved(*lines, name="usage.csv"):
    return write_log(Path("logs", name), lines).parent


def test_rows_are_sums_at_cursors_charge_or_else_at_list_prices():
    report = analyze(saved(HEADER, *ROWS))
    totals, listed_usd = report["totals"], (1000 * 3.75 + 20 * 3 + 300_000 * 0.3 + 4 * 15) / 1e6
    assert counts(report) == BILLED
    assert totals["cost_usd"] == pytest.approx(0.25 + listed_usd)
    assert (totals["sums"], totals["unpriced_requests"], totals["misses"]) == (4, 1, 0)
    assert report["ingest"]["unbilled"] == 1
    assert [each["name"] for each in report["users"]] == ["dev-1@example.com", "dev-2@example.com"]


def test_downloads_that_overlap_count_a_row_once_and_equal_rows_in_one_twice():
    saved(HEADER, *ROWS[:2], name="older.csv")
    assert billed(saved(HEADER, *ROWS[1:])) == BILLED
    assert billed(saved(HEADER, *ROWS[1:], ROWS[4]))[:2] == (5, 104)


def test_an_older_download_as_a_spreadsheet_saves_it():
    header = (
        "Model;Date;User;CACHE READ;Input (w/o Cache Write);Input (w/ Cache Write);Output;Cost ($)"
    )
    report = analyze(
        saved("My usage", "", header, "auto;2.11.2026 10:00;You;300.000;20;1.000;4;0,25")
    )
    assert counts(report) == (1, 20, 300_000, 1000, 4) and report["totals"]["cost_usd"] == 0.25
    assert [each["name"] for each in report["users"]] == [None]


def test_a_bad_row_is_named():
    report = analyze(saved(HEADER, ROWS[0].replace("1000", "lots"), ROWS[1]))
    assert [each["line"] for each in report["ingest"]["rejections"]] == [2]
    assert report["totals"]["requests"] == 1
