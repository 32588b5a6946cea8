from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from cachelens.sections.comparison.drivers import Sums, drivers
from tests.conftest import logs_of, run_json
from tools.simulated.clients import Transcript
from tools.simulated.provider import DAY, Cache


def day_of(day, sessions=3, base=20_000, model="claude-sonnet-4-6", output=200, gap=30):
    for number in range(sessions):
        cache = Cache(f"d{day}s{number}", model)
        start = day * DAY + number * 9000
        # Every session has one pause, so that each driver is present in the baseline too.
        times = [start + gap * turn + 600 * (turn > 3) for turn in range(8)]
        calls = [cache.call(at, base + base // 50 * n, output) for n, at in enumerate(times)]
        yield Transcript(f"d{day}s{number}").turns(*calls).records


def second_day(*files):
    return run_json("postmortem", logs_of(*files), "--since", "2026-11-03", "--until", "2026-11-03")


@pytest.mark.parametrize(
    ("driver", "change"),
    [
        ("volume", {"sessions": 7}),
        ("context_size", {"base": 60_000}),
        ("model_price", {"model": "claude-opus-4-6"}),
        ("model_price", {"model": "claude-haiku-4-5"}),
        ("output", {"output": 3000}),
        ("idle_ttl", {"gap": 400}),
    ],
)
def test_the_one_thing_that_changed_gets_the_difference(driver, change):
    report = second_day(*day_of(0), *day_of(1, **change))
    difference = report["period"]["cost_usd"] - report["baseline"]["cost_usd"]
    assert abs(difference) > 0.1
    assert report["drivers"][0] == {"driver": driver, "usd": approx(difference, rel=0.001)}


def test_an_empty_baseline_leaves_volume_and_the_misses():
    report = second_day(*day_of(1, sessions=1))
    rebilled = 21_200 * (3.75 - 0.30) / 1e6
    found = {each["driver"]: each["usd"] for each in report["drivers"] if each["usd"]}
    assert found == approx(
        {"idle_ttl": rebilled, "volume": report["period"]["cost_usd"] - rebilled}
    )


def test_a_longer_baseline_is_compared_per_day():
    logs = logs_of(*day_of(0), *day_of(1), *day_of(2))
    dates = ("--since", "2026-11-04", "--baseline-since", "2026-11-02")
    report = run_json("postmortem", logs, *dates)
    assert (report["baseline_scale"], report["baseline"]["until"]) == (0.5, "2026-11-03")
    assert report["baseline"]["cost_usd"] == approx(report["period"]["cost_usd"])
    assert [each["usd"] for each in report["drivers"]] == approx(
        [0] * len(report["drivers"]), abs=1e-9
    )


@st.composite
def sides(draw):
    rows = []
    keys = st.tuples(st.sampled_from("ab"), st.sampled_from([None, "idle_ttl", "resume"]))
    for workload, cause in draw(st.sets(keys)):
        reused, fresh, output = (draw(st.integers(0, 10**9)) for _ in range(3))
        rate = draw(st.floats(1e-7, 1e-4))
        rebilled = reused * rate * draw(st.integers(0, 2000)) / 1000 if cause else 0
        search = draw(st.sampled_from([0, 0.03]))
        dollars = (
            reused * rate / 10,
            reused * rate,
            fresh * rate,
            output * rate * 5,
            search,
            rebilled,
        )
        rows.append(
            Sums(workload, cause, draw(st.integers(1, 10**5)), reused, fresh, output, *dollars)
        )
    return rows


def cost(rows):
    return fsum(
        r.reused_usd + r.fresh_usd + r.output_usd + r.search_usd + r.rebilled_usd for r in rows
    )


@settings(max_examples=150)
@given(sides(), sides(), st.sampled_from([1, 0.25, 7 / 3]))
def test_drivers_sum_to_the_change_and_swap_sign_with_the_periods(old, new, scale):
    rounding_usd = max(1e-7, 1e-13 * (cost(old) + cost(new)))
    total = fsum(each.usd for each in drivers(old, new, scale))
    assert total == approx(cost(new) - scale * cost(old), abs=rounding_usd)
    there, back = (
        {each.driver: each.usd for each in drivers(*pair)} for pair in ((old, new), (new, old))
    )
    # The logarithm of a ratio within 1e-9 of 1 has only seven good digits.
    for name in there.keys() | back.keys():
        assert there.get(name, 0) == approx(-back.get(name, 0), rel=1e-6, abs=rounding_usd)
