"""A call counts once, however an agent's telemetry arrives and whatever else holds the call."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cachelens
from tests.conftest import analyze, billed, counts, logs_of, only_miss
from tools.simulated import agents, gateway
from tools.simulated.clients import Transcript, anthropic_usage, codex_rollout, write_log
from tools.simulated.provider import DAY, Cache, Usage
from tools.simulated.telemetry import ClaudeCode, Codex, GeminiCli, request_id

CACHE = Cache("withalongname")
CALLS = [CACHE.call(at, prompt) for at, prompt in ((0, 10_000), (30, 11_000), (900, 12_000))]
BILLED = 3, 0, 10_000, 23_000, 300


def transcript(session="s"):
    own = Transcript(session)
    for usage in CALLS:
        own.turns(usage, requestId=request_id(usage))
    return own.records


def forms():
    session = ClaudeCode("s").turns(*CALLS)
    return {
        "events": [session.batch()],
        "spans": [session.span(each) for each in CALLS],
        "metrics": [session.sums(CALLS[:2], 0, 60), session.sums(CALLS[2:], 900, 960)],
        "transcript": transcript(),
        "gateway": [gateway.payload(each, "s") for each in CALLS],
    }


@pytest.mark.parametrize("first", ["events", "spans", "metrics"])
@pytest.mark.parametrize("second", forms())
def test_any_two_forms_of_claude_codes_calls(first, second):
    requests = 2 if first == second == "metrics" else 3
    assert billed(logs_of(forms()[first], forms()[second])) == (requests, *BILLED[1:])


@pytest.mark.parametrize("redact", [False, True])
@pytest.mark.parametrize(
    ("exported", "raw"),
    [
        ("events", "events"),
        ("events", "transcript"),
        ("transcript", "events"),
        ("events gateway", "events"),
        ("events", "gateway spans"),
    ],
)
def test_an_export_beside_other_forms(exported, raw, redact):
    for folder, names in (("laptop", exported), ("logs", raw)):
        for name in names.split():
            write_log(Path(folder, name), forms()[name])
    cachelens.export("logs/export.parquet", "laptop", redact=redact)
    assert billed("logs") == BILLED


def test_an_export_keeps_what_the_events_gave_its_calls():
    session = Codex("c").turns(*(replace(each, model="gpt-5.5") for each in CALLS))
    cachelens.export("team/export.parquet", logs := logs_of([session.batch()]))
    query = "SELECT started_at, added_chars, cause FROM store.calls ORDER BY 1"
    found = []
    for paths in ([logs], ["team"], [logs, "team"]):
        with cachelens.load(*paths) as loaded:
            found.append(loaded._calls.tuples(query))
    assert len(found[0]) == 3 and found[0] == found[1] == found[2]


@given(st.integers(0, 1000))
def test_batches_may_come_twice_in_any_order_and_in_any_file(seed):
    session, rng = ClaudeCode("s").turns(*CALLS[:2]), random.Random(seed)
    session.result(40, "Read", 5000)
    session.call(CALLS[2])
    batches = session.one_by_one() + rng.sample(session.one_by_one(), 3)
    rng.shuffle(batches)
    with cachelens.load(logs_of(batches[:3], batches[3:7], batches[7:])) as logs:
        query = "SELECT prompt_tokens, added_chars, cause FROM store.calls ORDER BY started_at"
        assert logs._calls.tuples(query) == [
            (10_000, '{"":6}', None),
            (11_000, '{"":6}', None),
            (12_000, '{"Read":5000}', "idle_ttl"),
        ]


@pytest.mark.parametrize("is_rotated", [False, True])
def test_a_collector_that_rotates_or_empties_its_file_loses_nothing_that_was_read(is_rotated):
    batches, file = ClaudeCode("s").turns(*CALLS).one_by_one(), Path("logs/otel.jsonl")
    write_log(file, batches[:4])
    assert billed("logs", db="ledger")[0] == 2
    if is_rotated:
        file.rename("logs/otel-2026-11-02T00-05-00.000.jsonl")
    write_log(file, [batches[1], *batches[4:]])
    report = analyze("logs", "--db", "ledger")
    assert counts(report) == BILLED and only_miss(report)["cause"] == "idle_ttl"


def test_the_verdict_joins_what_the_transcript_shows():
    missed = Usage("msg_01withalongnameb", 30, write=11_000)
    own = Transcript("s").turns(CALLS[0], requestId=request_id(CALLS[0]))
    own.prompt(20, "<command-name>/exit</command-name>")
    own.turns(missed, requestId=request_id(missed))
    session = ClaudeCode("s").turns(CALLS[0])
    session.call(missed, cache_miss_cause="tools_changed")
    assert only_miss(analyze(logs_of(own.records)))["cause"] == "resume"
    miss = only_miss(analyze(logs_of(own.records, [session.batch()])))
    assert (miss["cause"], miss["request_id"]) == ("tools_changed", missed.id)


def test_a_request_of_several_passes_is_billed_by_its_transcript():
    passes = [Usage("", 0, write=10_000, output=40), Usage("", 0, input=5, read=10_000, output=60)]
    whole = Usage("msg_01withalongname", 0, input=5, read=10_000, write=10_000)
    own = Transcript("s").turns(whole, requestId=request_id(whole))
    own.records[-1]["message"]["usage"]["iterations"] = [*map(anthropic_usage, passes)]
    events = [ClaudeCode("s").turns(whole).batch()]
    assert billed(logs_of(own.records, events)) == (1, 5, 10_000, 10_000, 100)


def test_equal_counts_in_another_session_are_other_calls():
    others = ClaudeCode("t").turns(*(replace(each, id=f"{each.id}t") for each in CALLS))
    assert billed(logs_of(transcript(), [others.batch()]))[0] == 6


@pytest.mark.parametrize("other", ["rollout", "gateway"])
def test_a_long_call_of_codex_counts_once_though_its_event_has_only_its_end(other):
    usage = Usage("resp_long", 0, input=20_000, output=9000, model="gpt-5.5")
    session = Codex("c")
    session.call(usage, seconds=600)
    beside = codex_rollout("c", [usage]) if other == "rollout" else [gateway.payload(usage, "c")]
    assert billed(logs_of([session.batch()], beside)) == (1, 20_000, 0, 0, 9000)


def test_gemini_clis_events_add_the_calls_that_its_chat_leaves_out():
    usage = Usage("g1", 5, input=20_000, model="gemini-2.5-pro")
    session = GeminiCli("g")
    session.call(replace(usage, at=0, input=900), "utility_router")
    session.call(usage)
    chat = agents.GeminiChat("g").turns(usage)
    assert billed(logs_of([session.batch()], chat.records)) == (2, 20_900, 0, 0, 200)


def test_metrics_alone_are_sums_and_a_cumulative_one_counts_its_last_value():
    cache = Cache("g", "gemini-2.5-pro", is_automatic=True)
    usages, session = [cache.call(0, 12_800), cache.call(20, 14_000)], GeminiCli("g")
    exports = [session.sums(usages, 30), session.sums(usages[:1], 10), session.sums(usages, 40)]
    report = analyze(logs_of(exports))
    assert counts(report) == (1, 14_000, 12_800, 0, 200) and report["totals"]["sums"] == 1
    assert report["warnings"][0].startswith("No miss can be seen in 1 sum from Gemini CLI's")


def test_metrics_with_no_session_give_way_only_to_that_persons_calls_at_that_time():
    usage = Usage("", 0, input=1000, model="gpt-5.5")
    own = Codex("c", "dev-1", **{"user.email": "dev-1@example.com"}).turns(usage)
    sums = [
        Codex("c", "dev-1").sums(usage),
        Codex("d", "dev-1").sums(replace(usage, at=DAY, input=200)),
        Codex("e", "dev-2").sums(replace(usage, input=30)),
    ]
    assert billed(logs_of([own.batch()], sums))[:2] == (3, 1230)


def test_metrics_that_a_gateway_may_hold_too_are_named():
    payloads = [gateway.payload(each, "no session of the agent") for each in CALLS]
    (warning,) = analyze(logs_of(forms()["metrics"], payloads))["warnings"]
    assert warning.endswith("they are counted twice.")
