"""Causes that lie in a change to the prompt."""

from cachelens.conversation.diagnosis.pair import Earlier
from tests.diagnosis.cases import OWN_ROOT
from tests.diagnosis.pairs import changed, diff, logged, pair, rewrote, side

REWRITTEN = "an earlier message is rewritten"


def new_turn(read, has_reasoned=True, starts_turn=True):
    """On an automatic cache. The last turn began at 3,000 tokens and ended at 5,000."""
    earlier = Earlier(1000, None, 3000, has_reasoned)
    automatic = {"is_explicit": False, "ttl_seconds": None}
    current = side(5100 - read, read)
    return pair(side(5000), current, earlier=earlier, starts_turn=starts_turn, **automatic)


CASES = {
    "compaction": [
        (pair(findings=[logged("compaction", "proven")]), "proven", "the log says so", None),
        (
            pair(None, side(read=1000, write=2000), is_summarizing=True),
            "likely",
            "the call that writes a summary read 1,000 of 3,000 tokens",
            None,
        ),
    ],
    "tools_changed": [
        (changed(tools="find send:new"), "proven", "tool `send` edited", OWN_ROOT),
        (
            changed(tools="find new send"),
            "proven",
            "tool `new` added at position 2",
            "tool `new` is added mid-conversation",
        ),
        (
            changed(tools="send"),
            "proven",
            "tool `find` removed from position 1",
            "tool `find` is removed mid-conversation",
        ),
        (
            changed(tools="send find"),
            "proven",
            "tools reordered: `send` moved from position 2 to 1",
            "the order of the tools changes",
        ),
        (pair(findings=[logged("tools_changed")]), "likely", "the log says so", None),
    ],
    "system_changed": [
        (
            changed(system="text:a text:b text:c"),
            "proven",
            "the system prompt grows at character 201",
            OWN_ROOT,
        ),
        (
            changed(system="text:a"),
            "proven",
            "the system prompt is cut off at character 101",
            OWN_ROOT,
        ),
        (
            changed({"system": "timestamp:1"}, system="timestamp:2"),
            "proven",
            "the system prompt changes at character 1, in what looks like a timestamp",
            OWN_ROOT,
        ),
        (
            changed({"system": "id:1"}, system="id:2"),
            "proven",
            "the system prompt changes at character 1, in what looks like an id",
            OWN_ROOT,
        ),
        (
            changed(system="text:a text:c hidden"),
            "proven",
            "the system prompt changes at or after character 101",
            OWN_ROOT,
        ),
        (
            changed(system="text:a id:c:1000"),
            "proven",
            "the system prompt changes between characters 101 and 1,100",
            OWN_ROOT,
        ),
    ],
    "params_changed": [
        (
            changed(parameters={"effort": "low"}),
            "proven",
            "effort changed from not set to low",
            "effort changes mid-conversation",
        ),
        (
            pair(None, rewrote(speed="fast")),
            "likely",
            "speed changed from standard to fast",
            "speed changes mid-conversation",
        ),
        (
            pair(side(write=5000, settings={"effort": "low"}), rewrote(settings={"effort": "max"})),
            "likely",
            "effort changed from low to max",
            "effort changes mid-conversation",
        ),
    ],
    "history_cut": [
        (
            changed(messages="4 5 6 7"),
            "proven",
            "3 messages dropped from the front, 6 to 3",
            "the history is cut in steps",
        ),
        (
            changed(messages="1 2 5 6 7"),
            "proven",
            "2 messages dropped from the front, 6 to 4",
            "the history is cut in steps",
        ),
        (
            changed(messages="summary 5 6 7"),
            "proven",
            "4 messages dropped from the front, 6 to 3",
            "the history is cut in steps",
        ),
    ],
    "sliding_window": [
        (
            changed(messages="2 3 4 5 6 7"),
            "proven",
            "1 message dropped from the front; the window stays at 6",
            "the window slides on every turn",
        ),
    ],
    "history_edit": [
        (
            pair(None, side(read=1000, write=2976)),
            "likely",
            "the prompt shrank by 1,024 tokens, with no compaction in the log",
            "the prompt shrinks with no compaction in the log",
        ),
        (
            new_turn(read=2944),
            "likely",
            "a new turn reads only up to where the last began, as when its reasoning is dropped",
            OWN_ROOT,
        ),
        (
            changed(messages="1 2 3 5 6 7"),
            "proven",
            "1 message pruned from position 4 of 6",
            "messages are pruned from the middle",
        ),
        (
            changed({"messages": "user 2"}, messages="user:x:49 2"),
            "proven",
            "message 1 of 2 (user) pruned, from 100 to 49 characters",
            REWRITTEN,
        ),
        (
            changed({"messages": "user 2"}, messages="user:x:50 2"),
            "proven",
            "message 1 of 2 (user) edited, from 100 to 50 characters",
            REWRITTEN,
        ),
        (
            changed({"messages": "1 :a:0"}, messages="1 :b:0"),
            "proven",
            "message 2 of 2 changed",
            REWRITTEN,
        ),
    ],
    "resume": [
        (
            pair(None, rewrote(client_version="2.1")),
            "likely",
            "resumed with client 2.1, after 2.0",
            None,
        ),
        (pair(findings=[logged("resume")]), "likely", "the log says so", None),
    ],
    "branch": [
        (
            pair(None, rewrote(session_id="fork")),
            "likely",
            "the first call of a session forked from another",
            None,
        ),
        (pair(findings=[logged("branch")]), "likely", "the log says so", None),
    ],
}

NEAR_MISSES = {
    "compaction": [
        pair(None, side(write=2000), findings=[logged("history_edit")]),
        pair(is_summarizing=True, gap_seconds=301),
        pair(is_summarizing=True, diff=diff()),
    ],
    "tools_changed": [changed(tools=None), pair(findings=[logged("tools_changed")], diff=diff())],
    "system_changed": [changed(system=None)],
    "params_changed": [
        pair(None, rewrote(speed="standard", settings={"effort": "first seen"})),
        pair(None, rewrote(speed="fast"), diff=diff()),
    ],
    "history_cut": [changed(messages="1 2 3"), changed(messages="1 2 3 6 7")],
    "sliding_window": [changed(messages="2 3 4 5 6 7 8")],
    "history_edit": [
        changed(messages="1 2 3 4 5 6 7"),
        changed(messages="1 2 3"),
        pair(None, side(read=1000, write=2977)),
        pair(None, side(write=2000)),
        pair(None, side(read=1000, write=2000, vantage="gateway")),
        new_turn(read=1024),
        new_turn(read=2944, has_reasoned=False),
        new_turn(read=2944, starts_turn=False),
    ],
    "resume": [
        pair(None, rewrote(client_version=None)),
        pair(None, rewrote(client_version="2.1"), diff=diff()),
    ],
    "branch": [
        pair(None, rewrote(session_id="other", vantage="gateway")),
        pair(findings=[logged("branch")], diff=diff()),
    ],
}
