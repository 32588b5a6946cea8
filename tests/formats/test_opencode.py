from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest

import cachelens
from tests.conftest import analyze, billed, counts, logs_of, only_miss, run_json
from tools.simulated.agents import (
    OpenCodeSession,
    millis,
    opencode_tokens,
    opencode_tool,
    write_document,
    write_opencode_database,
)
from tools.simulated.provider import Usage

FIRST, SECOND = Usage("", 1, write=20_000), Usage("", 20, read=20_000, write=9000)


def exported(*sessions):
    for session in sessions:
        write_document(Path(f"logs/{session.info['id']}.json"), session.export())
    return "logs"


def long_session():
    """A result, a change of agent, a compaction, a failed call and a pause."""
    session = OpenCodeSession().turns(FIRST)
    session.reply(SECOND, opencode_tool("bash", "." * 8000))
    session.turns(Usage("", 40, write=31_000), mode="plan")
    session.add("user", 60, [{"type": "compaction"}])
    session.reply(Usage("", 61, write=30_000), mode="compaction", summary=True)
    session.reply(Usage("", 70, output=0))
    return session.turns(Usage("", 80, write=9000), Usage("", 900, write=9500), mode="plan")


def test_the_three_forms_give_the_same_report_and_together_add_nothing():
    session = long_session()
    exported(session)
    write_opencode_database(Path("live/opencode.db"), [session])
    session.write_storage(Path("storage"))
    for paths in (["logs"], ["live"], ["storage"], ["logs", "live", "storage"]):
        report = analyze(*paths)
        assert counts(report) == (6, 0, 20_000, 108_500, 600)
        misses = sorted(report["misses"], key=lambda miss: miss["started_at"])
        assert [(each["cause"], each["rebilled_tokens"]) for each in misses] == [
            ("system_changed", 29_000),
            ("system_changed", 30_000),
            ("compaction", 9000),
            ("idle_ttl", 9000),
        ]
        assert [part["tool"] for part in report["context"] if part["tool"]] == ["bash"]
        assert (report["warnings"], report["ingest"]["skipped_files"]) == ([], 0)


def test_stored_messages_alone_are_linked_by_their_time():
    OpenCodeSession().turns(FIRST, Usage("", 900, write=21_000)).write_storage(Path("storage"))
    for number, path in enumerate(Path("storage/message").rglob("*.json")):
        Path(f"loose/{number}").mkdir(parents=True)
        path.rename(f"loose/{number}/message.json")
    assert only_miss(analyze("loose"))["cause"] == "idle_ttl"


@pytest.mark.parametrize(
    ("version", "provider", "tokens", "expected"),
    [
        ("1.4.3", "openai", {"output": 100, "reasoning": 40, "total": 9140}, (1000, 140)),
        ("1.3.7", "openai", {"output": 100, "reasoning": 40, "total": 9100}, (1000, 100)),
        ("1.3.7", "openai", {"output": 100, "reasoning": 40, "total": 9140}, (1000, 140)),
        ("1.1.20", "openai", {"output": 100, "reasoning": 40}, (1000, 100)),
        ("1.1.20", "google", {"output": 100, "reasoning": 40}, (1000, 140)),
        ("1.19.6", "openai", {"output": 100, "reasoning": 40}, (1000, 140)),
        ("1.0.20", "openai", {"input": 9000, "output": 100}, (1000, 100)),
        ("1.0.20", "anthropic", {"input": 9000, "output": 100}, (9000, 100)),
        ("1.3.5", "anthropic", {"input": 8001, "output": 100, "total": 16_101}, (1, 100)),
    ],
)
def test_counts_are_read_as_their_version_meant_them(version, provider, tokens, expected):
    session = OpenCodeSession(version=version)
    tokens = {"input": 1000, "cache": {"read": 8000, "write": 0}} | tokens
    session.reply(FIRST, tokens=tokens, providerID=provider)
    _, uncached, read, _, output = billed(exported(session))
    assert (uncached, output, read) == (*expected, 8000)


def test_each_step_of_an_old_message_is_a_call_from_the_end_of_its_tools():
    session, late = OpenCodeSession(), replace(SECOND, read=0, write=29_000)
    slow = opencode_tool("bash", "ok", time={"end": millis(700)})
    session.reply(late, slow, {"type": "step-finish", "tokens": opencode_tokens(FIRST)})
    report = analyze(exported(session))
    assert counts(report) == (2, 0, 0, 49_000, 200) and report["ingest"]["ignored"] == 1
    assert only_miss(report)["evidence"] == "idle 11 min 20 s, TTL 5 min"


def test_a_fork_counts_its_copies_once_and_continues_the_original():
    original, fork = OpenCodeSession("ses_z").turns(FIRST), OpenCodeSession("ses_fork", at=30)
    fork.turns(FIRST, Usage("", 40, write=21_000))
    report = analyze(exported(original, fork))
    miss = only_miss(report)
    assert (counts(report)[0], miss["cause"]) == (2, "branch")
    assert miss["previous_request_id"] == "msg_z_000001"


def test_a_subagent_is_a_thread_of_its_parents_session():
    parent = OpenCodeSession("ses_parent")
    parent.reply(FIRST, opencode_tool("task", "Found it.", metadata={"sessionId": "ses_child"}))
    (warning,) = analyze(exported(parent.turns(SECOND)))["warnings"]
    assert "Export each subagent's session" in warning
    child = OpenCodeSession("ses_child", 5, parentID="ses_parent").turns(Usage("", 6, write=7000))
    report = analyze(exported(child))
    assert (report["totals"]["sessions"], report["misses"], report["warnings"]) == (1, [], [])


def test_pruned_results_explain_only_the_first_call_after_the_pruning():
    session = OpenCodeSession()
    session.reply(FIRST, opencode_tool("read", "...", time={"compacted": millis(50)}))
    session.turns(*(Usage("", at, write=21_000 + at) for at in (30, 60, 90)))
    misses = sorted(analyze(exported(session))["misses"], key=lambda miss: miss["started_at"])
    assert [each["cause"] for each in misses] == ["unexplained", "compaction", "unexplained"]


def test_a_bad_message_of_an_export_is_rejected_alone():
    session = OpenCodeSession().turns(FIRST, SECOND)
    session.messages[1] = deepcopy(session.messages[1])
    session.messages[1]["info"]["tokens"]["input"] = "many"
    report = analyze(exported(session))
    assert (counts(report)[:3], report["ingest"]["rejected"]) == ((1, 0, 20_000), 1)


def through_copilot(*usages):
    session = OpenCodeSession().turns(*usages, providerID="github-copilot")
    return analyze(exported(session))


def test_copilots_zero_writes_are_no_sign_that_caching_is_off():
    direct = OpenCodeSession("ses_direct").turns(FIRST, Usage("", 900, write=21_000))
    exported(direct)
    report = through_copilot(Usage("", 2, input=15_000), Usage("", 9, input=400, read=15_000))
    assert only_miss(report)["evidence"] == "idle 14 min 59 s, TTL 5 min"
    (warning,) = report["warnings"]
    # 15,400 tokens at $3 a million, 15,000 at $0.30, and 200 at $15.
    assert "$0.0537" in warning and "writes as zero" in warning and "not what you paid" in warning
    assert report["subscriptions"] == ["opencode"]


@pytest.mark.parametrize(("read", "misses"), [(18_000, 0), (17_900, 1)])
def test_a_write_that_copilot_counts_twice_is_no_miss(read, misses):
    report = through_copilot(Usage("", 2, 6001, read=15_000), Usage("", 9, 4000, read=read))
    assert len(report["misses"]) == misses


def test_titles_and_dialogue_come_from_the_database_and_never_enter_the_ledger():
    write_opencode_database(Path("live/opencode.db"), [long_session()])
    (session,) = run_json("weekly", "live", "--db", "ledger")["sessions"]
    assert (session["title"], session["project"]) == ("Speed up the index", "search")
    assert b"Speed up" not in Path("ledger").read_bytes()
    with cachelens.load("live") as logs:
        (file,) = logs.sql("SELECT DISTINCT file FROM requests").row(0)
    assert file.endswith("opencode.db/ses_1")


def test_more_reasoning_than_output_is_stored_as_a_negative_output():
    session = OpenCodeSession(path="src/app")
    tokens = {"total": 1090, "input": 1000, "output": -30, "reasoning": 120}
    session.reply(Usage("", 0), tokens=tokens)
    assert billed(logs_of([session.export()])) == (1, 1000, 0, 0, 90)
