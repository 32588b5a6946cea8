"""Bills a made-up conversation, turn by turn, with the replay's model of the cache."""

from typing import NamedTuple

from msgspec import Struct

from cachelens.conversation.cache import outlasts
from cachelens.conversation.cost import costs_usd, tier_for
from cachelens.conversation.replay.billing import Biller
from cachelens.conversation.replay.history import Assumptions, Rewriter, shape_of
from cachelens.conversation.replay.policy import Policy
from cachelens.conversation.replay.steps import Step
from cachelens.pricing.book import PriceBook, Terms
from cachelens.replay.tariffs import switched_tariff


class Profile(Struct):
    model: str
    system_tokens: int
    exchange_tokens: int
    current_tokens: int
    gap_seconds: float
    fitted_threads: int | None = None


class Turn(NamedTuple):
    usd: float  # without its reply
    equivalents: float  # the same in uncached input tokens
    is_cached: bool


def turn_costs(book: PriceBook, profile: Profile, policy: Policy, length: int) -> list[Turn]:
    terms, steps = Terms(profile.model), _steps(profile, length)
    own = switched_tariff(book, terms, profile.model)
    biller = Biller(policy, own, switched_tariff(book, terms, policy.model or profile.model))
    rewriter = Rewriter(policy, Assumptions(), shape_of(steps))
    prompts = {step.key: prompt for step, prompt in rewriter.rewrite(steps, {0: own})}
    turns = []
    for step in steps:
        prompt = prompts.get(step.key)
        usd, cached_tokens = biller.bill(step, prompt)
        rates = tier_for(biller.tiers, prompt.tokens if prompt else step.prompt_tokens)
        usd -= sum(costs_usd(rates, output=step.output_tokens))
        turns.append(Turn(usd, usd * 1e6 / rates.input if rates.input else 0, cached_tokens > 0))
    return turns


def _steps(profile: Profile, length: int) -> list[Step]:
    steps: list[Step] = []
    output_tokens = max(profile.exchange_tokens - profile.current_tokens, 0)
    for turn in range(length):
        tokens = profile.system_tokens + turn * profile.exchange_tokens + profile.current_tokens
        step = Step(turn, tokens, tokens, 0, output_tokens, base_tokens=profile.system_tokens)
        if steps:
            previous = steps[-1]
            step.previous_key, step.previous_output_tokens = turn - 1, output_tokens
            step.previous_prompt_tokens = step.previous_cached_tokens = previous.prompt_tokens
            step.gap_seconds = step.previous_idle_seconds = profile.gap_seconds
            previous.idle_seconds = profile.gap_seconds
            step.has_expired = outlasts(step.gap_seconds, previous.ttl_seconds)
        steps.append(step)
    return steps
