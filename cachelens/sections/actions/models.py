"""Other models, which are priced beside the plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import fsum
from typing import NamedTuple

from cachelens.conversation.replay.policy import Policy
from cachelens.pricing.book import PriceBook
from cachelens.replay.candidates import Candidate
from cachelens.replay.uses import Use
from cachelens.replay.workloads import Owned, model_uses

_IN_USE_SHARE = 0.1  # of the latest calls' cost


class Switch(NamedTuple):
    candidate: Candidate
    model: str
    replaced: tuple[str, ...]  # the costliest first
    replaced_usd: float
    is_same_tier: bool


def switches(
    book: PriceBook, workloads: Owned, in_period: Sequence[Use], latest: Sequence[Use]
) -> Iterator[Switch]:
    """Yields the newest model of each tier that is in use, and one a step below the costliest."""
    costs, recent = _costs(in_period), _costs(latest)
    in_use = [name for name, usd in recent.items() if usd >= _IN_USE_SHARE * recent.total()]

    def switch(model: str, replaced: Sequence[str], is_same_tier: bool) -> Switch:
        policy = Policy(f"model:{model}", model=model, replaced_models=tuple(sorted(replaced)))
        usd = fsum(costs[each] for each in replaced)
        return Switch(Candidate("model", policy, workloads), model, (*replaced,), usd, is_same_tier)

    for newest in dict.fromkeys(filter(None, map(book.newest_model, in_use))):
        if older := [name for name, _ in costs.most_common() if book.newest_model(name) == newest]:
            yield switch(newest, older, is_same_tier=True)
    for name in [name for name, _ in costs.most_common() if name in in_use][:1]:
        if (cheaper := book.cheaper_model(name)) and cheaper != book.newest_model(name):
            yield switch(cheaper, [name], is_same_tier=False)


def _costs(found: Sequence[Use]) -> Counter[str]:
    costs = Counter[str]()
    for each in model_uses(found):
        costs[each.model_name] += each.cost_usd  # type: ignore[assignment]
    return costs
