from statistics import variance

import pytest
from pytest import approx

import cachelens
from tests.conftest import logs_of, run, run_json
from tools.simulated.clients import Transcript
from tools.simulated.provider import DAY, Cache, Usage

AT = "--at", "2026-11-12", "--timezone", "UTC"


def sessions(first_day, thousands, per_day=1):
    """One call each, at $3 a million tokens."""
    usages = (
        Usage(f"msg_01d{first_day}n{n}", (first_day + n // per_day) * DAY, 1000 * size, output=0)
        for n, size in enumerate(thousands)
    )
    return [Transcript(each.id).turns(each).records for each in usages]


BEFORE = [90, 95, 100, 105, 110]


def test_cheaper_calls_are_cheaper_though_there_are_more_of_them():
    after = [53, 58, 63, 68, 73] * 4
    logs = logs_of(*sessions(0, BEFORE), *sessions(10, after, per_day=4))
    report = run_json("compare", logs, *AT)
    names = (
        "requests",
        "active_days",
        "cost_usd",
        "usd_per_call",
        "mean_prompt_tokens",
        "waste_share",
    )
    assert [report["before"][name] for name in names] == approx([5, 5, 1.5, 0.3, 100_000, 0])
    assert [report["after"][name] for name in names] == approx([20, 5, 3.78, 0.189, 63_000, 0])
    per_call, per_day = report["differences"][:2]
    # With one call in a session, the jackknife gives the textbook error of a mean.
    error = (variance(BEFORE) / 5 + variance(after) / 20) ** 0.5 * 0.003
    assert per_call["margin"] == approx(2.776 * error, rel=0.002)
    assert (per_call["verdict"], per_day["verdict"]) == ("lower", "higher")
    assert "a call has cost 37% less" in run("compare", logs, *AT).stdout.splitlines()[0]


@pytest.mark.parametrize(
    ("after", "sentence"),
    [
        ([60, 80, 95, 110, 130], "within the usual variation"),
        ([10, 10], "Too little data to tell"),
        ([], "Too little data: the logs have no priced call from 12 Nov 2026"),
    ],
)
def test_no_effect_is_claimed_from_noise_or_too_little_data(after, sentence):
    with cachelens.load(
        logs_of(*sessions(0, BEFORE), *sessions(10, after)), timezone="UTC"
    ) as logs:
        assert sentence in logs.compare("2026-11-12").to_html()


def test_misses_are_shown_as_a_share_of_calls_and_at_what_they_did_cost():
    cache = Cache("x")
    paused = Transcript().turns(cache.call(0, 10_000, 0), cache.call(900, 10_000, 0))
    text = run("compare", logs_of(paused.records, *sessions(10, [50])), *AT).stdout
    # One of two calls re-bills 10,000 tokens at $3.45 a million.
    assert "Cache expired during a pause 50% 0% $0.0345 $0.0000" in " ".join(text.split())
