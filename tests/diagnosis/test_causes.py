"""Each cause's rule and wording. A new cause needs a case for each code, and a near miss."""

import pytest

from cachelens.diagnosis.causes import CAUSES, worded
from cachelens.diagnosis.causes.timing import raced
from cachelens.diagnosis.evidence import Evidence
from cachelens.diagnosis.ranking import diagnose
from tests.diagnosis.pairs import changed, diff, logged, pair, rewrote, side

AUTOMATIC = {"is_explicit": False, "ttl_seconds": None}
INFERRED = {"is_minimum_documented": False}
OWN_ROOT = object()
NOT_ASKED, REWRITTEN = "requests do not ask for caching", "an earlier message is rewritten"
NO_REQUEST = "the request is not logged; set LiteLLM's `store_prompts_in_spend_logs`"
REDACTED = "the messages are not logged; check LiteLLM's `turn_off_message_logging`"
MANY_MESSAGES = " ".join(map(str, range(1, 28)))

# By cause: the pair, then the confidence, sentence and root that it gets.
CASES = {
    "compaction": [
        (pair(findings=[logged("compaction", "proven")]), "proven", "the log says so", None),
    ],
    "model_switch": [
        (
            pair(None, rewrote(model_name="opus")),
            "proven",
            "model changed from sonnet to opus",
            OWN_ROOT,
        ),
    ],
    "route_change": [
        (
            pair(side(write=5000, route="vertex")),
            "proven",
            "provider changed from vertex to anthropic",
            "calls alternate between anthropic and vertex",
        ),
        (
            pair(None, rewrote(deployment="0123456789" * 3)),
            "likely",
            "deployment changed from east to 01234567890123456789",
            "calls to sonnet alternate between deployments",
        ),
    ],
    "below_minimum": [
        (
            pair(side(900), side(1023)),
            "proven",
            "a prompt of 1,023 tokens, below the minimum of 1,024",
            None,
        ),
        (
            pair(side(900), side(950), **INFERRED),
            "likely",
            "a prompt of 950 tokens, below the smallest cached prompt, 1,024",
            None,
        ),
    ],
    "threshold_crossing": [
        (
            pair(side(1023)),
            "proven",
            "the prompt grew from 1,023 to 6,000 tokens, past the minimum of 1,024",
            None,
        ),
        (
            pair(side(1279, caching=True)),
            "likely",
            "the prompt grew from 1,279 to 6,000 tokens, past the minimum of 1,024",
            None,
        ),
        (
            pair(side(900), side(1024), **AUTOMATIC, **INFERRED),
            "likely",
            "the prompt grew from 900 to 1,024 tokens, past the smallest cached prompt, 1,024",
            None,
        ),
    ],
    "cache_not_requested": [
        (
            pair(side(5000, is_caching_off=True), side(6000, caching=False, is_caching_off=True)),
            "proven",
            "caching was off on this call",
            NOT_ASKED,
        ),
        (
            pair(side(5000, is_caching_off=True)),
            "likely",
            "the previous call neither read nor wrote the cache at 5,000 tokens",
            NOT_ASKED,
        ),
        (
            pair(side(2501, write=2499)),
            "proven",
            "2,501 tokens of the previous call lay past its last breakpoint",
            "the last breakpoint is not on the last message",
        ),
        (
            changed({"marks": [5]}, marks=[4]),
            "proven",
            "the last breakpoint lies before the point that the previous call cached",
            "the last breakpoint moves back",
        ),
    ],
    "idle_ttl": [
        (
            pair(gap_seconds=760, is_past_ttl=True),
            "proven",
            "idle 12 min 40 s, TTL 5 min",
            "pauses outlast the cache's 5 min",
        ),
        (
            pair(gap_seconds=301, **AUTOMATIC),
            "likely",
            "idle 5 min 1 s; this cache's lifetime is not logged",
            "pauses outlast an automatic cache",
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
    "lookback_overflow": [
        (
            pair(added_positions=21),
            "likely",
            "21 new blocks; the provider looks back 20",
            "one step adds over 20 blocks",
        ),
        (
            changed({"marks": [5]}, messages=MANY_MESSAGES, marks=[26]),
            "likely",
            "21 new blocks; the provider looks back 20",
            "one step adds over 20 blocks",
        ),
    ],
    "concurrent_write": [
        (
            raced(0.256, is_exact=True),
            "proven",
            "a call with the same prefix had started 0.26 s earlier and not yet answered",
            "parallel calls start on a cold prefix",
        ),
        (
            raced(1, is_exact=False),
            "likely",
            "a call with the same prefix had started 1.00 s earlier and not yet answered; "
            "the size of the prefix is estimated",
            "parallel calls start on a cold prefix",
        ),
    ],
    "provider_side": [
        (
            changed(),
            "proven",
            "the same prefix, on the same route, 30 s later",
            "the provider dropped an unchanged prefix of sonnet",
        ),
        (
            pair(side(5000), side(6000), diff=diff(), **AUTOMATIC),
            "proven",
            "the same prefix, on the same route, 30 s later",
            "the provider dropped an unchanged prefix of sonnet",
        ),
    ],
    "unexplained": [
        (pair(), "unknown", "read 0 of 5,000 tokens after 30 s", None),
        (
            pair(None, side(read=1000, write=2000), gap_seconds=None),
            "unknown",
            "read 1,000 of 3,000 tokens; the prompt shrank by 2,000",
            None,
        ),
        (
            pair(side(5000), side(6000, caching=True)),
            "unknown",
            "caching was asked for, but nothing was read or written",
            None,
        ),
        (
            pair(None, rewrote(vantage="gateway")),
            "unknown",
            f"read 0 of 5,000 tokens after 30 s; {NO_REQUEST}",
            NO_REQUEST,
        ),
        (
            changed(blindness="redacted"),
            "unknown",
            f"read 0 of 5,000 tokens after 30 s; {REDACTED}",
            REDACTED,
        ),
    ],
}

# By cause: misses that come close to its rule, and do not fit it.
NEAR_MISSES = {
    "compaction": [pair(None, side(write=2000), findings=[logged("history_edit")])],
    "model_switch": [pair(None, rewrote(model_name=None))],
    "route_change": [
        pair(None, rewrote(route=None, deployment=None)),
        pair(None, rewrote(model_name="opus", deployment="west")),
    ],
    "below_minimum": [
        pair(side(900), side(1024)),
        pair(side(write=900), side(950)),
        pair(side(900), side(950), minimum_tokens=None),
    ],
    "threshold_crossing": [
        pair(side(1024)),
        pair(side(1280, caching=True)),
        pair(side(1100, caching=True), **AUTOMATIC),
        pair(side(write=900)),
        pair(side(900), side(6000)),
        pair(side(900), minimum_tokens=None),
    ],
    "cache_not_requested": [
        pair(side(2500, write=2500)),
        pair(side(2501, write=2499), **AUTOMATIC),
        changed({"marks": [5]}, marks=[5]),
        changed({"marks": [5]}, marks=[4], tools="send"),
    ],
    "idle_ttl": [
        pair(gap_seconds=300),
        pair(gap_seconds=4000, ttl_seconds=43_200),
        pair(gap_seconds=300, **AUTOMATIC),
        pair(gap_seconds=None, **AUTOMATIC),
    ],
    "tools_changed": [changed(tools=None), pair(findings=[logged("tools_changed")], diff=diff())],
    "system_changed": [changed(system=None)],
    "params_changed": [
        pair(None, rewrote(speed="standard", settings={"effort": "first seen"})),
        pair(None, rewrote(speed="fast"), diff=diff()),
    ],
    "history_cut": [changed(messages="1 2 3"), changed(messages="1 2 3 6 7")],
    "sliding_window": [changed(messages="2 3 4 5 6 7 8")],
    "history_edit": [changed(messages="1 2 3 4 5 6 7"), changed(messages="1 2 3")],
    "resume": [
        pair(None, rewrote(client_version=None)),
        pair(None, rewrote(client_version="2.1"), diff=diff()),
    ],
    "branch": [
        pair(None, rewrote(session_id="other", vantage="gateway")),
        pair(findings=[logged("branch")], diff=diff()),
    ],
    "lookback_overflow": [
        pair(added_positions=20),
        pair(added_positions=21, **AUTOMATIC),
        changed({"marks": [5]}, messages=MANY_MESSAGES, marks=[25, 26]),
    ],
    "concurrent_write": [pair(gap_seconds=0, diff=diff())],
    "provider_side": [
        changed(blindness="truncated"),
        pair(diff=diff(), gap_seconds=None),
        pair(side(5000), diff=diff()),
    ],
    "unexplained": [pair(added_positions=21)],
}


def best(case):
    return case if isinstance(case, Evidence) else diagnose(case, 1024)[0]


@pytest.mark.parametrize("cause", CAUSES)
def test_cases(cause):
    assert CASES[cause]
    for case, confidence, sentence, root in CASES[cause]:
        found = worded(best(case))
        assert (found.cause, found.confidence, found.evidence) == (cause, confidence, sentence)
        assert found.root == (sentence if root is OWN_ROOT else root)


@pytest.mark.parametrize("cause", CAUSES)
def test_near_misses(cause):
    assert NEAR_MISSES[cause]
    for case in NEAR_MISSES[cause]:
        fitting = [found.cause for found in diagnose(case, 1024)]
        assert fitting and cause not in fitting, case


@pytest.mark.parametrize("cause", CAUSES)
def test_every_wording_has_a_case(cause):
    found = (best(case) for case, *_ in CASES[cause])
    codes = {each.code for each in found if isinstance(each, Evidence)}
    assert codes == CAUSES[cause].wording.keys()
