import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pytest import approx

from cachelens.pricing.book import PriceBook, Terms
from tests.conftest import analyze, logs_of, run, run_json
from tests.scenarios import SharedRun
from tools.simulated.clients import Transcript, write_log
from tools.simulated.gateway import payload
from tools.simulated.provider import DAY, Usage


def rates(model, day="2026-12-01", tier=0, **terms):
    at = datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
    tiers = PriceBook().tiers(Terms(model, priced_at=at, **terms))
    found = tiers[tier] if tiers else None
    return found and (
        found.input,
        found.cache_read,
        found.cache_write,
        found.long_write,
        found.output,
    )


RUN = SharedRun()
SONNET = (3, 0.3, 3.75, 6, 15)


@pytest.mark.parametrize(
    ("model", "terms", "ratio"),
    [
        ("claude-sonnet-4-5-20250929", {}, 1),
        ("openrouter/anthropic/claude-sonnet-4.5", {}, 1),
        ("claude-sonnet-4-6[1m]", {}, 1),
        ("vertex_ai/claude-sonnet-4-5@20250929", {}, 1),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 1),
        ("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 1.1),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", {}, 1),
        ("claude-3-7-sonnet-latest", {}, 1),
        ("claude-sonnet-4-6", {"region": "us"}, 1.1),
        ("claude-sonnet-4-5", {"region": "us"}, 1),
        ("claude-sonnet-4-6", {"service_tier": "batch", "day": "2026-04-01"}, 0.5),
        ("claude-sonnet-4-6", {"service_tier": "batch", "region": "us"}, 0.55),
        ("claude-sonnet-4-6", {"refusal": "cyber"}, 0),
        ("claude-sonnet-4-6", {"refusal": "bio"}, 1),
        ("claude-sonnet-4-6", {"refusal": "cyber", "day": "2026-05-01"}, 1),
    ],
)
def test_names_and_modifiers(model, terms, ratio):
    assert rates(model, **terms) == approx([rate * ratio for rate in SONNET])


def test_a_search_costs_ten_dollars_a_thousand_on_any_terms():
    for terms in ({"service_tier": "batch"}, {"region": "us"}):
        assert PriceBook().tiers(Terms("claude-sonnet-4-6", **terms))[0].web_search == 10


def read_at(at):
    usage = Usage("a", at, read=100_000, output=0, model="claude-sonnet-5-5")
    return RUN.add([payload(usage)])


# Its reads fell from $0.20 to $0.10 per million on 7 October, 26 days before the simulated logs.
@pytest.mark.parametrize(
    ("scenario", "cost"), [(read_at(-26 * DAY - 1), 0.02), (read_at(-26 * DAY), 0.01)]
)
def test_a_new_price_holds_from_midnight_in_utc(scenario, cost):
    assert scenario.report["totals"]["cost_usd"] == approx(cost)


def test_the_gaps_of_the_price_package_are_filled():
    assert rates("claude-opus-5-6") == approx((4, 0.2, 5, 8, 20))
    assert rates("claude-opus-4-6", "2026-04-01", speed="fast") == approx((30, 3, 37.5, 60, 150))
    assert rates("claude-sonnet-4-20250514", "2026-01-01", tier=1) == approx(
        (6, 0.6, 7.5, 12, 22.5)
    )
    assert [rates("claude-sonnet-5-5", day)[1] for day in ("2026-10-06", "2026-10-07")] == [
        0.2,
        0.1,
    ]
    assert rates("gpt-5.5", "2026-07-01", service_tier="priority")[0] == approx(12.5)


@pytest.mark.parametrize("model", ["claude-opus-5-9", "claude-opus-9-example", "gpt-5.99", "mine"])
def test_a_new_model_does_not_get_an_older_ones_price(model):
    assert rates(model) is None


@RUN.scenario
def around_the_tiers_bound():
    usages = [
        Usage(f"msg_01{n}", 0, read=150_000, write=n, model="claude-sonnet-4-5")
        for n in (50_000, 50_001)
    ]
    return [Transcript().turns(*usages).records]


def test_a_long_prompt_puts_the_whole_request_on_the_higher_tier():
    report = around_the_tiers_bound.report
    standard = 150_000 * 0.3 + 50_000 * 3.75 + 100 * 15
    long = 150_000 * 0.6 + 50_001 * 7.5 + 100 * 22.5
    assert report["totals"]["cost_usd"] == approx((standard + long) / 1e6)


@RUN.scenario
def with_searches():
    transcript = Transcript().turns(Usage("msg_01a", 0, input=1000, output=0))
    transcript.records[-1]["message"]["usage"]["server_tool_use"] = {"web_search_requests": 3}
    return [transcript.records]


def test_web_searches_are_billed():
    assert with_searches.report["totals"]["cost_usd"] == approx(0.033)


@pytest.mark.parametrize(("logged", "cost", "unpriced"), [(0.25, 0.25, 0), (0, None, 1)])
def test_an_unknown_model_takes_its_logged_cost_and_is_never_free(logged, cost, unpriced):
    logs = logs_of([payload(Usage("a", 0, input=9, model="mine"), response_cost=logged)])
    totals = analyze(logs)["totals"]
    assert (totals["cost_usd"], totals["unpriced_requests"]) == (cost, unpriced)


def test_a_price_file_sets_rates_aliases_and_discounts():
    Path("prices.toml").write_text(
        'discount = 0.5\n[aliases]\nFast = "claude-haiku-4-5"\n'
        "[models.mine]\ninput = 2\noutput = 8\ndiscount = 0\n"
        "[models.claude-sonnet-4-6]\ninput = 6\n"
    )
    usages = [
        Usage("a", 0, input=100_000, output=0, model="fast"),
        Usage("b", 0, input=100_000, output=10_000, model="mine"),
        Usage("c", 0, read=100_000, output=10_000),
    ]
    report = analyze(logs_of(map(payload, usages)), "--prices", "prices.toml")
    assert {model["name"]: model["cost_usd"] for model in report["models"]} == approx(
        {"claude-haiku-4-5": 0.05, "mine": 0.28, "claude-sonnet-4-6": (0.06 + 0.15) / 2}
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[models.mine]\ninput = 1", "needs both"),
        ("[models.mine]\ninptu = 1", "inptu"),
        ("discount = 20", "discount"),
        ("discount = 0,2", "line 1"),
    ],
)
def test_a_faulty_price_file_is_refused_by_name(text, words):
    Path("prices.toml").write_text(text)
    result = run("analyze", ".", "--prices", "prices.toml")
    assert result.exit_code == 1 and words in result.stderr


def test_a_model_is_priced_without_a_slow_import():
    code = (
        "import sys; from cachelens.pricing.book import PriceBook, Terms; "
        "print(PriceBook().tiers(Terms('claude-haiku-4-5'))[0].output, *sys.modules)"
    )
    rate, *loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert rate == "5.0" and {"genai_prices", "msgspec"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    "command",
    [
        ["analyze"],
        ["weekly"],
        ["weekly", "--markdown"],
        ["usage"],
        ["postmortem", "--since", "2026-11-09"],
    ],
)
def test_dollars_at_prices_from_a_parent_folder_are_called_your_own(
    command, scratch_home, monkeypatch
):
    days = (Usage(f"msg_01d{n}", n * DAY, input=100_000 * (1 + n)) for n in range(14))
    write_log(scratch_home / "work/logs/a.jsonl", Transcript().turns(*days).records)
    monkeypatch.chdir(scratch_home / "work")
    (scratch_home / "cachelens.toml").write_text('prices = "half.toml"')
    (scratch_home / "half.toml").write_text("discount = 0.5")
    result = run(*command, "logs", "--html", "page.html")
    for said in (result.stdout, Path("page.html").read_text()):
        assert re.search("your own prices, as set in `?~/half.toml", said)
        assert not re.search("list.price", said, re.IGNORECASE)
    assert run_json("usage", "logs")["prices_file"] == "~/half.toml"
