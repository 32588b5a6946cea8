"""A cause is named only where the log can show it."""

import json

import pytest
import yaml
from pytest import approx

from tests.conftest import analyze, causes, logs_of
from tools.simulated import gateway, sdk
from tools.simulated.agents import cline_request
from tools.simulated.provider import MONDAY, Usage, iso

RULES = "Answer from the shop's rules. " * 300


def chat(*responses):
    return [{"ts": iso(at), "chat_id": "c", "response": each} for at, each in responses]


@pytest.mark.parametrize(
    ("provider", "cause"), [("cline", "idle_ttl"), ("anthropic", "cache_not_requested")]
)
def test_an_agents_zero_writes_through_a_gateway_prove_nothing(provider, cause):
    calls = Usage("", 1, input=20_000), Usage("", 700, input=21_000)
    report = analyze(logs_of([cline_request(each, provider) for each in calls]))
    assert [miss["cause"] for miss in report["misses"]] == [cause]


def test_a_reply_with_no_count_of_writes_proves_nothing():
    calls = Usage("a", 0, input=20_000), Usage("b", 30, input=21_000)
    report = analyze(logs_of(chat(*((each.at, sdk.completion(each)) for each in calls))))
    assert causes(report) == {"b": "unexplained"}


@pytest.mark.parametrize(
    ("stated", "gap_seconds", "cause"),
    [
        ({}, 480, "idle_ttl"),
        ({"prompt_cache_options": {"ttl": "30m"}}, 480, "unexplained"),
        ({"prompt_cache_options": {"ttl": "30m"}}, 1900, "idle_ttl"),
        ({"prompt_cache_retention": "24h"}, 7200, "unexplained"),
    ],
)
def test_a_lifetime_that_the_reply_states(stated, gap_seconds, cause):
    calls = [
        Usage(name, at, input=20_000, model="gpt-5") for name, at in (("a", 0), ("b", gap_seconds))
    ]
    report = analyze(logs_of(chat(*((each.at, sdk.completion(each) | stated) for each in calls))))
    assert causes(report) == {"b": cause}


def test_a_lifetime_that_only_the_request_states():
    def line(name, at, *texts):
        sent = json.dumps(sdk.request(RULES, *texts)).replace(
            '"ephemeral"', '"ephemeral","ttl":"1h"'
        )
        found = sdk.line(Usage(name, at, write=20_000, output=0), json.loads(sent))
        del found["response"]["usage"]["cache_creation"]
        return found

    report = analyze(
        logs_of([line("msg_01a", 0, "Hi."), line("msg_01b", 900, "Hi.", "Yes?", "Tea.")])
    )
    assert causes(report) == {"msg_01b": "provider_side"}
    assert report["totals"]["cost_usd"] == approx(2 * 20_000 * 6 / 1e6)


@pytest.mark.parametrize(
    ("second_began_at", "cause"), [(6, "provider_side"), (1, "concurrent_write")]
)
def test_calls_in_a_cassette_race_only_if_they_overlap(second_began_at, cause):
    def interaction(name, began_at, answered_at):
        reply = sdk.completion(Usage(name, 0, input=2300, model="gpt-5"))
        sent = {
            "model": "gpt-5",
            "messages": [{"role": "system", "content": RULES}, {"role": "user", "content": "Tea?"}],
        }
        return sdk.interaction(
            answered_at, sent, json.dumps(reply | {"created": MONDAY + began_at})
        )

    listed = [interaction("a", 0, 4), interaction("b", second_began_at, 10)]
    assert causes(analyze(logs_of([yaml.safe_dump({"interactions": listed})]))) == {"b": cause}


def test_a_request_that_was_cut_to_its_last_turn_hides_no_miss():
    def row(name, at, text):
        logged = gateway.spend_row(gateway.payload(Usage(name, at, write=20_000), "s"))
        cut = {"model": "sonnet", "messages": [{"role": "user", "content": text}]}
        return logged | {"proxy_server_request": cut}

    assert causes(analyze(logs_of([row("a", 0, "Hello."), row("b", 900, "Thanks.")]))) == {
        "b": "idle_ttl"
    }
