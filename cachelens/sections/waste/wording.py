"""Sentences about misses and their causes."""

from cachelens.core.units import percent, plural
from cachelens.diagnosis.causes import CAUSES, Trait
from cachelens.render.labels import capitalized
from cachelens.sections.spend import Totals
from cachelens.sections.spend.wording import cost
from cachelens.sections.waste import CauseTotal, Root

CACHING_NOTE = (
    "Text that was sent shortly before costs about a tenth: that is a cache hit. On a miss, the "
    "same text is billed in full again."
)


def conclusion(totals: Totals, causes: list[CauseTotal]) -> tuple[str, str]:
    """What was spent and wasted, and why; then what to do."""
    if not totals.requests:
        return "No calls match.", ""
    spent = cost(totals, totals.cost_usd, totals.input_equivalents)
    opening = f"{plural(totals.requests, 'call')} cost {spent}"
    if totals.is_priced and totals.unpriced_requests:
        opening += f" (without {totals.unpriced_requests:,} unpriced)"
    wasteful = [cause for cause in causes if not cause.is_expected]
    if not wasteful:
        return f"{opening}, and no avoidable cache miss was found.", ""
    main = wasteful[0]
    if totals.is_priced and totals.waste_usd is None:
        wasted = f"{plural(sum(cause.misses for cause in wasteful), 'cache miss')} had no price"
    else:
        amount = cost(totals, totals.waste_usd, totals.waste_equivalents)
        wasted = f"{amount} of it ({percent(totals.waste_share)}) was wasted on cache misses"
    size = cost(totals, main.rebilled_usd, main.rebilled_equivalents)
    why = (
        f"the logs show no cause for the largest part ({size})"
        if main.cause == "unexplained"
        else f"main cause: {CAUSES[main.cause].title.lower()} ({size})"
    )
    return f"{opening}, and {wasted}; {why}.", CAUSES[main.cause].fix


def root(fault: Root) -> str:
    is_said = Trait.ROOT_STANDS_ALONE in CAUSES[fault.cause].traits
    return capitalized(fault.root) + (
        ", on every call" if fault.is_on_every_call and not is_said else ""
    )
