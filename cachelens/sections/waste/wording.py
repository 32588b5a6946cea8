"""Sentences about misses and their causes."""

from cachelens.conversation.diagnosis.causes import CAUSES, Trait
from cachelens.core.records import Finding
from cachelens.core.units import count, percent, plural, usd
from cachelens.render.labels import capitalized
from cachelens.sections.spend import Totals
from cachelens.sections.spend.wording import calls_and_sums, cost
from cachelens.sections.waste import CauseTotal, Miss, PricedPart, Root

CACHING_NOTE = (
    "Text that was sent shortly before costs about a tenth: that is a cache hit. On a miss, the "
    "same text is billed in full again."
)
_LINKING_FIX = (
    "If these calls repeat text, log each request, or a conversation id, beside its usage."
)


def conclusion(totals: Totals, causes: list[CauseTotal]) -> tuple[str, str]:
    """What was spent and wasted, and why; then what to do."""
    if not totals.requests:
        return "No calls match.", ""
    spent = cost(totals, totals.cost_usd, totals.input_equivalents)
    opening = f"{calls_and_sums(totals)} cost {spent}"
    if totals.is_priced and totals.unpriced_requests:
        opening += f" (without {totals.unpriced_requests:,} unpriced)"
    wasteful = [cause for cause in causes if not cause.is_expected]
    if not wasteful:
        is_unlinked = totals.requests > max(1, totals.sums) and not (
            totals.can_show_misses or totals.requests_without_cache_counts
        )
        return f"{opening}{_no_miss(totals)}.", _LINKING_FIX * is_unlinked
    main = wasteful[0]
    if totals.is_priced and totals.waste_usd is None:
        lost = f"{plural(sum(cause.misses for cause in wasteful), 'cache miss')} had no price"
    else:
        amount = cost(totals, totals.waste_usd, totals.waste_equivalents)
        lost = f"{amount} of it ({percent(totals.waste_share)}) was wasted on cache misses"
    size = cost(totals, main.rebilled_usd, main.rebilled_equivalents)
    why = (
        f"the logs show no cause for the largest part ({size})"
        if main.cause == "unexplained"
        else f"main cause: {CAUSES[main.cause].title.lower()} ({size})"
    )
    return f"{opening}, and {lost}; {why}.", main.fix


def _no_miss(totals: Totals) -> str:
    blind = totals.requests_without_cache_counts
    if totals.sums == totals.requests:
        return ". The logs hold only sums, so a miss cannot be seen in them"
    if blind == totals.requests:
        return ". The logs have no cache counts, so a miss cannot be seen in them"
    if not totals.can_show_misses:
        return ". None is seen to continue another, so a miss cannot be seen in them"
    unseen = f", but {plural(blind, 'call')} had no cache counts" if blind else ""
    return f", and no avoidable cache miss was found{unseen}"


def wasted(totals: Totals) -> str:
    """As a figure on its own."""
    if not totals.can_show_misses:
        return "unknown"
    return cost(totals, totals.waste_usd, totals.waste_equivalents)


def root(fault: Root) -> str:
    is_said = Trait.ROOT_STANDS_ALONE in CAUSES[fault.cause].traits
    return capitalized(fault.root) + (
        ", on every call" if fault.is_on_every_call and not is_said else ""
    )


def one_per_endpoint(misses: list[Miss]) -> list[Miss]:
    first = {(each.endpoint, each.cause): each for each in reversed(misses)}
    return [
        each for each in misses if not each.endpoint or each is first[each.endpoint, each.cause]
    ]


def parts(found: list[PricedPart]) -> list[str]:
    """None for a miss that is all of one cause."""
    return [
        f"{count(each.rebilled_tokens)} tokens ({usd(each.rebilled_usd)}), "
        f"{CAUSES[each.cause].title.lower()}: {each.evidence}."
        for each in (found if found[1:] else ())
    ]


def other_rivals(rivals: list[Finding], found: list[PricedPart]) -> list[Finding]:
    return [each for each in rivals if all(each.cause != part.cause for part in found)]
