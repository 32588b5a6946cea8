"""Causes that lie in how the cache is reached, asked for and kept."""

from cachelens.conversation.diagnosis.causes.timing import raced
from cachelens.conversation.diagnosis.pair import Earlier
from tests.diagnosis.cases import OWN_ROOT
from tests.diagnosis.pairs import changed, diff, pair, rewrote, share, side

AUTOMATIC = {"is_explicit": False, "ttl_seconds": None}
BEST_EFFORT = AUTOMATIC | {"is_best_effort": True}
INFERRED = {"is_minimum_documented": False}
NOT_ASKED = "requests do not ask for caching"
NO_REQUEST = "the request is not logged; set LiteLLM's `store_prompts_in_spend_logs`"
REDACTED = "the messages are not logged; check LiteLLM's `turn_off_message_logging`"
NOTHING = "nothing was read, not even the system prompt"
READ_NOTHING = f"read 0 of 5,000 tokens after 30 s; {NOTHING}"
AT_BASE = "reading stopped at the session's base prompt, or inside it"
AT_CALL = "reading stopped at exactly an earlier call's prefix"
ELSEWHERE = "reading stopped partway, at no earlier call's prefix"
MANY_MESSAGES = " ".join(map(str, range(1, 28)))

CASES = {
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
            pair(gap_seconds=760),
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
    "misplaced_breakpoint": [
        (
            pair(diff=diff(), share=share("misplaced_breakpoint", is_misplaced_by_usage=by_usage)),
            confidence,
            "the calls share about 4,000 tokens, but the next breakpoint lies after what varies",
            "the breakpoint lies after text that varies",
        )
        for by_usage, confidence in ((False, "proven"), (True, "likely"))
    ],
    "concurrent_write": [
        (
            pair(
                side(write=5000, has_answer_time=False), gap_seconds=2, diff=diff(), share=share()
            ),
            "likely",
            "a call with the same prefix, and a cold cache, was only 2.00 s earlier",
            "parallel calls start on a cold prefix",
        ),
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
    "best_effort": [
        (
            pair(side(9000), side(9500, read=6000), **BEST_EFFORT),
            "likely",
            "read 6,000 of 9,000 tokens from a cache that promises no hit",
            None,
        )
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
        (pair(), "unknown", READ_NOTHING, f"unexplained: {NOTHING}"),
        (
            pair(None, side(read=1000, write=3500), gap_seconds=None, earlier=Earlier(1000, 9)),
            "unknown",
            f"read 1,000 of 4,500 tokens; the prompt shrank by 500; {AT_BASE}",
            f"unexplained: {AT_BASE}",
        ),
        (
            pair(None, side(read=3000, write=3000), earlier=Earlier(1000, calls_back=2)),
            "unknown",
            f"read 3,000 of 5,000 tokens after 30 s; {AT_CALL}, 2 calls back",
            f"unexplained: {AT_CALL}",
        ),
        (
            pair(None, side(read=3000, write=3000), earlier=Earlier(1000)),
            "unknown",
            f"read 3,000 of 5,000 tokens after 30 s; {ELSEWHERE}",
            f"unexplained: {ELSEWHERE}",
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
            f"{READ_NOTHING}; {NO_REQUEST}",
            NO_REQUEST,
        ),
        (
            pair(None, rewrote(vantage="gateway"), diff=diff(blindness="redacted")),
            "unknown",
            f"{READ_NOTHING}; {REDACTED}",
            REDACTED,
        ),
    ],
}

NEAR_MISSES = {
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
    "lookback_overflow": [
        pair(added_positions=20),
        pair(added_positions=21, **AUTOMATIC),
        changed({"marks": [5]}, messages=MANY_MESSAGES, marks=[25, 26]),
    ],
    "misplaced_breakpoint": [
        pair(diff=diff(), share=share()),
        pair(diff=diff(system="text:c"), share=share("system_changed", "misplaced_breakpoint")),
    ],
    "concurrent_write": [
        pair(gap_seconds=0, diff=diff()),
        pair(gap_seconds=2, diff=diff(), share=share()),
        pair(side(write=5000, has_answer_time=False), gap_seconds=11, diff=diff(), share=share()),
        pair(side(read=5000, has_answer_time=False), gap_seconds=2, diff=diff(), share=share()),
    ],
    "best_effort": [
        pair(side(9000), side(9500, vantage="sdk"), **BEST_EFFORT),
        pair(side(9000), side(9500), **AUTOMATIC),
        pair(side(9000), side(9500), gap_seconds=900, **BEST_EFFORT),
    ],
    "provider_side": [
        changed(blindness="truncated"),
        pair(diff=diff(), gap_seconds=None),
        pair(side(5000), diff=diff()),
    ],
    "unexplained": [pair(added_positions=21)],
}
