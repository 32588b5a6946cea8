"""The agents' events, each by itself. tests/ledger/test_reported.py sets them beside other logs."""

import json
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import cachelens
from tests.conftest import analyze, causes, counts, logs_of, only_miss, run
from tools.simulated import sdk
from tools.simulated.clients import write_log
from tools.simulated.provider import Cache, Usage
from tools.simulated.telemetry import ClaudeCode, Codex, GeminiCli, request_id

FIRST = Usage("msg_01a", 0, input=3, write=10_000)
HIT = Usage("msg_01b", 30, input=3, read=10_000, write=500)
MISS = Usage("msg_01c", 60, input=3, write=11_000)


def stored(columns, *files):
    with cachelens.load(logs_of(*files)) as logs:
        return logs._calls.tuples(f"SELECT {columns} FROM results.calls ORDER BY dated_at")


def test_claude_codes_events_are_its_calls_with_their_person_and_team():
    session = ClaudeCode("s", **{"team.id": "platform"}).turns(FIRST, HIT)
    session.event("api_error", 40)
    report = analyze(logs_of([session.batch()]))
    assert counts(report) == (2, 6, 10_000, 10_500, 200)
    assert report["totals"]["cost_usd"] == pytest.approx(
        (6 * 3 + 10_000 * 0.3 + 10_500 * 3.75 + 200 * 15) / 1e6
    )
    names = [report[each][0]["name"] for each in ("sources", "users", "teams")]
    assert names == ["Claude Code", "dev-1", "platform"]
    ingest = report["ingest"]
    assert [ingest[each] for each in ("records", "stored", "unbilled", "ignored")] == [5, 2, 1, 2]
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("verdict", "cause", "confidence"),
    [
        ({"cache_miss_cause": "tools_changed,messages_rewritten"}, "tools_changed", "reported"),
        ({"cache_miss_cause": "a_new_name,effort_changed"}, "params_changed", "reported"),
        ({"cache_miss_cause": "system_prompt_changed"}, "system_changed", "reported"),
        ({"cache_miss_cause": "likely_server_side"}, "provider_side", "reported"),
        ({"cache_miss_cause": "ttl_expired_5m"}, "idle_ttl", "reported"),
        ({"cache_outcome": "expected"}, "compaction", "reported"),
        ({"cache_outcome": "cold"}, "resume", "likely"),
        ({"cache_outcome": "miss"}, "unexplained", "unknown"),
    ],
)
def test_the_clients_verdict_is_reported(verdict, cause, confidence):
    session = ClaudeCode("s").turns(FIRST)
    session.call(HIT, **verdict)  # beside a hit it is nothing
    session.call(MISS, **verdict)
    miss = only_miss(analyze(logs_of([session.batch()])))
    assert (miss["cause"], miss["confidence"], miss["rebilled_tokens"]) == (
        cause,
        confidence,
        10_503,
    )


def test_our_rules_decide_in_a_subagent_and_across_a_restart_and_a_side_call_follows_nothing():
    session, late = ClaudeCode("s").turns(FIRST), replace(MISS, at=400)
    own = {"query_source": "agent:builtin:Explore", "agent_id": "a1"}
    session.call(Usage("msg_01s1", 5, write=6000), **own)
    session.call(paused := Usage("msg_01s2", 390, write=7000), **own)
    session.call(Usage("msg_01title", 395, input=4000), query_source="generate_session_title")
    session.call(late, cache_outcome="cold")
    report = analyze(logs_of([session.batch()]))
    assert causes(report) == {request_id(paused): "idle_ttl", request_id(late): "idle_ttl"}
    assert sorted(each["rebilled_tokens"] for each in report["misses"]) == [6000, 10_003]


def test_subagents_that_an_older_version_does_not_name_are_not_each_others_predecessors():
    session = ClaudeCode("s")
    for number in range(2):
        cache = Cache(f"sub{number}")
        for step in range(2):
            usage = cache.call(100 * number + 10 * step, 8000 + 3000 * step)
            session.call(usage, query_source="agent:builtin:Explore")
    assert stored("previous_prompt_tokens, cause", [session.batch()]) == 2 * [
        (None, None),
        (8000, None),
    ]


def test_a_call_gets_the_results_and_the_compaction_before_it_in_its_own_thread():
    session = ClaudeCode("s").turns(FIRST)
    for tool, size in (("Read", 5000), ("Read", 300), ("Bash", 40)):
        session.result(10, tool, size)
    session.result(11, "Grep", 900, agent_id="a1")
    session.call(HIT)
    session.call(Usage("msg_01sum", 40, input=2000, read=10_500), query_source="compact")
    session.event("compaction", 45, trigger="auto", pre_tokens="10600", duration_ms="5000")
    session.call(Usage("msg_01after", 50, write=3000))
    columns = "kind, starts_turn, added_chars, large_results, compaction_seconds"
    assert stored(f"{columns}, auto_compacted_tokens, confidence", session.one_by_one()) == [
        ("call", True, '{"":6}', None, None, None, None),
        ("call", False, '{"Bash":40,"Read":5300}', '{"Read":[5000]}', None, None, None),
        ("compaction", False, None, None, None, None, None),
        ("call", False, None, None, 5, 10_600, "proven"),
    ]


def test_where_the_write_is_not_split_the_stated_cost_shows_its_tier():
    session, usd = ClaudeCode("s"), (3 * 3 + 10_000 * 6 + 100 * 15) / 1e6
    session.call(FIRST, cache_creation_1h_tokens=None, cost_usd=usd)
    session.call(replace(MISS, at=900), cache_creation_1h_tokens=None)
    report = analyze(logs_of([session.batch()]))
    assert report["totals"]["cache_write_usd"] == pytest.approx((10_000 * 6 + 11_000 * 3.75) / 1e6)
    assert only_miss(report)["cause"] == "unexplained"


def test_spans_alone_are_claude_codes_calls_and_no_sdks():
    session, hour = ClaudeCode("s"), {"cache_ttl": "1h"}
    summarizing = Usage("msg_01sum", 40, input=2000, read=10_000)
    spans = [session.span(FIRST, **hour), session.span(summarizing, query_source_safe="compact")]
    report = analyze(logs_of([*spans, session.span(Usage("msg_01after", 50, write=3000))]))
    assert [each["source"] for each in report["sources"]] == ["claude-code"]
    assert causes(report) == {"msg_01after": "compaction"}
    assert report["totals"]["cache_write_usd"] == pytest.approx((10_000 * 6 + 3000 * 3.75) / 1e6)


def gpt(at, prompt, read=0, output=100):
    return Usage("", at, input=prompt - read, read=read, output=output, model="gpt-5.5")


def test_codexs_calls_begin_with_their_input_and_a_warm_up_is_not_billed():
    session = Codex("c")
    session.call(gpt(0, 4000, output=0))
    session.turns(gpt(10, 20_000))
    session.result(15, "Wall time: 1 seconds\nOriginal token count: 3000\nOutput:\nThe start")
    session.call(gpt(15, 23_200, read=19_968), seconds=400)
    report = analyze(logs_of([session.batch()]))
    assert (counts(report), report["ingest"]["unbilled"]) == ((2, 23_232, 19_968, 0, 200), 1)
    assert stored("gap_seconds, added_chars", [session.batch()])[1] == (5, '{"exec_command":12000}')


def test_codexs_compaction_shows_in_a_call_that_answers_nothing():
    session = Codex("c").turns(gpt(0, 50_000), gpt(20, 44_000, read=30_720))
    session.result(30, "ok")
    session.call(gpt(30, 45_000, read=43_904))
    session.call(gpt(40, 12_000, read=8192))
    assert stored("cause", [session.batch()]) == [
        (None,),
        ("history_edit",),
        (None,),
        ("compaction",),
    ]


def test_a_conversation_that_codex_spawned_is_a_subagent():
    parent, child = Codex("c").turns(gpt(0, 20_000)), Codex("child").turns(gpt(9, 15_000))
    parent.event("codex.agent_communication", 5, kind="spawn", receiver_thread_id="child")
    assert stored("agent_id", [child.batch(), parent.batch()]) == [(None,), ("child",)]


def gemini_session():
    session, pro = GeminiCli("g"), Cache("g", "gemini-2.5-pro", is_automatic=True)
    session.call(Usage("", 0, input=900, model="gemini-2.5-flash"), "utility_router")
    session.call(pro.call(5, 40_000, output=300), thoughts=200)
    session.call(Usage("", 10, input=9000, model=pro.model), "subagent", prompt_id="helper#0")
    session.call(Usage("", 20, input=28_000, model=pro.model), "utility_compressor")
    session.event("gemini_cli.chat_compression", 23, tokens_before=40_000, tokens_after=9000)
    session.call(pro.call(25, 15_000, intact=0))
    return session


@pytest.mark.parametrize("is_outfile", [False, True])
def test_gemini_clis_events_have_its_threads_and_side_calls(is_outfile):
    session = gemini_session()
    printed = [json.dumps(each, indent=2) for each in session.outfile()]
    columns = 'kind, agent_id, output_tokens, previous_prompt_tokens, cause, "user"'
    assert stored(columns, printed if is_outfile else [session.batch()]) == [
        ("call", None, 100, None, None, "dev-1"),
        ("call", None, 300, None, None, "dev-1"),
        ("call", "helper", 100, None, None, "dev-1"),
        ("compaction", None, 100, None, None, "dev-1"),
        ("call", None, 100, 40_000, "compaction", "dev-1"),
    ]


def test_a_person_is_their_address_in_every_agent_and_otherwise_their_installation():
    with_login = ClaudeCode("s", "dev-1", **{"user.email": "Dev.1@example.com"}).turns(FIRST)
    unnamed = ClaudeCode("t", None, **{"user.id": "0123456789abcdef" * 4}).turns(MISS)
    batches = [
        with_login.batch(),
        Codex("c", "dev-1").turns(gpt(30, 9000)).batch(),
        unnamed.batch(),
    ]
    assert stored('"user"', batches) == [*2 * [("dev.1@example.com",)], ("0123456789ab",)]


def test_a_bad_count_costs_one_event_and_counts_of_an_unknown_writer_are_named():
    session = ClaudeCode("s").turns(FIRST)
    session.call(HIT, input_tokens="many")
    session.call(MISS, duration_ms="soon", audio_tokens=7)
    other = Codex("q")
    other.event("qwen-code.api_response", 5, input_token_count=800)
    report = analyze(logs_of([other.batch(), session.batch()]))
    assert report["totals"]["requests"] == 2
    assert [(e["line"], e["reason"][:28]) for e in report["ingest"]["rejections"]] == [
        (2, "`input_tokens` is not a coun")
    ]
    assert [each["name"] for each in report["ingest"]["unknown_counts"]] == [
        "claude_code.api_request.audio_tokens",
        "qwen-code.api_response.input_token_count",
    ]


def test_events_beside_an_applications_span_are_read():
    span = sdk.otlp_batch([sdk.span("a", 500, sdk.genai(Usage("msg_01app", 500, input=70)))])
    report = analyze(logs_of([span, ClaudeCode("s").turns(FIRST).batch()]))
    assert {each["source"] for each in report["sources"]} == {"sdk", "claude-code"}


def test_spans_that_cannot_be_billed_say_what_to_turn_on():
    span = GeminiCli("g").spans("llm_call", 0, **{"gen_ai.usage.input_tokens": 900})
    failed = run("analyze", logs_of([span]))
    assert failed.exit_code == 1 and "Gemini CLI's telemetry holds no event" in failed.stderr
    assert analyze(logs_of([span], [gemini_session().batch()]))["warnings"] == []


def test_no_prompt_command_or_output_is_stored():
    secret = "the-launch-code-is-0000"
    claude, codex, gemini = (
        ClaudeCode("s"),
        Codex("c"),
        GeminiCli("g", **{"process.command": secret}),
    )
    claude.prompt(0, secret)
    claude.result(0, "Bash", 9, tool_parameters=secret)
    claude.event("api_request_body", 0, body=secret)
    claude.call(FIRST)
    codex.prompt(0, secret)
    codex.result(0, secret)
    codex.call(gpt(0, 9000))
    gemini.call(replace(FIRST, write=0), response_text=secret)
    logs = logs_of([each.batch() for each in (claude, codex, gemini)])
    with cachelens.load(logs, db="ledger") as loaded:
        assert loaded.requests().height == 3
    with duckdb.connect("ledger", read_only=True) as db:
        rows = db.sql("FROM sightings").fetchall() + db.sql("FROM files").fetchall()
    assert len(rows) == 8 and secret not in str(rows)


def saved_bodies(folder, *calls):
    index = []
    for usage, request in calls:
        names = {"request_file": f"{usage.id}.request.json", "response_file": f"{usage.id}.json"}
        write_log(folder / names["request_file"], [request])
        write_log(folder / names["response_file"], [sdk.message(usage)])
        index.append({"session_id": "s", "query_source": "sdk", "request_id": request_id(usage)})
        index[-1] |= names
    return index


def test_saved_bodies_prove_what_the_events_only_suggest():
    session = ClaudeCode("s").turns(FIRST)
    session.call(MISS, cache_outcome="cold")
    logs, folder = logs_of([session.batch()]), Path("logs/bodies")
    assert only_miss(analyze(logs))["cause"] == "resume"
    before, after = sdk.request("Be brief.", "A"), sdk.request("Be kind.", "A", "B", "C")
    write_log(folder / "index.jsonl", saved_bodies(folder, (FIRST, before), (MISS, after)))
    report = analyze(logs)
    assert counts(report) == (2, 6, 0, 21_000, 200) and report["warnings"] == []
    assert (only_miss(report)["cause"], only_miss(report)["confidence"]) == (
        "system_changed",
        "proven",
    )


def test_an_index_opens_no_file_outside_its_folder():
    (entry,) = saved_bodies(Path("outside"), (FIRST, sdk.request("Be brief.", "A")))
    entry["response_file"] = f"../outside/{entry['response_file']}"
    failed = run("analyze", logs_of([entry]))
    assert failed.exit_code == 1 and "no billed calls" in failed.stderr
