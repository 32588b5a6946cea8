from itertools import count
from pathlib import Path

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import cachelens
from cachelens.core.fingerprints import Part, decode_piece, pack, unpack
from tests.conftest import analyze, causes, logs_of, only_miss, run, run_json
from tests.scenarios import SharedRun
from tools.simulated.gateway import conversation, payload, spend_row
from tools.simulated.provider import Usage

RUN = SharedRun()
SYSTEM = "You are the help desk.\nNow: 2026-11-02 09:00:00\nBe brief."
TEXTS = [f"Message number {n}, which is long enough to tell from others." for n in range(12)]
CHATS = count()
FIRST = Usage("a", 0, write=5000)
MISS = Usage("b", 20, write=5200)


def tools(*names, text="Does a thing."):
    return {
        "tools": [{"type": "function", "function": {"name": n, "description": text}} for n in names]
    }


def own_texts():
    """TEXTS in words that no other scenario has, because equal messages would link their calls."""
    chat = next(CHATS)
    return [f"{text} Chat {chat}." for text in TEXTS]


def two_calls(system=SYSTEM, texts=TEXTS[:9], parameters=None, usage=MISS, **fields):
    own = dict(zip(TEXTS, own_texts(), strict=True))
    before, after = ([own.get(text, text) for text in each] for each in (TEXTS[:7], texts))
    return [
        payload(FIRST, None, conversation(SYSTEM, before), tools("find", "send"), **fields),
        payload(
            usage, None, conversation(system, after), parameters or tools("find", "send"), **fields
        ),
    ]


CHANGES = [
    (
        {"parameters": tools("find", "new", "send")},
        "tools_changed",
        "`new` added at position 2",
    ),
    ({"parameters": tools("send")}, "tools_changed", "`find` removed"),
    (
        {"parameters": tools("send", "find")},
        "tools_changed",
        "`send` moved from position 2 to 1",
    ),
    ({"parameters": tools("find", "send", text="New.")}, "tools_changed", "`find` edited"),
    (
        {"system": SYSTEM.replace("09:00", "09:01")},
        "system_changed",
        "29, in what looks like a timestamp",
    ),
    (
        {"system": SYSTEM.replace("brief", "kind")},
        "system_changed",
        "between characters 49 and 57",
    ),
    (
        {"parameters": tools("find", "send") | {"tool_choice": "none"}},
        "params_changed",
        "not set to none",
    ),
    ({"texts": TEXTS[4:9]}, "history_cut", "4 messages dropped from the front, 7 to 3"),
    ({"texts": TEXTS[2:9]}, "sliding_window", "the window stays at 7"),
    (
        {"texts": [TEXTS[0], "[cleared]", *TEXTS[2:9]]},
        "history_edit",
        "message 2 of 7 (assistant) pruned",
    ),
    ({"texts": [*TEXTS[:6], "Shorter.", *TEXTS[7:9]]}, "history_edit", "message 7 of 7"),
    ({}, "provider_side", "the same prefix"),
]


@pytest.mark.parametrize(
    ("scenario", "cause", "evidence"),
    [(RUN.add(two_calls(**change)), *expected) for change, *expected in CHANGES],
)
def test_the_first_difference_is_named_with_no_session_to_go_by(scenario, cause, evidence):
    miss = only_miss(scenario.report)
    assert (miss["cause"], miss["confidence"]) == (cause, "proven")
    assert miss["previous_request_id"] == "a"
    assert evidence in miss["evidence"]


@RUN.scenario
def deferred():
    parameters = tools("find", "send")
    parameters["tools"].append({"name": "later", "defer_loading": True})
    return [two_calls(parameters=parameters)]


def test_a_deferred_tool_is_no_change():
    assert causes(deferred.report) == {"b": "provider_side"}


SMALL = Usage("b", 20, read=4800, write=400)
UNCHANGED = RUN.add(two_calls(usage=SMALL))
SLID = RUN.add(two_calls(texts=TEXTS[2:9], usage=SMALL))


def test_a_small_shortfall_counts_only_with_a_proven_change():
    assert not UNCHANGED.report["misses"]
    assert only_miss(SLID.report)["rebilled_tokens"] == 200


@RUN.scenario
def truncated():
    texts = own_texts()
    cut = "Rules... (litellm_truncated skipped 900 chars. See the docs.) ...end"
    calls = [payload(u, None, conversation(cut, texts[:n])) for u, n in ((FIRST, 1), (MISS, 3))]
    return [map(spend_row, calls)]


def test_a_hidden_part_is_never_blamed_on_the_provider():
    miss = only_miss(truncated.report)
    assert miss["cause"] == "unexplained" and "MAX_STRING_LENGTH_PROMPT_IN_DB" in miss["evidence"]


def without_system_prompts(has_rows):
    calls = two_calls(system="Other.", call_type="anthropic_messages")
    rows = [spend_row(call) for call in calls]
    for call, row in zip(calls, rows, strict=True):
        system, *call["messages"] = call["messages"]
        row["proxy_server_request"] |= {"system": system["content"], "messages": call["messages"]}
    return RUN.add(calls, rows) if has_rows else RUN.add(calls)


PAYLOADS_ALONE, WITH_SPEND_ROWS = without_system_prompts(False), without_system_prompts(True)


def test_a_spend_row_supplies_the_system_prompt_that_a_payload_drops():
    assert causes(PAYLOADS_ALONE.report) == {"b": "unexplained"}
    assert causes(WITH_SPEND_ROWS.report) == {"b": "system_changed"}


@RUN.scenario
def with_subagents():
    texts = own_texts()
    calls = [
        payload(Usage(name, at, read=read, write=write), "one", conversation(system, sent))
        for name, at, read, write, system, sent in (
            ("main", 0, 0, 9000, "Lead.", texts[:1]),
            ("sub", 5, 0, 9500, "Search.", texts[4:5]),
            ("sibling", 9, 2000, 7600, "Search.", texts[8:9]),
            ("main-2", 20, 9000, 700, "Lead.", texts[:3]),
        )
    ]
    return [calls]


def test_subagents_under_one_session_are_not_compared():
    assert not with_subagents.report["misses"]


@RUN.scenario
def forked():
    texts = own_texts()
    fork = conversation(SYSTEM, texts[:1]) + conversation("", texts[:3], False)[2:]
    calls = [
        payload(FIRST, "one", conversation(SYSTEM, texts[:1])),
        payload(Usage("fork", 10, input=3000, read=5000), "one", fork),
        payload(
            Usage("c", 20, read=5000, write=3100),
            "one",
            conversation(SYSTEM, [*texts[:2], "Else."]),
        ),
    ]
    return [calls]


def test_a_fork_that_writes_no_tail_is_healthy():
    assert not forked.report["misses"]


@RUN.scenario
def fanned_out():
    texts = own_texts()

    def question(n, at, **counts):
        messages = [conversation(SYSTEM, [""])[0], {"role": "user", "content": texts[n]}]
        return payload(Usage(f"q{n}", at, input=50, **counts), None, messages)

    calls = [*(question(n, n / 10, write=4000) for n in range(3)), question(3, 9, read=4000)]
    return [calls]


def test_a_fan_out_pays_for_the_shared_prefix_on_all_calls_but_the_first():
    report = fanned_out.report
    assert causes(report) == {"q1": "concurrent_write", "q2": "concurrent_write"}
    paid_rate = (50 * 3 + 4000 * 3.75) / 4050
    assert report["totals"]["waste_usd"] == approx(2 * 4000 * (paid_rate - 0.3) / 1e6)


@RUN.scenario
def fanned_out_to_two_models():
    messages = conversation(SYSTEM, own_texts()[:1])
    usages = Usage("a", 0, write=5000), Usage("b", 0.1, write=5000, model="claude-opus-4-6")
    return [[payload(usage, None, messages) for usage in usages]]


def test_calls_to_different_models_do_not_race():
    assert fanned_out_to_two_models.report["misses"] == []


def test_one_bug_is_one_finding_and_explain_shows_its_text():
    calls = [
        payload(
            Usage(f"c{n}", 9 * n, write=5000 + n),
            None,
            conversation(SYSTEM.replace(":00\n", f":0{n}\n"), TEXTS[: 2 * n + 1]),
        )
        for n in range(4)
    ]
    options = logs_of(calls), "--db", "ledger"
    (root,) = analyze(*options)["roots"]
    assert (root["misses"], root["is_on_every_call"]) == (3, True)
    assert b"help desk" not in Path("ledger").read_bytes()
    excerpt = run_json("explain", "c2", *options)["excerpt"]
    assert excerpt["shared"].endswith("09:00:0")
    assert (excerpt["before"][0], excerpt["after"][0]) == ("1", "2")
    Path("logs/0.log").unlink()
    assert "no longer" in run("explain", "c2", *options).stdout
    assert "Not a miss" in run("explain", "c0", *options).stdout
    assert "several calls" in run("explain", "c", *options).stderr


@pytest.mark.parametrize("window", [None, 61])
def test_the_ledger_grows_with_new_messages(window):
    def stored_bytes(turns):
        texts = [f"{TEXTS[0]} {n}" for n in range(2 * turns)]
        calls = [
            payload(
                Usage(f"c{n}", n, write=9),
                None,
                conversation("Hi.", texts[: 2 * n + 1][-(window or 0) :]),
            )
            for n in range(turns)
        ]
        cachelens.load(logs_of(calls), db=f"{turns}.duckdb").close()
        with duckdb.connect(f"{turns}.duckdb") as ledger:
            return ledger.sql("SELECT sum(len(body)) FROM pieces").fetchall()[0][0]

    assert stored_bytes(320) < 6 * stored_bytes(80)  # a square would be 16 times


@given(st.lists(st.integers(0, 40), max_size=300))
def test_a_packed_list_comes_back_whole(hashes):
    parts, pieces = [Part(each, "user", each) for each in hashes], {}
    root = pack(parts, pieces)
    assert unpack(root, {key: decode_piece(body) for key, body in pieces.items()}) == parts
