"""The records follow those of OpenCode 2.2.5, run against a simulated provider."""

from pathlib import Path

from tests.conftest import analyze, billed, causes, counts, logs_of
from tools.simulated.agents import OpenCodeSession, write_opencode_database
from tools.simulated.databases import opencode_2_export, opencode_2_reply, write_opencode_2_database
from tools.simulated.provider import Usage

FIRST, SECOND = Usage("a", 1, write=20_000), Usage("b", 9, read=20_000, write=500)
DATABASE = Path("live/opencode.db")


def test_the_database_and_an_export_hold_the_same_calls():
    thinking = opencode_2_reply(SECOND)
    thinking["tokens"]["reasoning"] = 40
    unfinished = opencode_2_reply(Usage("c", 20), tokens=None)
    others = [{"id": "msg_u", "type": "user", "text": "Go."}, {"id": "msg_i", "type": "idle"}]
    export = opencode_2_export("ses_a", [*others, opencode_2_reply(FIRST), thinking, unfinished])
    write_opencode_2_database(DATABASE, [export])
    logs = logs_of([export])
    for paths in ([logs], ["live"], [logs, "live"]):
        report = analyze(*paths)
        assert (counts(report), report["warnings"]) == ((2, 0, 20_000, 20_500, 240), [])
        assert [each["name"] for each in report["projects"]] == ["search"]


def test_a_reply_with_an_unknown_input_and_no_cache_is_still_a_call():
    reply = opencode_2_reply(Usage("a", 1, output=70))
    reply["tokens"]["input"] = None
    report = analyze(logs_of([opencode_2_export("ses_a", [reply])]))
    assert counts(report) == (1, 0, 0, 0, 70)
    assert any(each.startswith("Too low") for each in report["warnings"])


def test_a_fork_and_a_session_taken_over_from_version_1_count_once():
    write_opencode_database(DATABASE, [OpenCodeSession("ses_a").turns(FIRST)])
    replies = [opencode_2_reply(FIRST), opencode_2_reply(SECOND)]
    copies = [each | {"id": each["id"] + "_copy"} for each in replies]
    own = opencode_2_reply(Usage("c", 60, read=20_500, input=7))
    exports = opencode_2_export("ses_a", replies), opencode_2_export("ses_f", [*copies, own], at=50)
    assert billed(write_opencode_2_database(DATABASE, exports)) == (3, 7, 40_500, 20_500, 300)


def test_a_compaction_is_billed_also_where_it_failed_and_names_no_model():
    def summary(name, at, **fields):
        return opencode_2_reply(Usage(name, at, read=20_000), "compaction", **fields)

    messages = [
        opencode_2_reply(FIRST),
        summary("failed", 5, status="failed", model=None),
        summary("done", 8, status="completed"),
        opencode_2_reply(Usage("after", 12, write=6000)),
    ]
    report = analyze(logs_of([opencode_2_export("ses_a", messages)]))
    assert (counts(report)[:3], report["totals"]["unpriced_requests"]) == ((4, 0, 40_000), 0)
    assert causes(report) == {"msg_after": "compaction"}
