"""Sentences about replayed policies."""

from cachelens.core.units import percent, plural, share, usd
from cachelens.replay.candidates import NOTABLE_SHARE, knee
from cachelens.replay.replayer import Effect
from cachelens.reports.whatif import Outcome, ThreadGroup, WhatIf
from cachelens.sections.spend.wording import calls_and_sums

DROPS_CONTEXT_NOTE = (
    "A policy that drops context sends the model less of the conversation. Cost says nothing "
    "about what that does to the replies; `cachelens depth PATH` estimates how much history they "
    "need."
)
NO_SETTING = "The client has no setting for this."


def best_outcomes(group: ThreadGroup) -> list[Outcome]:
    """Of those with a setting: the best that keeps all context, and the knee of the rest."""
    saving = [each for each in group.policies if (each.saving_share or 0) > NOTABLE_SHARE]
    doable = [each for each in saving if each.change] or saving[:1]
    lossless = [each for each in doable if not each.drops_context][:1]
    enough_usd = lossless[0].saving_usd if lossless else 0
    lossy = [each for each in doable if each.drops_context and each.saving_usd > enough_usd]
    if not lossy:
        return lossless
    return [*lossless, knee(lossy, lambda each: Effect(each.saving_usd, each.compactions))]


def price(each: Outcome) -> str:
    """In other terms than dollars."""
    if each.compactions > 0:
        return plural(each.compactions, "more compaction")
    return "drops context" * each.drops_context


def outcome(best: Outcome) -> str:
    caution = " It drops context." if best.drops_context else ""
    if best.compactions > 0:
        caution = f" It drops context, in {price(best)}."
    return (
        f"{best.description} ({best.policy}): saves {usd(best.saving_usd)}, or "
        f"{percent(best.saving_share)}.{caution}"
    )


def whatif_headline(report: WhatIf) -> str:
    opening = f"{calls_and_sums(report.totals)} cost {usd(report.actual_usd)}."
    if unpriced := report.totals.unpriced_requests:
        opening = f"{opening[:-1]}, not counting {unpriced:,} with no known price."
    found = [(best, group) for group in report.groups for best in best_outcomes(group)]
    if not found:
        return f"{opening} No policy tried would have cost notably less."
    best, group = max(found, key=lambda pair: (bool(pair[0].change), pair[0].saving_usd))
    caution = ", but drops context" if best.drops_context else ""
    return (
        f"{opening} On {group.name}, {best.policy} would have saved {usd(best.saving_usd)}"
        f"{caution}."
    )


def replay_error(report: WhatIf) -> str:
    return (
        f"Estimates. Replaying the logs unchanged gives {usd(report.replayed_usd)}, "
        f"{report.replay_error or 0:+z.2%} from the actual cost; savings count from that figure."
    )


def share_of_dearest(one: Outcome, group: ThreadGroup) -> float | None:
    return share(one.cost_usd, max(each.cost_usd for each in group.policies))
