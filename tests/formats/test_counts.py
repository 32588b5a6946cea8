"""A usage's parts add up to its total, a null is unknown, and no count is ignored unknowingly."""

import json

import pytest
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from cachelens.formats.sdk.records import Records
from cachelens.inputs.unknown_counts import collected_in
from tests.conftest import analyze, logs_of, run
from tools.simulated import gateway, sdk
from tools.simulated.agents import GeminiChat, OpenCodeSession
from tools.simulated.clients import PiSession, Transcript
from tools.simulated.provider import Usage, iso

CALL = Usage("msg_01a", 0, input=1000, read=2000, output=100)


def reply(**usage):
    return {"id": "chatcmpl-1", "object": "chat.completion", "model": "grok-4.3", "usage": usage}


def read(record):
    """Its input, reads, writes and output, and the names that were not understood."""
    with collected_in(unknown := set()):
        (event,) = Records().decode(json.dumps(record).encode())
    call = event.call
    uncached = None if call.lacks_input_count else call.input_tokens
    return (uncached, call.cache_read_tokens, call.cache_write_tokens, call.output_tokens), unknown


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"total_tokens": 1500}, (1000, None, None, 500)),
        ({"completion_tokens_details": {"reasoning_tokens": 400}}, (1000, None, None, 500)),
        ({"total_tokens": 1100, "reasoning_tokens": 60}, (1000, None, None, 100)),
        ({"total_tokens": 1400, "cache_read_input_tokens": 300}, (1000, 300, None, 100)),
        (
            {"total_tokens": 1475, "prompt_tokens_details": {"audio_tokens": 375}},
            (1375, None, None, 100),
        ),
        ({"prompt_tokens": None, "total_tokens": 700}, (600, None, None, 100)),
        ({"completion_tokens": None, "total_tokens": 1030}, (1000, None, None, 30)),
        ({"prompt_tokens": None}, (None, None, None, 100)),
        ({"completion_tokens": None}, (1000, None, None, None)),
        ({"cached_tokens": 900}, (100, 900, None, 100)),
        ({"num_cached_tokens": 900}, (100, 900, None, 100)),
        ({"prompt_token_details": {"cached_tokens": 900}}, (100, 900, None, 100)),
        (
            {"prompt_tokens_details": {"cached_tokens": 900, "cache_write_tokens": 900}},
            (100, 0, 900, 100),
        ),
        ({"queue_time": 0.2, "latency": {"first_ms": 9}, "new_tokens": 0}, (1000, None, None, 100)),
    ],
)
def test_each_hosts_way_to_count(usage, expected):
    assert read(reply(**{"prompt_tokens": 1000, "completion_tokens": 100} | usage)) == (
        expected,
        set(),
    )


@settings(max_examples=200)
@given(*[st.integers(0, 50)] * 4, st.booleans())
def test_the_parts_equal_the_total(uncached, cached, output, reasoning, is_reasoning_apart):
    total = 1 + uncached + cached + output + reasoning
    found, unknown = read(
        reply(
            prompt_tokens=1 + uncached + cached,
            completion_tokens=output + reasoning * (not is_reasoning_apart),
            total_tokens=total,
            prompt_tokens_details={"cached_tokens": cached},
            completion_tokens_details={"reasoning_tokens": reasoning},
        )
    )
    assert (found, unknown) == ((1 + uncached, cached, None, output + reasoning), set())


def test_a_total_below_its_parts_is_named():
    found, unknown = read(reply(prompt_tokens=1000, completion_tokens=100, total_tokens=900))
    assert (found, unknown) == ((1000, None, None, 100), {"total (less than its parts)"})


def test_each_name_that_genai_prices_reads_in_a_chat_is_used_or_named():
    paths = {
        tuple([mapping.path] if isinstance(mapping.path, str) else mapping.path)
        for provider in get_snapshot().providers
        for extractor in provider.extractors or ()
        if extractor.api_flavor == "chat" and extractor.root == "usage"
        for mapping in extractor.mappings
        if mapping.dest in ("cache_read_tokens", "cache_write_tokens")
    }
    assert len(paths) >= 4
    for *groups, name in paths:
        usage = {groups[0]: {name: 300}} if groups else {name: 300}
        found, _ = read(reply(prompt_tokens=1000, completion_tokens=100, **usage))
        assert found[0] == 700, (*groups, name)


def with_usage(edit):
    """The same call in each format, after `edit` on its usage and the names of its counts."""
    claude, pi = Transcript().turns(CALL).records, PiSession().turns(CALL).records
    gemini, opencode = GeminiChat().turns(CALL).document(), OpenCodeSession().turns(CALL).export()
    payload, response = gateway.payload(CALL), sdk.message(CALL)
    edit(claude[-1]["message"]["usage"], "input_tokens")
    edit(pi[-1]["message"]["usage"], "input")
    edit(gemini["messages"][-1]["tokens"], "input")
    edit(opencode["messages"][-1]["info"]["tokens"], "input")
    edit(payload["metadata"]["usage_object"], "prompt_tokens")
    edit(response["usage"], "input_tokens")
    payload["prompt_tokens"] = payload["metadata"]["usage_object"]["prompt_tokens"]
    return [claude, pi, [gemini], [opencode], [payload], [response]]


def test_an_unknown_count_in_any_format_is_named_in_one_warning():
    span = sdk.span("a", 0, sdk.genai(CALL) | {"gen_ai.usage.video_frames": 4, "x.max_tokens": 9})
    logs = logs_of(
        *with_usage(lambda usage, _: usage.update(extra={"frames": 4, "none": 0})),
        [sdk.otlp_batch([span])],
    )
    report = analyze(logs)
    assert {each["name"]: each["files"] for each in report["ingest"]["unknown_counts"]} == {
        "usage.extra.frames": 3,
        "tokens.extra.frames": 2,
        "usage_object.extra.frames": 1,
        "gen_ai.usage.video_frames": 1,
    }
    (warning,) = [each for each in report["warnings"] if "frames" in each]
    assert warning.startswith("Not understood, and so not billed: `usage.extra.frames`, ")
    assert report["ingest"]["rejected"] == 0
    assert "frames" not in run("analyze", logs, "--redact", "--json").output


@pytest.mark.parametrize("number", range(6))
def test_a_null_input_is_unknown_and_the_other_counts_are_billed(number):
    def lose_input(usage, name):
        usage[name] = None
        usage.pop("total", None)
        usage.pop("totalTokens", None)

    report = analyze(logs_of(with_usage(lose_input)[number]))
    assert report["totals"]["cost_usd"] == approx((2000 * 0.3 + 100 * 15) / 1e6)
    assert report["warnings"] == [
        "Too low: the count of input or output is missing or null in 1 call. "
        "Their other counts are billed."
    ]


def test_a_read_that_is_not_a_number_is_no_miss():
    first = sdk.message(Usage("msg_01a", 0, write=20_000))
    second = sdk.message(Usage("msg_01b", 5, input=20_100))
    second["usage"]["cache_read_input_tokens"] = float("nan")
    lines = [
        {"ts": iso(n), "chat_id": "c", "response": each} for n, each in enumerate([first, second])
    ]
    report = analyze(logs_of(lines))
    assert (report["totals"]["requests"], report["misses"]) == (2, [])
