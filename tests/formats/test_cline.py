"""The records follow the source of Cline and Roo Code. No real log was at hand."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import analyze, billed, counts, only_miss
from tools.simulated.agents import (
    cline_request,
    cline_session,
    panel_counts,
    panel_entry,
    roo_history,
    roo_request,
    write_document,
)
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import DAY, Usage

FIRST = Usage("m1", 1, input=4, write=20_000)
SECOND = Usage("m2", 20, input=6, read=20_000, write=9000)
SMALLER = Usage("m3", 40, input=8, write=12_000)


def task(entries, name="t1", **beside):
    for file, content in ({"ui_messages": entries} | beside).items():
        write_document(Path(f"logs/tasks/{name}/{file}.json"), content, indent=None)
    return "logs"


def rows(columns):
    with cachelens.load("logs") as logs:
        return logs.sql(f"SELECT {columns} FROM requests ORDER BY started_at").rows()


def request(usage, tokens_in, provider=None, **fields):
    info = {"modelInfo": {"providerId": provider, "modelId": usage.model}} if provider else {}
    return panel_entry(usage.at, "api_req_started", panel_counts(usage, tokens_in) | fields, **info)


HIT = Usage("", 0, read=5000)
IN_2025 = replace(HIT, at=-400 * DAY)


@pytest.mark.parametrize(
    ("entries", "uncached"),
    [
        ([request(HIT, 6000, "anthropic")], 6000),
        ([request(HIT, 6000, "litellm")], 1000),
        ([request(HIT, 6000, apiProtocol="anthropic")], 1000),
        ([request(IN_2025, 6000, apiProtocol="anthropic")], 6000),
        ([request(IN_2025, 6000, apiProtocol="openai")], 1000),
        # An old Roo, still in use: only its second call shows that.
        ([request(HIT, 6000), request(replace(HIT, at=9), 3)], 6003),
    ],
)
def test_whether_tokens_in_holds_the_cache(entries, uncached):
    assert billed(task(entries))[1] == uncached


def test_each_client_has_its_own_place_for_the_model():
    other = replace(SECOND, model="claude-opus-4-6")
    task([cline_request(FIRST)], "a")
    task([roo_request(other)], "b", api_conversation_history=roo_history([other]))
    old = request(SMALLER, 8) | {"conversationHistoryIndex": 0}
    uses = [{"ts": old["ts"] + step, "model_id": name} for step, name in ((-9, "m"), (9, "later"))]
    task([old], "c", task_metadata={"model_usage": uses})
    assert rows("source, model, session_id, project") == [
        ("cline", "claude-sonnet-4-6", "a", "mobile"),
        ("roo-code", "claude-opus-4-6", "b", None),
        ("cline", "m", "c", None),
    ]
    assert analyze("logs")["ingest"]["unread_logs"] == []


def test_roo_shows_a_change_of_model_and_its_subtasks():
    usages = FIRST, Usage("", 20, write=21_000, model="claude-opus-4-6")
    task([*map(roo_request, usages)], api_conversation_history=roo_history(usages))
    task([roo_request(SMALLER)], "t2", history_item={"parentTaskId": "t1", "workspace": "/srv/app"})
    assert only_miss(analyze("logs"))["cause"] == "model_switch"
    assert rows("session_id, agent_id, project")[-1] == ("t2", "t2", "app")


SUMMARY = panel_entry(25, "tool", {"tool": "summarizeTask"})
CUT = panel_entry(41, "text", conversationHistoryDeletedRange=[2, 9])
RESUME = {"ts": SUMMARY["ts"], "type": "ask", "ask": "resume_task"}


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ([SUMMARY, cline_request(SMALLER)], "compaction"),
        ([cline_request(SMALLER), CUT], "history_cut"),
        ([cline_request(SMALLER, mode="plan")], "system_changed"),
        ([RESUME, cline_request(SMALLER)], "resume"),
        ([cline_request(replace(SMALLER, at=900))], "idle_ttl"),
        ([cline_request(SMALLER)], "unexplained"),
    ],
)
def test_the_panel_names_the_cause(rest, cause):
    report = analyze(task([cline_request(FIRST), cline_request(SECOND), *rest]))
    assert only_miss(report)["cause"] == cause


def test_roos_summary_is_billed_at_its_logged_cost():
    usages = FIRST, SECOND, SMALLER
    entries = [*map(roo_request, usages)]
    plain = analyze(task(entries, api_conversation_history=roo_history(usages)))
    report = analyze(
        task([*entries, panel_entry(41, "condense_context", contextCondense={"cost": 0.25})])
    )
    assert report["totals"]["cost_usd"] == approx(plain["totals"]["cost_usd"] + 0.25)
    assert only_miss(report)["cause"] == "compaction"


def test_removed_requests_count_once_whether_or_not_the_ledger_saw_them():
    analyze(task([cline_request(FIRST), cline_request(SECOND)]), "--db", "ledger")
    removed = panel_entry(30, "deleted_api_reqs", panel_counts(SECOND, SECOND.input))
    task([cline_request(FIRST), removed, cline_request(SMALLER)])
    for ledger in ("ledger", ":memory:"):
        assert counts(analyze("logs", "--db", ledger)) == (3, 18, 20_000, 41_000, 300)


def test_a_call_through_claude_code_counts_once_beside_its_transcript():
    write_log(Path("logs/transcript.jsonl"), Transcript().turns(FIRST).records)
    assert billed(task([cline_request(FIRST, provider="claude-code")]))[0] == 1


def test_joined_tasks_are_threads_of_their_own():
    tasks = [[panel_entry(at, "task"), cline_request(replace(FIRST, at=at + 1))] for at in (0, 900)]
    report = analyze("-", stdin="".join(map(json.dumps, tasks)))
    assert (report["totals"]["sessions"], report["misses"]) == (2, [])


def test_unfinished_old_and_damaged_requests():
    entries = [
        panel_entry(0, "api_req_started", {"request": "Loading..."}),
        panel_entry(1, "api_req_started", {"request": "Go on."}),
        panel_entry(2, "api_req_finished", {"tokensIn": 700, "tokensOut": 30}),
        panel_entry(3, "api_req_started", '{"tokensIn": 9'),
    ]
    report = analyze(task(entries))
    assert counts(report) == (1, 700, 0, 0, 30)
    assert [each["reason"] for each in report["ingest"]["rejections"]] == [
        "the `text` of a request is not JSON"
    ]


def test_a_session_of_the_newer_form():
    document = cline_session("s1", [FIRST, SECOND, SMALLER])
    lifetime = {"role": "assistant", "metrics": {"inputTokens": 900_000}}  # of a resumed task
    document["messages"].insert(0, lifetime)
    manifest = {"session_id": "s1", "pid": 1, "workspace_root": "/srv/app", "cwd": "/srv/app"}
    folder = Path("logs/s1")
    write_document(folder / "s1.messages.json", document)
    write_document(folder / "s1.json", manifest | {"metadata": {"usage": {"inputTokens": 5}}})
    write_document(folder / "s1.compaction.json", {"source_message_count": 5})
    helper = cline_session("s1-a", [Usage("m9", 50, input=500)], agent="subagent")
    write_document(folder / "a.messages.json", helper)
    report = analyze("logs")
    assert counts(report) == (4, 518, 20_000, 41_000, 400)
    assert (only_miss(report)["cause"], report["warnings"]) == ("compaction", [])
    assert set(rows("session_id, project")) == {("s1", "app")}
