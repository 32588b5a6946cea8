"""Independent calls. Sonnet 4.6, per million: read 0.3, input 3, write 3.75 or for an hour 6."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.conftest import analyze, logs_of, run, run_json
from tools.simulated import gateway, sdk
from tools.simulated.provider import Usage

SHARED, OWN = 2000, 50  # tokens, of four characters each


def rules(topic="parcels", separator="\n"):
    return "".join(f"Rule {n:03} on {topic} holds.".ljust(39, "!") + separator for n in range(200))


def question(n):
    return f"Question {n}".ljust(4 * OWN, "?")


def marked(n, at=None, read=0, **fields):
    """The usage of a call with its breakpoint on the system prompt."""
    at = 30 * n if at is None else at
    return Usage(f"msg_01n{n}", at, input=OWN, read=read, write=SHARED - read, output=0, **fields)


def lines(request_of, usage_of=marked, calls=5):
    return [sdk.line(usage_of(n), request_of(n)) for n in range(calls)]


def plain(n, system=None, marks="system", **fields):
    return sdk.request(system or rules(), question(n), marks=marks, **fields)


def stamped(n):
    return plain(n, f"Now: 2026-11-02 09:{n:02}:00\n{rules()}")


def found(report):
    return sorted((miss["cause"], miss["confidence"]) for miss in report["misses"])


def whole_write(n):
    return replace(marked(n), input=0, write=SHARED + OWN)


def uncached(n):
    return replace(marked(n), input=SHARED + OWN, write=0)


def shuffled_tools(n):
    names = ["a", "b", "c", "d", "e"]
    return plain(n, tools=[{"name": name} for name in names[n:] + names[:n]])


@pytest.mark.parametrize(
    ("records", "cause", "saving"),
    [
        (lines(stamped), "system_changed", 4 * SHARED * 3.45),
        (lines(shuffled_tools), "tools_changed", 4 * SHARED * 3.45),
        (
            lines(lambda n: plain(n, marks="last"), whole_write),
            "misplaced_breakpoint",
            4 * SHARED * 3.45 + 5 * OWN * 0.75,
        ),
        (
            lines(lambda n: plain(n, marks=""), uncached),
            "cache_not_requested",
            4 * SHARED * 2.7 - SHARED * 0.75,
        ),
    ],
)
def test_each_flaw_gives_one_finding_with_its_replayed_saving(records, cause, saving):
    report = analyze(logs_of(records))
    (endpoint,), (action,) = report["endpoints"], report["actions"]
    assert found(report) == [(cause, "proven")] * 4
    assert [miss["rebilled_tokens"] for miss in report["misses"]] == approx([SHARED] * 4, abs=6)
    assert [flaw["cause"] for flaw in endpoint["flaws"]] == [cause]
    assert (endpoint["breakpoint"], endpoint["ttl_seconds"]) == (
        "the end of the system prompt",
        300,
    )
    assert endpoint["saving_usd"] == action["saving_usd"] == approx(saving / 1e6, rel=0.004)
    assert "Mark the end of the system prompt" in action["change"] and not report["roots"]


def test_endpoints_that_the_plan_has_no_room_for_are_summed():
    records = lines(lambda n: plain(n, f"At 09:{n:02}\n{rules(f'topic {n % 7}')}"), calls=14)
    shown = " ".join(run("analyze", logs_of(records)).stdout.split())
    assert "2 more changes to endpoints would save $0.0138." in shown  # 2,000 tokens at 3.45 each


def test_an_endpoint_that_works_has_no_miss_and_no_advice():
    report = analyze(logs_of(lines(plain, lambda n: marked(n, read=SHARED * bool(n)))))
    assert (report["misses"], report["actions"], report["endpoints"][0]["flaws"]) == ([], [], [])
    assert "no avoidable cache miss" in run("analyze", "logs").stdout


def test_what_varies_behind_the_breakpoint_is_no_flaw():
    def request(n):
        sent = plain(n)
        sent["system"].append({"type": "text", "text": f"The user is number {n}."})
        return sent

    report = analyze(logs_of(lines(request, lambda n: marked(n, read=SHARED * bool(n)))))
    assert (report["misses"], report["actions"], report["endpoints"][0]["flaws"]) == ([], [], [])


@pytest.mark.parametrize(
    ("request_of", "gap", "policy", "saving"),
    [
        (plain, 600, "ttl:1h", 5 * 3.75 - 6 - 4 * 0.3),
        (stamped, 600, "prefix+ttl:1h", 5 * 3.75 - 6 - 4 * 0.3),
        (stamped, 4000, "none", 5 * 0.75),
    ],
)
def test_the_lifetime_suits_the_traffic_and_a_late_call_is_no_miss(request_of, gap, policy, saving):
    report = analyze(logs_of(lines(request_of, lambda n: marked(n, at=gap * n))))
    (action,) = report["actions"]
    assert (report["misses"], action["policy"]) == ([], policy)
    assert action["saving_usd"] == approx(SHARED * saving / 1e6, rel=0.004)


def test_caching_that_is_off_and_a_prompt_that_varies_are_mended_together():
    def request(n):
        return stamped(n) | {"system": stamped(n)["system"][0]["text"]}

    report = analyze(logs_of(lines(request, uncached)))
    flaws = {flaw["cause"] for flaw in report["endpoints"][0]["flaws"]}
    assert (report["misses"], flaws) == ([], {"system_changed", "cache_not_requested"})
    assert report["plan"]["saving_usd"] == approx(SHARED * (4 * 2.7 - 0.75) / 1e6, rel=0.004)


def test_a_flaw_that_was_mended_gets_no_advice():
    records = lines(stamped, calls=3) + [
        sdk.line(marked(n, read=SHARED * (n > 3)), plain(n)) for n in range(3, 9)
    ]
    report = analyze(logs_of(records))
    assert len(report["misses"]) == 3 and report["actions"] == []


def test_a_name_of_any_length_in_one_long_line_is_found():
    def request(n):
        return plain(n, f"You help {'Al' * (n + 1)}. {rules(separator=' ')}")

    assert found(analyze(logs_of(lines(request)))) == [("system_changed", "proven")] * 4


def retrieved(n):
    return rules(f"item {n}")


@pytest.mark.parametrize(
    ("request_of", "place"),
    [
        (lambda n: plain(n, rules() + retrieved(n)), "the fixed start of the system prompt"),
        (
            lambda n: sdk.request("Be brief.", rules() + retrieved(n), marks="last"),
            "the fixed start of the message",
        ),
        (
            lambda n: sdk.request("Be brief.", rules(), "Yes.", retrieved(n), marks="last"),
            "the last message that all calls share",
        ),
    ],
)
def test_only_the_shared_start_is_rebilled(request_of, place):
    report = analyze(logs_of(lines(request_of, lambda n: replace(marked(n), input=3, write=4000))))
    assert [miss["cause"] for miss in report["misses"]] == ["misplaced_breakpoint"] * 4
    assert [miss["rebilled_tokens"] for miss in report["misses"]] == approx([SHARED] * 4, rel=0.02)
    assert report["endpoints"][0]["breakpoint"].startswith(place)


def openai_lines(model, system_of, written=0):
    def line(n):
        messages = [
            {"role": "system", "content": system_of(n)},
            {"role": "user", "content": question(n)},
        ]
        record = sdk.line(replace(uncached(n), model=model), {"model": model, "messages": messages})
        record["response"]["usage"]["prompt_tokens_details"]["cache_write_tokens"] = written
        return record

    return logs_of(map(line, range(3)))


def test_an_automatic_cache_is_read_in_steps_and_takes_no_breakpoint():
    report = analyze(openai_lines("gpt-4.1", lambda n: f"At 09:0{n}:00\n{rules()}"))
    assert [miss["rebilled_tokens"] for miss in report["misses"]] == [1920] * 2
    assert report["plan"]["saving_usd"] == approx(2 * 1920 * (2 - 0.5) / 1e6)
    assert "cache_control" not in report["actions"][0]["change"]


def test_an_automatic_cache_that_writes_to_the_end_needs_a_breakpoint():
    report = analyze(openai_lines("gpt-5.6-sol", lambda n: rules(), written=2048))
    assert found(report) == [("misplaced_breakpoint", "likely")] * 2
    assert "prompt_cache_breakpoint" in report["actions"][0]["change"]


BIG_TOOLS = [{"name": "find", "description": rules("tools") * 5}]
IMAGE = {"type": "image", "source": {"type": "url", "url": "u"}}


def with_image(n):
    sent = plain(n, rules()[:2400], marks="")
    sent["messages"][0]["content"].append(IMAGE)
    return sent


@pytest.mark.parametrize(
    "records",
    [
        lines(lambda n: plain(n, rules(f"topic {n}"))),
        lines(lambda n: plain(n, rules(f"topic {n}"), tools=BIG_TOOLS)),
        lines(lambda n: plain(n, rules()[:1000] + rules(f"topic {n}"))),
        lines(plain, lambda n: marked(n, model=f"claude-opus-4-{(0, 1, 8)[n]}"), calls=3),
        lines(with_image, uncached),
    ],
    ids=["other prompts", "same tools", "same short start", "other models", "tokens of an image"],
)
def test_unrelated_prompts_are_never_paired(records):
    report = analyze(logs_of(records))
    assert (report["misses"], report["endpoints"]) == ([], [])


def test_the_opening_of_a_conversation_is_no_independent_call():
    records = []
    for n in (0, 2):
        texts = question(n), f"The long answer to question number {n}.", "More."
        records += [
            sdk.line(whole_write(n), sdk.request(rules(), texts[0], marks="last")),
            sdk.line(marked(n + 1, read=2000), sdk.request(rules(), *texts, marks="last")),
        ]
    report = analyze(logs_of(records))
    assert (report["misses"], report["endpoints"]) == ([], [])


def test_without_times_a_miss_is_only_likely():
    records = [record | {"ts": None} for record in lines(stamped)]
    assert found(analyze(logs_of(records))) == [("system_changed", "likely")] * 4


def test_a_gateways_endpoint_is_not_told_to_mark_its_last_message():
    payloads = [
        gateway.payload(uncached(n), None, gateway.conversation(rules(), [question(n)], False))
        for n in range(5)
    ]
    logs = logs_of(payloads)
    (action,) = analyze(logs)["actions"]
    assert action["change"].startswith("Mark the end of the system prompt")
    assert "last message" not in run_json("explain", "msg_01n1", logs)["fix"]
    best = run_json("whatif", logs)["policies"][0]
    assert (best["policy"], best["saving_usd"]) == ("prefix+ttl:5m", approx(action["saving_usd"]))


@given(st.lists(st.integers(0, 3), min_size=2, max_size=14))
def test_calls_are_grouped_by_their_prompt_however_they_alternate(topics):
    records = [
        sdk.line(marked(n, at=10 * n), plain(n, f"Id {n:012x}\n{rules(f'topic {topic}')}"))
        for n, topic in enumerate(topics)
    ]
    report = analyze(logs_of(records))
    pairs = {(miss["previous_request_id"], miss["request_id"]) for miss in report["misses"]}
    last, expected = {}, set()
    for n, topic in enumerate(topics):
        expected |= {(f"msg_01n{last[topic]}", f"msg_01n{n}")} if topic in last else set()
        last[topic] = n
    assert pairs == expected
