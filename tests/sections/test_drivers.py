from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from cachelens.sections.comparison.driver_wording import driver_measure, driver_title
from cachelens.sections.comparison.drivers import drivers
from cachelens.sections.comparison.factors import Sums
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
    largest = report["drivers"][0]
    assert (largest["driver"], largest["usd"]) == (driver, approx(difference, rel=0.001))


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
        missed = reused * draw(st.integers(0, 1000)) // 1000 if cause else 0
        search = draw(st.sampled_from([0, 0.03]))
        dollars = reused * rate / 10, missed * rate, fresh * rate, output * rate * 5, search
        calls = draw(st.integers(1, 10**5))
        rows.append(Sums(workload, None, cause, calls, reused, missed, fresh, output, *dollars))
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


@settings(max_examples=150)
@given(sides(), sides(), st.sampled_from([1, 0.25]))
def test_each_measure_moves_as_its_dollars_do(old, new, scale):
    for each in drivers(old, new, scale):
        if abs(each.usd) > 1e-6:
            assert (each.after - each.before) * each.usd > 0


def workload(team, calls, reused=0, fresh=0, missed=0):
    """Tokens are per call. A million cost $1 read, $10 new, and $9 more when re-billed."""
    tokens = calls * reused, calls * missed, calls * fresh
    dollars = (size * rate / 1e6 for size, rate in zip(tokens, (1, 9, 10), strict=True))
    return Sums("litellm", team, "idle_ttl" if missed else None, calls, *tokens, 0, *dollars, 0, 0)


def told(old, new):
    found = (each for each in drivers(old, new) if abs(each.usd) > 1e-9)
    return {driver_title(each): (driver_measure(each), each.usd) for each in found}


def test_fewer_calls_that_cost_more_are_a_shift_between_workloads():
    old = [workload("agent", 20, fresh=100_000), workload("faq", 273, fresh=1000)]
    new = [workload("agent", 30, fresh=100_000), workload("faq", 258, fresh=1000)]
    assert told(old, new) == {
        "Shift to costlier workloads": (
            "LiteLLM, team agent: 6.8% → 10% of the calls",
            approx(10 * 1 - 15 * 0.01),
        )
    }


def test_a_flood_of_cheap_calls_hides_neither_its_own_size_nor_another_teams_growth():
    old = [workload("agent", 100, fresh=100_000)]
    new = [workload("agent", 100, fresh=200_000), workload("faq", 1000, fresh=1000)]
    assert told(old, new) == {
        "More new text per call, in one workload": (
            "LiteLLM, team agent: 100,000 → 200,000 new tokens a call",
            approx(100),
        ),
        "More calls": ("100 → 1,100 calls", approx(10)),
    }


def test_a_smaller_prompt_that_costs_more_names_the_part_that_grew():
    old, new = [workload(None, 100, 50_000, 1000)], [workload(None, 100, 45_000, 2000)]
    assert told(old, new) == {
        "More new text per call": ("1,000 → 2,000 new tokens a call", approx(1 - 0.5))
    }


def test_a_cause_that_costs_more_on_far_more_calls_is_a_smaller_share():
    old, new = (
        [workload(None, 100, 10_000, missed=4000)],
        [workload(None, 300, 10_000, missed=2000)],
    )
    measure, usd = told(old, new)["Cache expired during a pause, a smaller share"]
    assert measure == "40% → 20% of the repeated text re-billed ($3.60 → $5.40)" and usd < 0
