import json
from pathlib import Path

import pytest

import cachelens
from tests.conftest import analyze, billed, causes, counts, logs_of, only_miss, run_json
from tools.simulated.agents import GeminiChat, write_document
from tools.simulated.clients import write_log
from tools.simulated.provider import Usage

CHATS = Path("logs/shop/chats")


def usage(name, at, prompt, read=0, model="gemini-3.5-flash"):
    return Usage(f"{name}-0000-0000-0000-000000000000", at, prompt - read, read, model=model)


WARM = usage("a", 0, 30_000), usage("b", 10, 31_000, read=29_500)


def verdicts(chat):
    report = analyze(logs_of(chat.records))
    return {name[0]: cause for name, cause in causes(report).items()}


def rows(columns, *paths):
    with cachelens.load(*paths) as logs:
        return logs.sql(f"SELECT {columns} FROM requests ORDER BY started_at").rows()


def test_input_holds_the_cache_and_thoughts_are_output():
    chat = GeminiChat()
    chat.reply(Usage("a", 0, input=2000, read=8000, output=700), thoughts=650)
    assert chat.messages[0]["tokens"]["input"] == 10_000
    chat.add("gemini", 9, content="", tokens=None)
    assert billed(logs_of(chat.records)) == (1, 2000, 8000, 0, 700)


def test_a_reply_counts_once_wherever_it_is_repeated():
    chat = GeminiChat().turns(*WARM)
    chat.result(15, "read_file", "." * 500)
    chat.records.append({"$set": {"messages": chat.messages}})
    write_log(CHATS / "session.jsonl", chat.records)
    write_document(CHATS / "session.json", chat.document())
    report = analyze("logs")
    assert counts(report) == (2, 31_500, 29_500, 0, 200)
    assert (report["ingest"]["duplicates"], report["warnings"]) == (5, [])


def test_a_document_names_a_bad_message_by_its_line_and_keeps_the_rest():
    chat = GeminiChat().turns(*WARM)
    chat.messages[1]["tokens"]["input"] = -5
    lines = write_document(CHATS / "session.json", chat.document()).read_text().splitlines()
    report = analyze("logs")
    (rejection,) = report["ingest"]["rejections"]
    assert WARM[0].id in lines[rejection["line"]] and "tokens.input" in rejection["reason"]
    assert counts(report) == (1, 1500, 29_500, 0, 100)


def test_a_document_that_is_cut_off_gives_its_whole_messages():
    text = json.dumps(GeminiChat().turns(*WARM).document(), indent=2)
    Path("cut.json").write_text(text[: text.rindex('"tokens"')])
    report = analyze("cut.json")
    assert (counts(report)[:2], report["ingest"]["rejected"]) == ((1, 30_000), 1)


def test_a_rewind_keeps_what_was_billed_and_goes_on_from_the_earlier_reply():
    chat = GeminiChat().turns(*WARM, usage("c", 20, 50_000, read=30_500))
    chat.records.append({"$rewindTo": chat.messages[4]["id"]})
    chat.records.append({"$set": {"messages": chat.messages[:4]}})
    report = analyze(logs_of(chat.turns(usage("d", 40, 40_000)).records))
    miss = only_miss(report)
    assert (miss["cause"], miss["previous_request_id"]) == ("branch", WARM[1].id)
    assert (counts(report)[0], miss["rebilled_tokens"]) == (4, 31_000)


RESTART = {"$set": {"sessionId": "gemini-1"}}
SUMMARY = {"id": "new", "type": "user", "content": "<state_snapshot>"}
MASKED = {"id": "m", "content": "<tool_output_masked>"}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (lambda chat: [RESTART, {"$set": {"messages": chat.messages}}], "resume"),
        (lambda chat: [RESTART, {"$set": {"messages": [SUMMARY]}}], "compaction"),
        (lambda chat: [RESTART, SUMMARY, {"$patch": {"removeIds": [WARM[1].id]}}], "compaction"),
        (lambda chat: [{"$patch": {"updates": [MASKED]}}], "compaction"),
        (lambda chat: [{"$set": {"messages": [SUMMARY]}}], "history_edit"),
        (lambda chat: [{"$set": {"messages": chat.messages}}], "best_effort"),
    ],
)
def test_what_the_client_did_to_its_history_names_the_cause(lines, cause):
    chat = GeminiChat().turns(*WARM)
    chat.records += lines(chat)
    assert verdicts(chat.turns(usage("c", 30, 32_000))) == {"c": cause}


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (usage("c", 20, 32_000), "best_effort"),
        (usage("c", 7200, 32_000, read=28_000), "best_effort"),  # so the cache had not expired
        (usage("c", 900, 32_000, read=12_000), "best_effort"),
        (usage("c", 900, 32_000), "idle_ttl"),
        (usage("c", 20, 32_000, model="gemini-2.5-pro"), "model_switch"),
    ],
)
def test_only_a_miss_with_a_cause_of_its_own_is_waste(last, cause):
    report = analyze(logs_of(GeminiChat().turns(*WARM, last).records))
    assert only_miss(report)["cause"] == cause
    assert (report["totals"]["waste_usd"] > 0) == (cause != "best_effort")


def test_a_pause_explains_nothing_in_a_chat_that_never_had_a_hit():
    chat = GeminiChat().turns(usage("a", 0, 11_000), usage("b", 7200, 11_500))
    assert verdicts(chat) == {"b": "best_effort"}


def test_the_folders_give_the_project_and_a_subagents_session():
    parent = GeminiChat("root").turns(WARM[0])
    parent.result(5, "invoke_agent", "Found it.", agentId="child")
    write_log(CHATS / "session.jsonl", parent.turns(WARM[1]).records)
    assert "1 subagent whose logs are absent" in analyze("logs")["warnings"][0]
    child = GeminiChat("child", 3, kind="subagent").turns(usage("s", 3, 9000))
    write_log(CHATS / "root/child.jsonl", child.records)
    Path("logs/shop/.project_root").write_text("/srv/Web Shop\n")
    assert rows("session_id, agent_id, project", "logs") == [
        ("root", None, "Web Shop"),
        ("root", "child", "Web Shop"),
        ("root", None, "Web Shop"),
    ]
    report = analyze("logs")
    assert (report["misses"], report["warnings"]) == ([], [])


def test_a_growing_file_gives_what_one_read_gives():
    chat = GeminiChat().turns(*WARM)
    chat.result(12, "run_shell_command", "." * 9000)
    chat.records += [RESTART, {"$set": {"messages": list(chat.messages)}}]
    chat.turns(usage("c", 30, 34_000))
    for end in (5, 9, 11, 13, None):
        write_log(CHATS / "session.jsonl", chat.records[:end])
        grown = analyze("logs", "--db", "ledger")
    whole = analyze("logs")
    for name in ("totals", "misses", "ingest", "context"):
        assert grown[name] == whole[name]
    assert [part["tool"] for part in whole["context"] if part["tool"]] == ["run_shell_command"]


def test_a_session_is_named_by_its_summary():
    chat = GeminiChat().turns(*WARM)
    chat.records.append({"$set": {"summary": "Fix the basket"}})
    (session,) = run_json("weekly", logs_of(chat.records))["sessions"]
    assert session["title"] == "Fix the basket"
