import json
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import logs_of, run, run_json
from tools.simulated.gateway import payload
from tools.simulated.provider import DAY, MONDAY, Usage

# Sonnet costs $3.00 on 2 November and $1.50 on the 13th. The GPT call is OpenAI's to bill.
CALLS = [
    payload(Usage("a", 10, input=1_000_000, output=0), response_cost=3.3),
    payload(Usage("b", 11 * DAY, input=0, read=0, write=400_000, output=0), response_cost=1.5),
    payload(Usage("c", 20, input=200_000, output=0, model="gpt-4o")),
    payload(Usage("d", 20 * DAY, input=5000)),
]


@pytest.fixture(scope="module")
def reconciled():
    def report(text):
        Path("bill").write_text(text)
        return logs.reconcile("bill").to_dict()

    with cachelens.load(logs_of(CALLS), timezone="UTC") as logs:
        yield report


def page(day, has_more, *results):
    span = {
        "starting_at": f"2026-11-{day:02}T00:00:00Z",
        "ending_at": f"2026-11-{day + 1:02}T00:00:00Z",
    }
    return {"data": [span | {"results": results}], "has_more": has_more}


def cents(amount, **fields):
    return {"amount": amount, "currency": "USD", "model": "claude-sonnet-4-6"} | fields


def gaps(report):
    return {(line["day"], line["model"]): line["unaccounted_usd"] for line in report["lines"]}


PAGES = [page(2, True, cents("200"), cents("123456.5")), page(13, False, cents("150.0"))]
GAPS = {("2026-11-02", "claude-sonnet-4-6"): 1233.565, ("2026-11-13", "claude-sonnet-4-6"): 0}
HEADER = "usage_date_utc,model,token_type,cost_usd"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PAGES),
        "".join(json.dumps(each, indent=1) for each in [PAGES[0], *PAGES]),
        f"{HEADER}\n2026-11-02,Claude Sonnet 4.6,input,1236.565\n"
        "2026-11-13,Claude Sonnet 4.6,input,1.5",
        "\ufeffCosts\r\n\r\nUsage Date UTC;Model;Cost USD\r\n;;\r\n"
        "02/11/2026;Claude Sonnet 4.6;1.236,565 $\r\n13/11/2026;Claude Sonnet 4.6;1,50\r\n",
        f'{HEADER}\n11/2/26,Claude Sonnet 4.6,input,"$1,236.565"\n'
        "11/13/26,Claude Sonnet 4.6,input,$1.50",
    ],
)
def test_every_form_of_a_cost_export_reads_the_same(reconciled, text):
    report = reconciled(text)
    assert gaps(report) == approx(GAPS)
    left_out, dispute = report["warnings"]
    assert left_out == "Left out: 1 call ($0.50) that another provider bills."
    assert "the log states $4.80 for 2 calls, and this report counts $4.50" in dispute


def test_usage_exports_are_priced_and_compared_in_tokens_too(reconciled):
    result = {
        "model": "claude-sonnet-4-6",
        "uncached_input_tokens": 1_000_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 500_000},
        "server_tool_use": {"web_search_requests": 100},
    }
    table = (
        "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_input_tokens_cache_write_1h,"
        'web_search_count\n2026-11-02,claude-sonnet-4-6,"1,000,000",500000,100'
    )
    for text in (json.dumps(page(2, False, result)), table):
        report = reconciled(text)
        expected = {("2026-11-02", "claude-sonnet-4-6"): 3, ("2026-11-02", "web search"): 1}
        assert gaps(report) == approx(expected)
        assert (
            report["models"][0]["billed_tokens"] - report["models"][0]["logged_tokens"] == 500_000
        )


def test_openai_costs_are_in_dollars(reconciled):
    result = {"amount": {"value": 0.75, "currency": "usd"}, "line_item": "gpt-4o-2024-08-06, input"}
    bucket = {"start_time": MONDAY, "end_time": MONDAY + DAY, "results": [result]}
    assert gaps(reconciled(json.dumps({"data": [bucket]}))) == approx(
        {("2026-11-02", "gpt-4o"): 0.25}
    )


def test_a_bill_without_models_or_its_last_page(reconciled):
    report = reconciled(json.dumps(page(2, True, cents("400", model=None))))
    assert gaps(report) == approx({("2026-11-02", None): 1})
    assert "has_more" in report["warnings"][0]


def test_a_logs_own_cost_is_set_beside_ours(reconciled):
    (logged,) = reconciled(json.dumps(PAGES))["logged_costs"]
    assert (logged["differing_requests"], logged["example_request_id"]) == (1, "a")
    assert logged["difference_usd"] == approx(-0.3)


def test_a_bad_row_is_named_and_the_rest_compared():
    Path("bill").write_text(
        f"{HEADER}\n2026-11-02,Claude Sonnet 4.6,input,3\n2026-11-03,x,input,lots"
    )
    report = run_json("reconcile", "bill", logs_of(CALLS), "--html", "page.html")
    assert report["billed_usd"] == 3 and report["rejections"][0].startswith("bill:3:")
    assert "$3.00" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{HEADER}\n02/11/2026,Claude Sonnet 4.6,input,3", "day-first or month-first"),
        ("name,amount\nrent,3", "not a known bill"),
        (json.dumps(PAGES)[:-9], "damaged JSON"),
        (json.dumps(page(2, False, cents("1", currency="EUR"))), "expected USD"),
    ],
)
def test_an_unusable_bill_gets_its_cause(text, words):
    Path("bill").write_text(text)
    result = run("reconcile", "bill", logs_of(CALLS))
    assert result.exit_code == 1 and words in result.stderr


def table(*rows):
    return "\n".join(
        [HEADER, *(f"2026-11-{day:02},Claude Sonnet 4.6,{rest}" for day, rest in rows)]
    )


EARLY = table((2, "input,3"), (2, "input,3"), (3, "input,1"))


@pytest.mark.parametrize(
    ("other", "billed_usd", "is_disputed"),
    [
        (EARLY, 7, False),
        (table((3, "input,1.00"), (4, "input,0E-6176")), 7, False),
        (table((3, "input,5"), (4, "input,2")), 13, True),  # the first ended within its last day
        (table((3, "output,1")), 8, False),
        (json.dumps(page(2, False, cents("600"))), 7, False),
    ],
)
def test_a_charge_in_two_exports_counts_once(other, billed_usd, is_disputed):
    Path("bills").mkdir()
    Path("bills/a").write_text(EARLY)
    Path("bills/b").write_text(other)
    report = run_json("reconcile", "bills", logs_of(CALLS[:1]))
    assert (report["billed_usd"], report["rejections"]) == (billed_usd, [])
    assert any("overlap" in each for each in report["warnings"]) == is_disputed


def test_a_window_that_spans_two_tiers_is_priced_as_the_logs_divide_it():
    """Haiku 5.5 takes $0.10 and $0.50, and five times that for a prompt over 100,000."""
    Path("bill").write_text(
        "usage_date_utc,model_version,context_window,usage_input_tokens_no_cache,usage_output_tokens\n"
        "2026-11-02,claude-haiku-5-5,≤ 200k,200000,2000\n"
        "2026-11-03,claude-haiku-5-5,≤ 200k,300000,0"
    )
    calls = [
        payload(Usage(f"h{size}", 0, input=size, output=1000, model="claude-haiku-5-5"))
        for size in (150_000, 50_000)
    ]
    report = run_json("reconcile", "bill", logs_of(calls))
    assert [day["billed_usd"] for day in report["days"]] == approx([0.0775 + 0.0055, 0.03])
    assert "may be higher" in report["warnings"][0]


def test_an_unpriced_call_is_not_worth_nothing():
    Path("bill").write_text(table((2, "input,3")))
    calls = [payload(Usage(name, 0, input=9, model=name)) for name in ("claude-opus-9", "own")]
    result = run("reconcile", "bill", logs_of(calls))
    assert "1 call (unpriced) that another" in result.stderr
    assert "no price is known for claude-opus-9" in " ".join(result.stdout.split())
