"""The cache model on a few steps, with no database. Rates are dollars per million tokens."""

from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from pytest import approx

from cachelens.clients.levers import PingRule
from cachelens.conversation.replay.billing import Biller
from cachelens.conversation.replay.history import Assumptions, Rewriter, shape_of
from cachelens.conversation.replay.policy import IN_FORCE, Defaults, Policy, parse_policy
from cachelens.conversation.replay.steps import Step, Tariff
from cachelens.conversation.replay.trials import Trial, savings
from cachelens.pricing.rates import Rates

RATES = Rates(input=4, cache_read=0.4, cache_write=5, long_write=8, output=20)
EXPLICIT = Tariff("m", (RATES,), does_cache=True, is_explicit=True, minimum_tokens=1000)


def following(previous_tokens, tokens, gap_seconds=5, cause=None):
    step = Step(
        2,
        tokens,
        cached_tokens=tokens,
        previous_key=1,
        previous_prompt_tokens=previous_tokens,
        previous_cached_tokens=previous_tokens,
        gap_seconds=gap_seconds,
        previous_idle_seconds=gap_seconds,
        idle_seconds=5,
        cause=cause,
    )
    step.interpret(floor_tokens=1000)
    return step


def microdollars(step, policy, tariff=EXPLICIT):
    policy = parse_policy(policy) if isinstance(policy, str) else policy
    return Biller(policy, tariff, tariff).bill(step)[0] * 1e6


@pytest.mark.parametrize(
    ("step", "policy", "expected"),
    [
        (following(9000, 10_000), IN_FORCE, 9000 * 0.4 + 1000 * 5),
        (following(9000, 10_000), "none", 10_000 * 4),
        (following(9000, 10_000), "ttl:1h", 9000 * 0.4 + 1000 * 8),
        (following(500, 900), "ttl:5m", 900 * 4),
        (following(900, 2000), "ttl:5m", 2000 * 5),
        (following(9000, 10_000, 600, "idle_ttl"), IN_FORCE, 10_000 * 5),
        (following(9000, 10_000, 600, "idle_ttl"), "ttl:1h", 9000 * 0.4 + 1000 * 8),
        (following(9000, 10_000, 3601, "idle_ttl"), "ttl:1h", 10_000 * 8),
        (following(9000, 10_000, 5, "tools_changed"), "ttl:1h", 10_000 * 8),
        (
            following(9000, 10_000, 5, "tools_changed"),
            Policy("fix", fixed_causes=("tools_changed",)),
            9000 * 0.4 + 1000 * 5,
        ),
    ],
)
def test_a_step_is_billed_as_the_provider_would(step, policy, expected):
    assert microdollars(step, policy) == approx(expected)


def test_the_tier_of_the_prompt_sets_the_rates_of_the_whole_call():
    tiered = EXPLICIT._replace(tiers=(RATES, RATES.times(2)._replace(above_tokens=10_000)))
    assert microdollars(following(9000, 10_000), IN_FORCE, tiered) == approx(3600 + 5000)
    assert microdollars(following(9000, 10_001), IN_FORCE, tiered) == approx(7200 + 10_010)


def thread_of(growths):
    """A first call, and then plain hits that grow by these sizes."""
    steps = [Step(0, 5000, 5000, tokens_usd=1, thread_id=1, started_at=0, idle_seconds=5)]
    for key, growth in enumerate(growths, 1):
        hit = following(steps[-1].prompt_tokens, steps[-1].prompt_tokens + growth)
        steps.append(structs.replace(hit, key=key, previous_key=key - 1, started_at=5 * key))
        steps[-1].thread_id, steps[-1].tokens_usd = 1, 1
    return steps


def saved_call_by_call(steps, policy):
    rewriter = Rewriter(policy, Assumptions(), shape_of(steps))
    prompts = {step.key: prompt for step, prompt in rewriter.rewrite(steps, {0: EXPLICIT})}
    before, after = (Biller(each, EXPLICIT, EXPLICIT) for each in (IN_FORCE, policy))
    return Counter(
        usd=sum(before.bill(s)[0] - after.bill(s, prompts.get(s.key))[0] for s in steps),
        compactions=sum(each.compactions for each in prompts.values()),
    )


@settings(max_examples=200)
@given(
    st.lists(st.integers(0, 9000), min_size=1, max_size=20),
    st.sampled_from(
        ["none", "ttl:1h", "compact:20k", "ttl:1h+compact:30k", "sliding:2", "stepped:6k-15k"]
    ).map(parse_policy),
)
def test_hits_that_are_billed_as_their_mean_cost_what_they_do_one_by_one(growths, policy):
    first, *hits = steps = thread_of(growths)
    expected = saved_call_by_call(steps, policy)
    hits = [structs.replace(each, mean_id=7) for each in hits]
    mean = following(
        fmean(each.previous_prompt_tokens for each in hits), fmean(h.prompt_tokens for h in hits)
    )
    mean.mean_id, mean.mean_of, mean.tokens_usd = 7, len(hits), 1
    trials, tariffs = {(0, 0): {1: Trial(policy)}}, {None: {0: EXPLICIT}}
    found = list(savings([first, *hits, mean], trials, tariffs))
    assert sum(each.usd for each in found) == approx(expected["usd"], abs=1e-12)
    assert sum(each.compactions for each in found) == expected["compactions"]


WITH_OPTIONS = EXPLICIT._replace(is_explicit=False, has_options=True)


def kept_for_half_a_day(gap_seconds):
    step = following(9000, 10_000, gap_seconds)
    step.previous_ttl_seconds, step.long_share = 43_200, 1
    return step


@pytest.mark.parametrize(
    ("step", "policy", "expected"),
    [
        (following(9000, 10_000), "none", 10_000 * 4),
        (following(9000, 10_000), "ttl:1h", 9000 * 0.4 + 1000 * 5),
        (following(9000, 10_000), "ttl:12h", 9000 * 0.4 + 1000 * 8),
        # A pause of three hours holds the end of the twelve one time in four.
        (following(9000, 10_000, 10_800, "idle_ttl"), "ttl:12h", 6750 * 0.4 + 3250 * 8),
        (following(9000, 10_000, 50_000, "idle_ttl"), "ttl:12h", 10_000 * 8),
        # The short lifetime is a minimum, so it cannot be what ended this one.
        (following(9000, 10_000, 900, "idle_ttl"), "ttl:12h", 10_000 * 8),
        (kept_for_half_a_day(900), "ttl:30m", 9000 * 0.4 + 1000 * 5),
        (kept_for_half_a_day(3600), "ttl:30m", 10_000 * 5),
    ],
)
def test_an_automatic_cache_with_options_takes_its_own_lifetimes(step, policy, expected):
    assert microdollars(step, policy, WITH_OPTIONS) == approx(expected)


@pytest.mark.parametrize(
    ("tokens", "model", "rate"), [(170_000, "m", 5), (175_000, "m", 0.4), (175_000, "old", 5)]
)
def test_a_client_may_ping_only_where_that_is_likely_to_pay(tokens, model, rate):
    """0.15 x (5 - 0.4) - 0.4 is $0.29 a million, which reaches five cents at 172,414 tokens."""
    rule = PingRule(return_chance=0.15, least_usd=0.05, unpinged_models="old")
    policy = structs.replace(parse_policy("keepalive:30"), ping_rule=rule)
    step, tariff = following(tokens, tokens, 400, "idle_ttl"), EXPLICIT._replace(model_name=model)
    assert microdollars(step, policy, tariff) == approx(tokens * rate)


@pytest.mark.parametrize(
    ("is_logged", "summary_usd"), [(True, 8000 * 4), (False, 36_000 + 100_000)]
)
def test_an_undone_compaction_saves_the_call_that_wrote_its_summary(is_logged, summary_usd):
    """With none logged, that call is taken to read the 90,000 tokens and write the 5,000 new."""
    _, grown = steps = thread_of([85_000])
    after = following(90_000, 10_000, gap_seconds=60, cause="compaction")
    after = structs.replace(after, key=2, thread_id=1, tokens_usd=1, started_at=65)
    after.auto_compacted_tokens = 91_000
    summarizing = Step(3, 8000, 0, tokens_usd=1, started_at=30, summarizing_usd=1, is_on=False)
    policy = Policy("", defaults=Defaults((("m", 200_000),)), undone_trigger_tokens=90_000)
    steps += [after, *[summarizing] * is_logged]
    (saved,) = savings(steps, {(0, 0): {1: Trial(policy)}}, {None: {0: EXPLICIT}})
    uncompacted_usd = grown.prompt_tokens * 0.4 + 1000 * 5
    assert saved.usd * 1e6 == approx(summary_usd + 10_000 * 5 - uncompacted_usd)
    assert saved.compactions == -1
