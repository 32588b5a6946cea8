"""An endpoint by name, in `analyze`, `explain`, `usage` and `compare`."""

import json
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import analyze, logs_of, run, run_json
from tests.diagnosis.test_endpoints import (
    SHARED,
    lines,
    marked,
    plain,
    question,
    rules,
    shuffled_tools,
    stamped,
)
from tools.simulated import gateway, sdk
from tools.simulated.provider import Cache, Usage

OPENING = "“Rule 000 on parcels holds.!!!!!!!!!!!!!”"


def said(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return " ".join(result.stdout.split())


def names(*files, options=()):
    return sorted(each["name"] for each in analyze(logs_of(*files), *options)["endpoints"])


def of_gateway(topic, first, tags=(), alias=None):
    def call(n):
        messages = gateway.conversation(rules(topic), [question(n)])
        logged = gateway.payload(marked(n), None, messages, request_tags=["prod", *tags])
        logged["metadata"] |= {"user_api_key_alias": alias, "user_api_key_hash": f"hash-{alias}"}
        return logged

    return [call(n) for n in range(first, first + 3)]


def test_it_is_named_by_a_tag_or_key_that_no_other_endpoint_has():
    files = of_gateway("a", 0, ["triage"], "shared"), of_gateway("b", 3, alias="search-key")
    assert names(*files) == ["search-key", "triage"]


def spans(parent_name, **attributes):
    def batch(n):
        own = sdk.genai(marked(n)) | attributes
        own["gen_ai.system_instructions"] = json.dumps([{"type": "text", "content": rules()}])
        own["gen_ai.input.messages"] = json.dumps([{"role": "user", "content": question(n)}])
        parent = sdk.span(f"p{n}", 30 * n, {}, name=parent_name)
        return sdk.otlp_batch([sdk.span(f"c{n}", 30 * n, own, f"p{n}"), parent])

    return [*map(batch, range(3))]


@pytest.mark.parametrize(
    ("records", "name"),
    [
        (spans("POST /classify?key=secret"), "POST /classify"),
        (spans("classify", **{"http.route": "/v1/messages"}), "classify"),
        (spans("run", **{"gen_ai.agent.name": "triage"}), "triage"),
        ([each | {"meta": {"feature": "faq"}} for each in lines(plain)], "faq"),
        (lines(shuffled_tools), "with tool a"),
    ],
)
def test_it_is_named_by_its_span_its_route_or_its_tools(records, name):
    assert names(records) == [name]


def test_what_may_be_a_question_is_no_name():
    (name,) = names([each | {"operation": "where is my parcel now"} for each in lines(plain)])
    assert len(name) == 8


def test_its_opening_words_name_it_only_where_text_may_be_shown():
    logs = logs_of(lines(stamped)), "--db", "ledger"
    page, week = ("--html", "page.html"), ("weekly", *logs, "--week", "2026-W45")

    def shows(*arguments):
        Path("page.html").write_text("")
        return "Rule 000" in said(*arguments), "Rule 000" in Path("page.html").read_text()

    assert f"for endpoint {OPENING}" in said("analyze", *logs)
    assert shows("analyze", *logs, "--json", *page) == (False, True)
    assert shows("analyze", *logs, "--redact", *page) == (False, False)
    assert shows("usage", *logs, "--by", "endpoint", *page) == (True, False)
    assert shows(*week, *page) == shows(*week, "--markdown", "--quote") == (False, False)
    assert shows(*week, "--quote", *page) == (True, True)
    stored = [each for each in Path().glob("ledger*/**/*") if each.is_file()]
    assert not any(b"Rule 000" in each.read_bytes() for each in (Path("ledger"), *stored))


def test_prompts_that_begin_alike_go_by_the_line_that_differs_with_no_secret():
    def request(n):
        own = ("You sort mail for a@example.com today.", "You answer questions on tax.")[n % 2]
        return plain(n, f"At 09:0{n}\nBe polite to everyone you meet.\n{own}\n{rules(own[4:8])}")

    shown = said("analyze", logs_of(lines(request, calls=6)))
    assert "“You sort mail for [masked] today.”" in shown and "“You answer questions" in shown


def test_explain_takes_whatever_the_report_prints():
    logs = logs_of(lines(stamped))
    (found,) = analyze(logs)["endpoints"]
    with cachelens.load(logs) as loaded:
        for what in (found["endpoint"], found["endpoint"][:5], OPENING, "rule 000 on"):
            report = loaded.explain(what).to_dict()
            assert (report["endpoint"], len(report["misses"])) == (found, 4)
        for what in ("logs/0.log:3", "0.log:3", f"{Path('logs/0.log').absolute()}:3"):
            report = loaded.explain(what).to_dict()
            assert (report["call"]["request_id"], report["endpoint"]) == (
                "msg_01n2",
                found["endpoint"],
            )
        with pytest.raises(cachelens.CachelensError, match="the nearest is at line 5"):
            loaded.explain("logs/0.log:9")
        with pytest.raises(cachelens.CachelensError, match="names no endpoint or FILE:LINE"):
            loaded.explain("other.log:3")
    assert f"It is a call to endpoint {OPENING}" in said("explain", "logs/0.log:3")


def test_only_what_differs_is_marked():
    with cachelens.load(logs_of(lines(stamped))) as loaded:
        excerpt = loaded.explain("msg_01n2").to_dict()["excerpt"]
    assert (excerpt["before"], excerpt["after"], excerpt["following"][:3]) == ("1", "2", ":00")
    shown = said("explain", "msg_01n1", logs_of(lines(shuffled_tools)))
    assert "- a b c d e + b c d e a" in shown


def test_independent_calls_are_no_sessions():
    cache, texts = Cache("chat"), ["A first question, which is long enough.", "An answer.", "More."]
    chat = [
        sdk.line(cache.call(9 * n, 3000 + n), sdk.request("Hi.", *texts[: 2 * n + 1]))
        for n in range(2)
    ]
    report = analyze(logs_of(lines(stamped), chat))
    assert (report["totals"]["sessions"], report["totals"]["independent_requests"]) == (1, 5)
    assert [each["requests"] for each in report["sessions"]] == [2]


def test_advice_beside_endpoints_names_its_conversations_and_shows_an_example():
    def chat(name):
        texts = [f"A long enough text, number {n}, in conversation {name}." for n in range(5)]
        for n in range(3):
            usage = Usage(f"msg_01{name}{n}", 20 * n, input=9000 + 100 * n, output=0)
            sent = sdk.request(name, *texts[: 2 * n + 1], marks="")
            yield sdk.line(usage, sent) | {"conversation_id": name}

    cached = [
        sdk.line(
            Usage(f"msg_01w{n}", n, 0, 9000 * n, 9000), sdk.request("West.", *"abc"[: 2 * n + 1])
        )
        for n in range(2)
    ]
    logs = logs_of(lines(stamped), [*chat("north"), *chat("south"), *cached])
    (action,) = (each for each in analyze(logs)["actions"] if not each["endpoint"])
    assert action["title"] == "Ask for caching in the SDK conversations"
    assert action["finding"].startswith("It shows in 2 conversations: north and south.")
    assert run_json("explain", action["example_request_id"], logs)["cause"] == action["cause"]
    assert "*history" in action["code"]
    assert "The report has the code." in said("analyze", logs)
    assert "*history" in Path("cachelens-report.html").read_text()


def test_usage_splits_by_endpoint_and_names_a_deployment_as_its_configuration_does():
    records = [*of_gateway("a", 0, ["triage"]), *of_gateway("b", 3, ["search"])]
    for n, each in enumerate(records):
        url = "https://me:secret@eu.example.com/v1/messages?key=secret" if n else None
        model_id = "f1a4c03e" * 8 if n < 4 else "us-east"
        each |= {"model_id": model_id, "model_group": "sonnet" if n else None, "api_base": url}
    rows = run_json("usage", logs_of(records), "--by", "endpoint,deployment")["rows"]
    assert sorted((row["endpoint"], row["deployment"], row["requests"]) for row in rows) == [
        ("search", "sonnet at eu.example.com (f1a4c03e)", 1),
        ("search", "us-east", 2),
        ("triage", "sonnet at eu.example.com (f1a4c03e)", 3),
    ]


@pytest.mark.parametrize("at", ["2026-11-02 01:05", "2026-11-02T00:05:00Z", "2 Nov 2026 1:05 AM"])
def test_compare_sees_an_endpoint_that_was_fixed_at_a_time_of_day(at):
    def call(n):
        return sdk.line(marked(n, read=SHARED * (n >= 10)), plain(n) if n >= 10 else stamped(n))

    noise = [
        sdk.line(Usage(f"msg_01o{n}", 30 * n, input=50_000 * (n % 5)), sdk.request("Hi.", f"{n}"))
        for n in range(20)
    ]
    logs = logs_of([call(n) | {"route": "faq"} for n in range(20)], noise)
    arguments = "compare", logs, "--at", at, "--timezone", "Europe/Paris"
    assert run_json(*arguments)["differences"][0]["verdict"] == "within_variation"
    report = run_json(*arguments, "--endpoint", "FAQ")
    assert report["differences"][0]["verdict"] == "lower"
    assert (report["before"]["requests"], report["after"]["requests"]) == (10, 10)
    assert report["before"]["usd_per_call"] == approx((SHARED * 3.75 + 50 * 3) / 1e6)
    assert report["after"]["usd_per_call"] == approx((SHARED * 0.3 + 50 * 3) / 1e6)


def test_an_unknown_endpoint_is_answered_with_the_known_ones():
    logs = logs_of([each | {"route": "faq"} for each in lines(plain)])
    result = run("compare", logs, "--at", "14:30", "--endpoint", "search")
    assert result.exit_code == 1 and "they have faq (" in result.stderr
