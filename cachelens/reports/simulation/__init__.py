"""Everything that `cachelens simulate` reports. Replies' output is not in its costs."""

from collections.abc import Sequence
from itertools import accumulate, combinations
from math import fsum
from statistics import median
from typing import Any

from msgspec import Struct, structs

from cachelens.conversation.replay.history import shape_of
from cachelens.conversation.replay.policy import Policy, parse_policy
from cachelens.core.errors import CachelensError, UsageError
from cachelens.pricing.book import PriceBook
from cachelens.replay.parcels import selected_histories
from cachelens.replay.settings import describe
from cachelens.replay.tariffs import check_priced
from cachelens.reports.simulation.turns import Profile, turn_costs
from cachelens.results.calls import Calls

MAX_TURNS = 10_000
MAX_LENGTHS = 20
MAX_PART_TOKENS = 2_000_000
DEFAULT_TURNS = (20, 40, 100)
DEFAULT_GAP_SECONDS = 30
_DEFAULT_POLICIES = ("none", "ttl:5m", "ttl:1h", "fixed:6")
_SAME_USD = 1e-12


class Curve(Struct):
    policy: str
    cost_usd: dict[str, float]  # by the number of turns
    description: str
    drops_context: bool
    first_cached_turn: int | None
    turn_usd: list[float]
    turn_equivalents: list[float]  # in uncached input tokens


class Overtaking(Struct):
    """From this turn to the last, `cheaper` has cost less in total. Before, it had cost more."""

    turn: int
    cheaper: str
    dearer: str


class Simulation(Struct, kw_only=True):
    threshold_turn: int | None
    minimum_tokens: int | None
    profile: Profile
    policies: list[Curve]
    crossings: list[Overtaking]
    warnings: list[str]


def profile_of(given: dict[str, Any], calls: Calls | None) -> Profile:
    fields = (_fitted(calls) if calls else {"gap_seconds": DEFAULT_GAP_SECONDS}) | given
    for name in ("model", "system_tokens", "exchange_tokens", "current_tokens"):
        if fields.get(name) is None:
            option = f"--{name.removesuffix('_tokens')}"
            raise UsageError(f"{option} is missing" + ("" if calls else "; or give --from-logs"))
        if name != "model" and not 0 <= fields[name] <= MAX_PART_TOKENS:
            raise UsageError(f"sizes are from 0 to {MAX_PART_TOKENS:,} tokens")
    return Profile(**fields)


def _fitted(calls: Calls) -> dict[str, Any]:
    """The medians over the threads that grew."""
    shapes = [each for each in map(shape_of, selected_histories(calls)) if each.exchange_tokens]
    if not shapes:
        raise CachelensError("these logs hold no conversation that grows from call to call")
    system, exchange, current, _ = (round(median(sizes)) for sizes in zip(*shapes, strict=True))
    model, gap_seconds = calls.tuples(
        "SELECT mode(model_name ORDER BY model_name), median(gap_seconds) FROM $selected"
    )[0]
    gap_seconds = DEFAULT_GAP_SECONDS if gap_seconds is None else gap_seconds
    return structs.asdict(Profile(model, system, exchange, current, gap_seconds, len(shapes)))


def simulate(
    book: PriceBook, profile: Profile, lengths: Sequence[int], given: Sequence[Policy]
) -> Simulation:
    if not 0 < len(lengths) <= MAX_LENGTHS or not all(0 < n <= MAX_TURNS for n in lengths):
        raise UsageError(f"--turns takes up to {MAX_LENGTHS} numbers from 1 to {MAX_TURNS:,}")
    check_priced(book, profile.model)
    policies = list(given) or [parse_policy(name) for name in _DEFAULT_POLICIES]
    lengths, longest = sorted(set(lengths)), max(lengths)
    rules = book.cache_rules(profile.model)
    curves = []
    for policy in policies:
        if policy.model:
            check_priced(book, policy.model)
        # The curve comes from a longer conversation: pings after the end are no turn's cost.
        costs, equivalents, cached = zip(
            *turn_costs(book, profile, policy, longest + 1)[:-1], strict=True
        )
        totals = {
            str(n): fsum(each.usd for each in turn_costs(book, profile, policy, n)) for n in lengths
        }
        first_cached = cached.index(True) + 1 if any(cached) else None
        curves.append(
            Curve(
                policy.name,
                totals,
                describe(policy),
                policy.drops_context,
                first_cached,
                [*costs],
                [*equivalents],
            )
        )
    return Simulation(
        threshold_turn=_threshold_turn(profile, rules.minimum_tokens),
        minimum_tokens=rules.minimum_tokens,
        profile=profile,
        policies=curves,
        crossings=_crossings(curves),
        warnings=_caveats(profile, rules.style),
    )


def _threshold_turn(profile: Profile, minimum_tokens: int | None) -> int | None:
    """The first turn on which the whole history reaches the minimum."""
    if minimum_tokens is None:
        return None
    missing = minimum_tokens - profile.system_tokens - profile.current_tokens
    if missing <= 0:
        return 1
    return 1 - (-missing // profile.exchange_tokens) if profile.exchange_tokens else None


def _crossings(curves: list[Curve]) -> list[Overtaking]:
    found = []
    for one, other in combinations(curves, 2):
        leads = list(accumulate(b - a for a, b in zip(one.turn_usd, other.turn_usd, strict=True)))
        sign = 1 if leads[-1] > 0 else -1
        behind = [turn for turn, lead in enumerate(leads, 1) if sign * lead < -_SAME_USD]
        if behind and abs(leads[-1]) > _SAME_USD:
            cheaper, dearer = (one, other)[::sign]
            found.append(Overtaking(behind[-1] + 1, cheaper.policy, dearer.policy))
    return sorted(found, key=lambda each: each.turn)


def _caveats(profile: Profile, style: str | None) -> list[str]:
    if style is None:
        return [f"No cache rules are known for {profile.model}, so nothing is cached here."]
    if style in ("automatic", "best_effort"):
        return [
            f"The provider manages the cache of {profile.model}, so none, ttl and keepalive change "
            "nothing. It is taken to last 5 minutes."
        ]
    return []
