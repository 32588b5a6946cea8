"""Where the party that bills states what it charged, that is the cost."""

from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import analyze, logs_of, only_miss, run, run_json
from tools.simulated import gateway, sdk
from tools.simulated.agents import cline_session
from tools.simulated.clients import Transcript
from tools.simulated.provider import Usage, iso

CALL = Usage("chatcmpl-1", 0, input=10_000, output=1000)
LIST_USD = 0.03 + 0.015
UPSTREAM = {"upstream_inference_prompt_cost": 0.06, "upstream_inference_completions_cost": 0.03}


def stated(call=CALL, **usage):
    response = sdk.completion(call)
    response["usage"] |= usage
    return {"ts": iso(call.at), "chat_id": "c", "response": response}


@pytest.mark.parametrize(
    ("usage", "cost_usd", "fees_usd"),
    [
        ({"cost": 0.1, "cost_details": UPSTREAM}, 0.1, 0.01),
        (
            {"cost": 0.002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.04}},
            0.042,
            0,
        ),
        ({"cost": 0.002, "is_byok": True, "cost_details": {"other": 1}}, LIST_USD + 0.002, 0.002),
        ({"cost_in_usd_ticks": 600_000_000, "num_server_side_tools_used": 3}, 0.06, 0.015),
        ({"cost_in_usd_ticks": "600000000.0"}, 0.06, 0),
        ({"cost": {"request_cost": 0.005, "total_cost": 0.07}}, 0.07, 0.005),
        ({"cost": 0.5}, LIST_USD, 0),  # some gateway's estimate
    ],
)
def test_the_charge_is_the_cost_and_its_parts_add_up(usage, cost_usd, fees_usd):
    totals = analyze(logs_of([stated(**usage)]))["totals"]
    assert (totals["cost_usd"], totals["web_search_usd"]) == approx((cost_usd, fees_usd))
    tokens_usd = cost_usd - fees_usd
    assert (totals["input_usd"], totals["output_usd"]) == approx(
        (tokens_usd * 2 / 3, tokens_usd / 3)
    )


def test_a_miss_and_a_replay_are_priced_as_charged():
    """At twice the list: $7.50 for a million written, and $0.60 for a million read."""
    calls = [Usage(f"gen-{n}", 600 * n, input=20_000, output=0) for n in range(2)]
    details = {"cached_tokens": 0, "cache_write_tokens": 20_000}
    logs = logs_of([stated(each, cost=0.15, prompt_tokens_details=details) for each in calls])
    report = analyze(logs)
    assert only_miss(report)["rebilled_usd"] == approx(20_000 * (7.5 - 0.6) / 1e6)
    assert report["warnings"] == [
        "$0.30 is what the biller states that it charged for 2 calls, fees included. "
        "At list prices their tokens cost $0.15."
    ]
    said = run("analyze", logs, "--html", "page.html").stdout + Path("page.html").read_text()
    assert "Dollars are what the biller charged" in said and "List price" not in said
    run("weekly", logs, "--html", "week.html")
    week = Path("week.html").read_text()
    assert "Spent" in week and "Spent, at list price" not in week
    replayed = run_json("whatif", logs, "--policy", "ttl:1h")
    assert replayed["replayed_usd"] == approx(0.3)
    assert replayed["policies"][0]["cost_usd"] == approx(20_000 * (12 + 0.6) / 1e6)


def test_your_own_prices_overrule_all_but_its_fees_and_an_export_keeps_it():
    logs = logs_of([stated(cost=0.1, cost_details=UPSTREAM)])
    Path("own.toml").write_text("[models.claude-sonnet-4-6]\ninput = 1\noutput = 2")
    assert analyze(logs, "--prices", "own.toml")["totals"]["cost_usd"] == approx(0.012 + 0.01)
    cachelens.export("team.parquet", logs)
    assert analyze("team.parquet")["totals"]["cost_usd"] == approx(0.1)


def test_it_is_found_in_an_agents_log_and_behind_a_gateway():
    transcript = Transcript().turns(Usage("gen-1", 0, input=10_000)).records
    transcript[-1]["message"]["usage"]["cost"] = 0.1
    cline = cline_session("s", [Usage("msg_b", 900, input=20_000)])
    cline["messages"][-1]["modelInfo"]["provider"] = "cline"
    cline["messages"][-1]["metrics"]["cost"] = 0.2
    payload = gateway.payload(Usage("gen-3", 1800, input=30_000), custom_llm_provider="openrouter")
    payload["metadata"]["usage_object"]["cost"] = 0.4
    assert analyze(logs_of(transcript, [cline], [payload]))["totals"]["cost_usd"] == approx(0.7)


@pytest.mark.parametrize("form", [dict, gateway.spend_row])
def test_a_team_does_not_pay_for_a_subscribers_call(form):
    def call(name, spend, has_login):
        payload = gateway.payload(
            Usage(name, 0, 10_000, output=1000), team=name, response_cost=spend
        )
        payload["metadata"]["used_client_oauth_token"] = has_login
        return form(payload)

    logs = logs_of([call("plan", 0, True), call("overage", 0.045, True), call("unknown", 0, None)])
    Path("own.toml").write_text("discount = 0.5")
    for options, paid_usd in (([], LIST_USD), (["--prices", "own.toml"], LIST_USD / 2)):
        report = run_json("usage", logs, "--by", "team", *options)
        costs = {row["team"]: row["cost_usd"] for row in report["rows"]}
        assert costs == approx({"plan": 0, "overage": paid_usd, "unknown": paid_usd})
        assert report["warnings"][0].startswith("Counted at $0: 1 call that a gateway passed")
