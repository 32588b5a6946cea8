"""The policies that are worth trying on the logs, and the choice among a lever's values."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec import Struct, structs

from cachelens.clients.levers import SizeLever
from cachelens.conversation.diagnosis.causes import Trait, causes_with
from cachelens.conversation.replay.policy import NO_CHANGE, WHOLE_PROMPT, Policy, parse_policy
from cachelens.core.lifetimes import (
    LONG_TTL_SECONDS,
    RETENTION_SECONDS,
    SHORT_TTL_SECONDS,
    TTL_SECONDS,
)
from cachelens.replay.endpoints import MENDED_CAUSES, Endpoint
from cachelens.replay.replayer import Change, Effect, Side
from cachelens.replay.uses import ByWorkload, Waste
from cachelens.replay.workloads import Owned, Workload, by_owner

T = TypeVar("T")
NOTABLE_SHARE = 0.005  # of the cost: less is within the replay's own error
KNEE_SHARE = 0.75  # of the largest saving, that a milder value must keep to be chosen instead
_COMPACT_TOKENS = [n * 1000 for n in (50, 75, 100, 125, 150, 200, 250, 300, 400, 600)]
_SPARE_RATIO = 1.5  # of the largest size that is tried to the largest prompt
_OWN_LIMITS = [SizeLever([], tried_tokens=[5000, 10_000])]
_KEEPALIVE_MINUTES = {"5m": (15, 30, 60), "1h": (60, 120, 240)}
_STEP_RATIOS = (1.5, 2, 3)  # of the size at which a history is cut to the size that it is cut to
SHORT_WINDOW = parse_policy("fixed:6")  # often all that a chat's replies need
UPGRADE = "upgrade"
_NO_FIX = {*causes_with(Trait.REPLAYED), *causes_with(Trait.LAST_RESORT)}


class Candidate(Struct, frozen=True, dict=True, cache_hash=True):
    lever: str
    policy: Policy
    workloads: Owned
    cause: str | None = None  # of misses, that it ends
    is_for_all: bool = False  # who use its agent, through the managed settings

    @cached_property
    def choice(self) -> Hashable:
        """Candidates that agree in this are alternatives. An agent's users choose together."""
        first, lifetime = self.workloads[0], self.workloads[0].levers.long_ttl
        if not first.is_agent:
            return self.lever, self.workloads
        is_apart = bool(self.lever == "lifetime" and lifetime and lifetime.subagent_key)
        return (
            self.lever,
            first.source,
            is_apart and frozenset(e.is_subagent for e in self.workloads),
        )

    def by_owner(self) -> "list[Candidate]":
        return [Candidate(self.lever, self.policy, e, self.cause) for e in by_owner(self.workloads)]

    @cached_property
    def change(self) -> Change:
        if self.lever == UPGRADE:
            sides = (Side(w, w.baseline, w.outdated_baseline or w.baseline) for w in self.workloads)
            return Change(tuple(sides))
        return Change.of(self.policy, self.workloads)

    @cached_property
    def judged(self) -> Change:
        """A value is chosen by the low end of its range, which favours fewer compactions.

        At its low end a limit on tool results saves nothing, whatever its value.
        """
        is_limit = self.policy.output_limits
        return self.change if is_limit else structs.replace(self.change, outlook="worst")

    def ends(self, cause: str) -> bool:
        return cause in MENDED_CAUSES if self.policy.mends_shared_prompt else cause == self.cause

    @property
    def shown_cause(self) -> str | None:
        """Returns the cause whose misses are its evidence. A longer lifetime ends expiries."""
        policy = self.policy
        seconds = max(policy.ttl_seconds or 0, policy.retention_seconds or 0)
        is_longer = policy.keepalive_seconds or seconds >= LONG_TTL_SECONDS
        return self.cause or ("idle_ttl" if is_longer else None)

    @property
    def is_fix(self) -> bool:
        """Whether the candidate ends a cause, and so is no policy that a user could type."""
        return self.lever == self.cause


def candidates(workloads: Sequence[Workload], wastes: ByWorkload[Waste]) -> Iterator[Candidate]:
    """Yields the changes that are not yet in force. A client may have no setting for some."""
    for owned in by_owner(workloads):
        wasted = wastes.of(*owned)
        if any(each.outdated_baseline for each in owned):
            yield Candidate(UPGRADE, NO_CHANGE, owned)
        yield from _lifetimes(owned, wasted)
        yield from _retentions(owned)
        if owned[0].endpoint:
            yield from _mends(owned, owned[0].endpoint)
            wasted = [each for each in wasted if each.cause not in MENDED_CAUSES]
        else:
            yield from _sizes(owned)
        yield from _fixes(owned, wasted)


def knee(options: Sequence[T], effect: Callable[[T], Effect]) -> T:
    """Returns the mildest way to drop context that keeps most of the largest saving.

    Of equals it takes the last.
    """
    largest_usd = max(effect(each).saving_usd for each in options)
    enough_usd = min(largest_usd, KNEE_SHARE * largest_usd)
    return min(
        (each for each in reversed(options) if effect(each).saving_usd >= enough_usd),
        key=lambda each: (effect(each).compactions, effect(each).saving_usd),
    )


def _lifetimes(owned: Owned, wasted: Sequence[Waste]) -> Iterator[Candidate]:
    # An agent that writes no cache has no use for a lifetime. Own code can ask for both at once.
    asking = tuple(e for e in owned if e.asks_for_cache and (e.write_tokens or not e.is_agent))
    lever = owned[0].levers.long_ttl
    scopes = [(each,) for each in asking] if lever and lever.subagent_key else [asking]
    expiring = {each.workload for each in wasted if each.cause == "idle_ttl"}
    # A flawed endpoint's lifetime is part of its fix.
    is_flawed = owned[0].endpoint and owned[0].endpoint.flaws
    for scope in () if is_flawed else filter(None, scopes):
        main = scope[0]
        # With nothing written, the default lifetime is the fix for `cache_not_requested`.
        in_force = main.ttl_seconds if main.write_tokens else SHORT_TTL_SECONDS
        for ttl, seconds in TTL_SECONDS.items():
            names = [] if seconds == in_force else [f"ttl:{ttl}"]
            if any(each.id in expiring for each in scope) and not main.has_keepalive:
                names += [f"ttl:{ttl}+keepalive:{minutes}" for minutes in _KEEPALIVE_MINUTES[ttl]]
            yield from (Candidate("lifetime", parse_policy(name), scope) for name in names)
    # Where reads are twice the writes, even the dearer lifetime has paid for itself.
    if any(each.read_tokens < 2 * each.write_tokens for each in asking):
        yield Candidate("lifetime", parse_policy("none"), asking)


def _retentions(owned: Owned) -> Iterator[Candidate]:
    """No agent has a setting for the options of an automatic cache."""
    if (first := owned[0]).is_agent or not any(each.has_options for each in owned):
        return
    names = [f"ttl:{ttl}" for ttl, s in RETENTION_SECONDS.items() if s != first.retention_seconds]
    if any(each.asks_for_cache for each in owned):  # each kind of cache then gets its own lifetime
        yield from (Candidate("retention", parse_policy(name), owned) for name in names)
        return
    yield Candidate("lifetime", parse_policy("none"), owned)
    flaws = first.endpoint.flaws if first.endpoint else ()
    for name in names:
        yield Candidate("lifetime", parse_policy(name), owned)
        if flaws:
            yield Candidate("lifetime", parse_policy(f"prefix+{name}"), owned, flaws[0].cause)


def _mends(owned: Owned, endpoint: Endpoint) -> Iterator[Candidate]:
    for flaw in endpoint.flaws[:1]:
        for name in (
            [f"prefix+ttl:{ttl}" for ttl in TTL_SECONDS] if endpoint.is_explicit else ["prefix"]
        ):
            yield Candidate("lifetime", parse_policy(name), owned, flaw.cause)


def _sizes(owned: Owned) -> Iterator[Candidate]:
    levers = owned[0].levers
    # Some sizes above every prompt too, so that stored replays hold when a prompt grows past one.
    most_tokens = _SPARE_RATIO * max(each.largest_prompt_tokens for each in owned)
    compact_tokens = (levers.compact and levers.compact.tried_tokens) or _COMPACT_TOKENS
    names = {"compact": [f"compact:{tokens}" for tokens in compact_tokens if tokens < most_tokens]}
    if levers.idle:
        names["idle"] = [f"idle:{tokens}" for tokens in levers.idle.tried_tokens]
    limits = levers.limits if owned[0].is_agent else _OWN_LIMITS
    for limit in limits if any(each.has_large_results for each in owned) else ():
        names[limit.lever_name] = [f"{limit.lever_name}{tokens}" for tokens in limit.tried_tokens]
    pairs = SHORT_WINDOW.window_pairs or 0
    is_chat = any(each.cut_to_tokens or each.most_turns > pairs for each in owned)
    is_short_already = 0 < max(each.latest_turns for each in owned) <= pairs
    if is_chat and not (is_short_already or owned[0].is_agent):
        names[SHORT_WINDOW.name] = [SHORT_WINDOW.name]
    for lever, alternatives in names.items():
        yield from (Candidate(lever, parse_policy(name), owned) for name in alternatives)


def _fixes(owned: Owned, wasted: Sequence[Waste]) -> Iterator[Candidate]:
    for cause in sorted({each.cause for each in wasted}):
        if cause == WHOLE_PROMPT.name:
            yield Candidate(cause, WHOLE_PROMPT, owned, cause)
        elif cause in causes_with(Trait.DROPS_OLDEST):
            yield from _rarer_cuts(owned, cause)
        elif cause not in _NO_FIX:
            yield Candidate(cause, Policy(cause, fixed_causes=(cause,)), owned, cause)


def _rarer_cuts(owned: Owned, cause: str) -> Iterator[Candidate]:
    """To the size that the history is cut to now, so that no call sees less of it."""
    low = max(100, round(max(each.cut_to_tokens or 0 for each in owned), -2))
    largest = max(each.largest_prompt_tokens for each in owned)
    for high in sorted({round(max(ratio * low, largest) + 50, -2) for ratio in _STEP_RATIOS}):
        yield Candidate("window", parse_policy(f"stepped:{low}-{high:.0f}"), owned, cause)
