"""Each term of a call's cost, and of a miss's, alone. Amounts are in millionths of a dollar.

Claude Sonnet lists at $3 for input, $0.30 for reads, $3.75 for writes, $6 for 1-hour writes and $15
for output, per million tokens, and at $10 per thousand searches.
"""

from datetime import date, timedelta
from pathlib import Path

import pytest
from pytest import approx

import cachelens
from tests.conftest import logs_of
from tools.simulated.gateway import payload, spend_row
from tools.simulated.provider import DAY, Usage

PRICES = """
[models.claude-opus-4-6]
discount = 0.2
[models.unlisted]
discount = 0.25
[models.dear-reads]
input = 1
cache_read = 2
output = 1
"""
OPUS, TIERED, HAIKU = "claude-opus-4-6", "claude-sonnet-4-5", "claude-haiku-4-5"


def call(logged=None, searches=0, names_tier=True, **usage):
    cost = None if logged is None else logged / 1e6
    record = payload(Usage("", 0, **{"output": 0} | usage), response_cost=cost)
    stated = record["metadata"]["usage_object"]
    stated["server_tool_use"] = {"web_search_requests": searches}
    if not names_tier:
        del stated["prompt_tokens_details"]
    return record


def untiered(logged, of_write=None, **usage):
    """Only the logged cost of its write can tell how much of that is on the 1-hour tier."""
    record = call(logged, names_tier=False, **{"write": 1000} | usage)
    record["metadata"]["cost_breakdown"] = {"cache_creation_cost": (of_write or logged) / 1e6}
    return record


def blind(logged, **usage):
    return call(logged, **usage) | {"metadata": {}}


COSTS = {
    "input": (call(input=1000), 3000),
    "read": (call(read=1000), 300),
    "write": (call(write=1000), 3750),
    "long write": (call(write=1000, ttl=3600), 6000),
    "output": (call(input=1, output=1000), 3 + 15_000),
    "search": (call(input=1, searches=2), 3 + 20_000),
    "our rates before the logged cost": (call(9999, input=1000), 3000),
    "at the tier's bound": (call(input=1000, read=199_000, model=TIERED), 3000 + 59_700),
    "over the tier's bound": (
        call(input=1001, read=198_000, write=1000, output=100, model=TIERED),
        6006 + 118_800 + 7500 + 2250,
    ),
    "all of the write is implied to be long": (untiered(6000), 6000),
    "part of the write is implied to be long": (untiered(3750 + 400 * 2.25), 4650),
    "the other terms come off before the implied write": (
        untiered(30 + 60 + 6000 + 450 + 10_000, 6000, input=10, read=200, output=30, searches=1),
        16_540,
    ),
    "a total alone implies nothing": (call(6000, names_tier=False, write=1000), 3750),
    "a surcharge on every term implies nothing": (
        untiered(1.3 * 6750, 1.3 * 3750, input=1000),
        6750,
    ),
    "a fraction of a token implies nothing": (untiered(3750 + 400.01 * 2.25), 3750),
    "more than the write implies nothing": (untiered(3750 + 1001 * 2.25), 3750),
    "less than none implies nothing": (untiered(3750 - 2.25), 3750),
    "a stated tier beats an implied one": (call(6000, write=1000), 3750),
    "discount on our rates": (call(input=1000, searches=1, model=OPUS), 0.8 * 15_000),
    "discount on an implied write": (untiered(10_000, model=OPUS), 8000),
    "discount on a logged cost": (call(4000, input=9, model="unlisted"), 3000),
    "a logged cost of 0 is no price": (call(0, input=9, model="unlisted"), None),
    "a blind row keeps its logged cost": (blind(700, input=1000, output=10), 700),
    "discount on a blind row": (blind(700, input=1000, model=OPUS), 560),
    "a blind row with no cost is priced as uncached": (blind(0, input=1000, output=10), 3150),
}
# In uncached input tokens: a read counts 0.1, a write 1.25 and a 1-hour write 2.
EQUIVALENTS = {
    "input": 1000,
    "read": 100,
    "write": 1250,
    "long write": 2000,
    "output": 1,
    "part of the write is implied to be long": 600 * 1.25 + 400 * 2,
}
# Each follows a call that cached 10,000 tokens: the call, its cost above a hit, and in equivalents.
MISSES = {
    "written again": (call(write=10_000), 34_500, 11_500),
    "written again for an hour": (call(write=10_000, ttl=3600), 57_000, 19_000),
    "sent uncached": (call(input=10_000), 27_000, 9000),
    "partly read": (call(read=4000, write=6000, output=500), 20_700, 6900),
    "at the mean of the rates paid": (call(input=5000, write=15_000), 32_625, 10_875),
    "shorter than before": (call(write=8000), 27_600, 9200),
    "discounted": (call(write=10_000, model=OPUS), 0.8 * 57_500, 11_500),
    "never below nothing": (call(input=10_000, write=1, model="dear-reads"), 0, 9000.25),
    "unpriced": (call(write=10_000, model="unlisted"), None, 11_500),
}


def placed(record, name, seconds, session):
    times = {key: record[key] + seconds for key in ("startTime", "completionStartTime")}
    return record | times | {"id": name, "trace_id": session}


def dollars(millionths):
    return None if millionths is None else approx(millionths / 1e6)


@pytest.fixture(scope="module")
def logs():
    """Each of COSTS has a day to itself."""
    alone = [
        placed(record, name, DAY * day, name)
        for day, (name, (record, _)) in enumerate(COSTS.items())
    ]
    pairs = [
        (name, call(write=10_000, model=record["model"]), record)
        for name, (record, *_) in MISSES.items()
    ]
    pairs.append(("expected", call(input=3000, model=HAIKU), call(write=5000, model=HAIKU)))
    paired = [
        placed(record, name + suffix, seconds - DAY, name)
        for name, first, second in pairs
        for record, suffix, seconds in ((first, ", before", 0), (second, "", 400))
    ]
    Path("prices.toml").write_text(PRICES)
    folder = logs_of([spend_row(record, with_request=False) for record in alone + paired])
    with cachelens.load(folder, prices="prices.toml", timezone="UTC") as loaded:
        yield loaded


@pytest.fixture(scope="module")
def requests(logs):
    return {row["request_id"]: row for row in logs.requests().to_dicts()}


@pytest.fixture(scope="module")
def report(logs):
    return logs.analyze().to_dict()


@pytest.mark.parametrize("name", COSTS)
def test_cost(requests, name):
    assert requests[name]["cost_usd"] == dollars(COSTS[name][1])


@pytest.mark.parametrize("name", EQUIVALENTS)
def test_equivalents(report, name):
    day = date(2026, 11, 2) + timedelta(list(COSTS).index(name))
    (found,) = (each for each in report["days"] if each["day"] == str(day))
    assert found["input_equivalents"] == approx(EQUIVALENTS[name])


@pytest.mark.parametrize("name", MISSES)
def test_cost_of_a_miss(requests, report, name):
    _, cost, equivalents = MISSES[name]
    (miss,) = (each for each in report["misses"] if each["request_id"] == name)
    assert miss["rebilled_usd"] == dollars(cost)
    assert miss["rebilled_equivalents"] == approx(equivalents)
    assert requests[name]["waste_usd"] == dollars(cost)


def test_an_expected_miss_has_a_cost_but_is_no_waste(requests):
    miss = requests["expected"]
    assert (miss["rebilled_usd"], miss["waste_usd"]) == (dollars(3000 * (1.25 - 0.1)), 0)


def test_each_term_has_its_own_line_on_the_bill():
    usage = {"input": 10, "read": 200, "write": 1000, "output": 30}
    records = [
        placed(untiered(30 + 60 + 4650 + 450 + 10_000, 4650, searches=1, **usage), "a", 0, "a"),
        placed(blind(700, input=1000, output=10), "b", 0, "b"),
    ]
    with cachelens.load(logs_of(map(spend_row, records))) as logs:
        totals = logs.analyze().to_dict()["totals"]
    terms = ("input", "cache_read", "cache_write", "output", "web_search", "logged_only")
    assert [totals[f"{term}_usd"] * 1e6 for term in terms] == approx(
        [30, 60, 4650, 450, 10_000, 700]
    )
