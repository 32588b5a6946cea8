"""Calls that a writer logs twice over count once, and equal ones that it logs once each count."""

from pathlib import Path

import pytest
from pytest import approx

from tests.conftest import analyze, billed, counts, logs_of, run
from tools.simulated import gateway, sdk
from tools.simulated.agents import cline_request, panel_counts, panel_entry, write_document
from tools.simulated.clients import write_log
from tools.simulated.provider import MONDAY, Usage

BATCH = "batch_0123456789abcdef0123"
ITEMS = [Usage(f"chatcmpl-{n}", 60, input=1000 * n, output=10 * n, model="gpt-5") for n in (1, 2)]
WHOLE = Usage(BATCH, 900, input=3000, output=30, model="gpt-5")
HALF_PRICE_USD = (3000 * 1.25 + 30 * 10) / 2e6


def result(usage):
    body = sdk.completion(usage) | {"created": MONDAY + usage.at}
    return {"id": f"batch_req_{usage.id}", "custom_id": usage.id, "response": {"body": body}}


def batch_object(status="completed"):
    usage = {
        "input_tokens": 3000,
        "output_tokens": 30,
        "input_tokens_details": {"cached_tokens": 0},
    }
    times = {"created_at": MONDAY, "completed_at": MONDAY + 900}
    return {
        "id": BATCH,
        "object": "batch",
        "model": "gpt-5",
        "status": status,
        "usage": usage,
    } | times


PAYLOAD = gateway.payload(WHOLE, team="evals", call_type="aretrieve_batch")
SPEND_ROW = gateway.spend_row(PAYLOAD) | {"request_id": f"{BATCH}_batch_cost"}
RESULTS = [result(each) for each in ITEMS]
LINE_ITEMS = [{"batch_id": BATCH, "custom_id": "r", "response": each} for each in RESULTS]


@pytest.mark.parametrize(
    ("files", "requests"),
    [
        ([[batch_object("in_progress"), batch_object()]], 1),
        ([[batch_object()], RESULTS], 2),
        ([[batch_object()], RESULTS[:1], RESULTS[1:]], 2),
        ([LINE_ITEMS], 2),
        ([[PAYLOAD], [SPEND_ROW]], 1),
        ([[SPEND_ROW], LINE_ITEMS[:1]], 1),
        ([[SPEND_ROW], RESULTS], 1),
        ([[PAYLOAD], [SPEND_ROW], LINE_ITEMS, RESULTS, [batch_object()]], 1),
    ],
)
def test_a_batch_counts_once_in_any_forms(files, requests):
    report = analyze(logs_of(*files))
    assert counts(report) == (requests, 3000, 0, 0, 30)
    assert report["totals"]["cost_usd"] == approx(HALF_PRICE_USD)


def test_the_results_of_another_batch_are_added_and_a_sum_is_called_a_sum():
    other = result(Usage("chatcmpl-9", 5000, input=7000, output=70, model="gpt-5"))
    logs = logs_of([batch_object()], [other])
    assert counts(analyze(logs)) == (2, 10_000, 0, 0, 100)
    for command in ("analyze", "usage"):
        assert run(command, logs).stdout.startswith("1 call and 1 sum of calls cost")


def test_a_background_call_in_the_table_and_the_bucket():
    payload = gateway.payload(Usage("resp_0123456789abcdef0123", 0, input=500))
    row = gateway.spend_row(payload) | {"request_id": payload["id"] + "_background_cost"}
    assert billed(logs_of([payload], [row]))[:2] == (1, 500)


def test_equal_lines_are_calls_also_out_of_order_and_in_a_file_that_grows():
    usage = {"prompt_tokens": 30, "completion_tokens": 1}
    lines = [{"ts": MONDAY + n % 2, "model": "gpt-5", "usage": usage} for n in range(10)]
    write_log(Path("logs/a.jsonl"), lines[:5])
    assert billed("logs", db="ledger")[:2] == (5, 150)
    for name in "ab":
        write_log(Path(f"logs/{name}.jsonl"), lines)
    assert billed("logs", db="ledger")[:2] == (10, 300)


def test_two_copies_of_a_task_count_once():
    requests = [cline_request(Usage("", at, input=1000 + at)) for at in (1, 2)]
    removed = panel_entry(3, "deleted_api_reqs", panel_counts(Usage("", 3), tokens_in=500))
    task = [panel_entry(0, "task", "Go."), *requests, removed]
    write_document(Path("logs/1700/ui_messages.json"), task)
    write_document(Path("logs/1700 copy/ui_messages.json"), task)
    write_document(Path("logs/ui_messages (1).json"), task[:2])
    write_document(Path("logs/1800/ui_messages.json"), [cline_request(Usage("", 9, input=1001))])
    assert billed("logs")[:2] == (4, 1001 + 1002 + 500 + 1001)
