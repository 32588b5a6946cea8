"""The cache model: what a call would have read, written and cost under a policy.

A call reads what its predecessor cached, if that reached the model's minimum, is unchanged and has
not expired. It writes the rest. Whatever the policy does not govern is repeated from the log: a
miss with another cause, a prefix that other threads kept warm, a cache that outlived its lifetime,
and tokens past the last breakpoint.
"""

import re
from math import inf

from cachelens.conversation.cache import outlasts
from cachelens.conversation.cost import costs_usd, tier_for
from cachelens.conversation.replay.history import Prompt
from cachelens.conversation.replay.policy import Policy
from cachelens.conversation.replay.steps import Step, Tariff
from cachelens.core.lifetimes import SHORT_RETENTION_SECONDS, SHORT_TTL_SECONDS
from cachelens.pricing.rates import Rates

PING_SHARE = 0.9  # of the lifetime, after which a keep-alive ping goes out and renews the cache
PAUSE_SECONDS = PING_SHARE * SHORT_TTL_SECONDS  # before this, no cache expires or is pinged


def may_be_pinged(step: Step) -> bool:
    """Whether a pause lies before or after the step. If not, a keep-alive changes nothing there."""
    has_waited = step.gap_seconds is not None and step.previous_idle_seconds >= PAUSE_SECONDS
    return has_waited or step.idle_seconds >= PAUSE_SECONDS


class Biller:
    """Bills the calls of one tariff under one policy."""

    def __init__(self, policy: Policy, logged: Tariff, used: Tariff) -> None:
        """`used` is the tariff under the policy. It has other rates if the policy names a model."""
        self._policy, self._logged = policy, logged
        _, self.tiers, self._does_cache, self._is_explicit, self._minimum_tokens, has_options = used
        if policy.replaced_models and logged.model_name not in policy.replaced_models:
            self.tiers = ()
        if has_options and policy.caching is False:
            self._does_cache = False
        self._retention_seconds = policy.retention_seconds if has_options else None
        # An automatic cache takes none of Claude's lifetimes, and cannot be kept alive.
        self._ttl_seconds = policy.ttl_seconds if self._is_explicit else None
        self._pinged_seconds = policy.keepalive_seconds if self._is_explicit else None
        if (rule := policy.ping_rule) and re.fullmatch(
            rule.unpinged_models, used.model_name or "?"
        ):
            self._pinged_seconds = None
        # Tokens past the last breakpoint stay there, unless the policy moves the breakpoint.
        self._keeps_tail = (
            self._is_explicit and logged.is_explicit and not policy.caches_whole_prompt
        )
        has_one_model = policy.model and not policy.replaced_models
        self.fixed_causes = {*policy.fixed_causes, *["model_switch"] * bool(has_one_model)}
        self._long_share: float | None = None  # None is as logged
        if self._ttl_seconds or self._is_explicit != logged.is_explicit:
            self._long_share = (self._ttl_seconds or 0) > SHORT_TTL_SECONDS
        if self._retention_seconds:
            self._long_share = self._retention_seconds > SHORT_RETENTION_SECONDS

    def bill(self, step: Step, prompt: Prompt | None = None) -> tuple[float, int]:
        """Returns what the call's tokens cost, and how many of them it read or wrote.

        With no `prompt`, the call sends what was logged.
        """
        policy, minimum = self._policy, self._minimum_tokens
        fault, is_cut = step.fault, step.is_cut
        if prompt is None:
            tokens, previous_tokens = step.prompt_tokens, step.previous_prompt_tokens
            shared, kept = step.shared_tokens, None
        elif prompt.is_spared:
            return 0, 0
        else:
            tokens, previous_tokens = prompt.tokens, prompt.previous_tokens
            shared, kept = prompt.shared_tokens, prompt.kept_tokens
            fault, is_cut = None if prompt.is_undone else fault, False
        mends = policy.mends_shared_prompt and step.common_tokens is not None

        # How far the breakpoints of this call and of the one before reach.
        marked, previous_marked = tokens, previous_tokens or 0
        if self._keeps_tail:
            marked -= self._tail_tokens(step.prompt_tokens, step.cached_tokens)
            if step.previous_prompt_tokens is not None:
                previous_marked -= self._tail_tokens(
                    step.previous_prompt_tokens, step.previous_cached_tokens
                )
        if step.common_tokens is not None:
            previous_marked = step.common_tokens
            if self._is_explicit and (mends or (policy.caching and not step.cached_tokens)):
                marked = step.common_tokens
        is_caching = self._does_cache and (step.has_cache_counts or bool(policy.model))
        if is_caching and self._is_explicit:
            is_on = step.is_on or mends or not self._logged.is_explicit
            is_caching = is_on if policy.caching is None else policy.caching
        cacheable = marked if is_caching and marked >= minimum else 0

        # What it finds in the cache.
        lifetime = self._ttl_seconds or step.previous_ttl_seconds
        if self._is_explicit:
            alive_share: float = self._is_alive(step, lifetime, previous_marked)
        else:
            alive_share = self._retained_share(step)
        is_alive = alive_share > 0
        is_fixed = fault in self.fixed_causes
        is_intact = is_alive and not (
            is_cut or (fault and not is_fixed) or (step.is_flawed and not mends)
        )
        read = previous_marked if kept is None or kept > previous_marked else kept
        if not is_intact or read < minimum:
            read = 0
        if is_fixed and fault == "concurrent_write":
            read = max(read, shared + step.rebilled_tokens * (step.cause == fault))
        elif shared and previous_tokens is None and step.common_tokens is None:
            read = max(read, shared)
        elif shared and (is_alive or lifetime >= step.previous_ttl_seconds):
            read = max(read, shared if kept is None else min(shared, kept))
        if read > cacheable:
            read = cacheable
        has_written = self._is_explicit or step.has_written
        if self._retention_seconds and step.has_expired:
            read = round(alive_share * read + (1 - alive_share) * min(shared, read))
        elif self._retention_seconds and not is_alive:
            read, has_written = 0, True
        written = cacheable - read if has_written else 0

        rates = self.tiers[0] if len(self.tiers) == 1 else tier_for(self.tiers, tokens)
        long_written = written * (step.long_share if self._long_share is None else self._long_share)
        uncached, pinged = tokens - read - written, 0
        if self._pinged_seconds:
            own_lifetime = self._ttl_seconds or step.ttl_seconds
            pinged = cacheable * self._pings(step.idle_seconds, own_lifetime, cacheable)
        usd = sum(
            costs_usd(rates, uncached, read + pinged, written, long_written, step.output_tokens)
        )
        if prompt and (prompt.summary_tokens or prompt.idle_summary_tokens or prompt.extra_calls):
            warm_tokens = max(previous_marked, 0) if is_caching and is_intact else 0
            usd += _added_calls_usd(rates, step, prompt, cacheable, warm_tokens)
        if prompt and prompt.spared_summary_tokens:
            read_tokens, summary = step.previous_prompt_tokens or 0, prompt.spared_summary_tokens
            usd -= sum(costs_usd(rates, read=read_tokens, output=summary))
        return usd if policy.model else usd * step.rate_ratio, read + written

    def linear_sizes(self, tokens: int) -> tuple[float, float]:
        """The range of sizes around this one in which no minimum lies, and no tier begins."""
        edges = [self._minimum_tokens - 1, *(tier.above_tokens for tier in self.tiers)]
        below = max((each for each in edges if each < tokens), default=-1)
        return max(below + 1, 1), min((each for each in edges if each >= tokens), default=inf)

    def _tail_tokens(self, prompt_tokens: int, cached_tokens: int) -> int:
        """How many of a logged prompt's tokens lay past its last breakpoint, and would again."""
        if cached_tokens:
            return prompt_tokens - cached_tokens
        is_short = prompt_tokens < self._logged.minimum_tokens
        return 0 if self._policy.caching or is_short else prompt_tokens

    def _retained_share(self, step: Step) -> float:
        """The chance that an automatic cache still holds what the call before left there."""
        lifetime, gap_seconds = self._retention_seconds, step.gap_seconds or 0
        if not lifetime or gap_seconds <= SHORT_RETENTION_SECONDS:
            return not step.has_expired
        if not step.has_expired:
            return lifetime >= step.previous_ttl_seconds
        # A read does not renew the long lifetime, so its end may fall into any pause.
        return max(0, 1 - gap_seconds / lifetime) if lifetime > step.previous_ttl_seconds else 0

    def _is_alive(self, step: Step, lifetime: int, cached_tokens: int) -> bool:
        """Whether an explicit cache still holds what the call before left there."""
        # A cache that the logs show outliving its lifetime would have done so again.
        has_lasted = (
            self._logged.is_explicit and step.previous_cached_tokens and not step.has_expired
        )
        if has_lasted and lifetime >= step.previous_ttl_seconds:
            return True
        if step.gap_seconds is None:
            return not step.has_expired
        pings = self._pings(step.previous_idle_seconds, lifetime, cached_tokens)
        return not outlasts(step.gap_seconds, (1 + PING_SHARE * pings) * lifetime)

    def _pings(self, idle_seconds: float, lifetime: int, cached_tokens: int) -> int:
        """Returns how many keep-alive pings go out in a pause. Each reads the whole cached prefix.

        A client cannot know that a call was its thread's last, so it pings after that one too. Pi
        has a `ping_rule`: it pings only if the rewrite that a ping may save, weighed by the chance
        that the user returns, is worth enough more than the ping. On Opus 5.6 that takes 96,000
        tokens.
        """
        most_seconds = self._pinged_seconds
        if not most_seconds or idle_seconds < PAUSE_SECONDS:
            return 0
        if rule := self._policy.ping_rule:
            rates = tier_for(self.tiers, cached_tokens)
            _, read_usd, write_usd, _ = costs_usd(rates, read=cached_tokens, written=cached_tokens)
            if rule.return_chance * (write_usd - read_usd) - read_usd < rule.least_usd:
                return 0
        pinged_seconds = idle_seconds if idle_seconds < most_seconds else most_seconds
        return int(pinged_seconds / (PING_SHARE * lifetime))


def _added_calls_usd(
    rates: Rates, step: Step, prompt: Prompt, cacheable: int, warm_tokens: int
) -> float:
    """The calls that the policy adds: compactions, and those that fetch what a limit cut off."""
    # A compaction reads the history, from the cache if that is warm, and writes a summary.
    read = 0 if prompt.is_summarized_uncached else min(warm_tokens, prompt.summarized_tokens)
    usd = sum(costs_usd(rates, prompt.summarized_tokens - read, read, output=prompt.summary_tokens))
    uncached = prompt.tokens - cacheable
    if prompt.idle_summary_tokens:
        usd += sum(
            costs_usd(
                rates, uncached + step.output_tokens, cacheable, output=prompt.idle_summary_tokens
            )
        )
    return usd + prompt.extra_calls * sum(costs_usd(rates, uncached, cacheable))
