"""Sentences about replayed policies, actions and cuts."""

from collections.abc import Sequence

from cachelens.core.units import count, duration, percent, plural, usd
from cachelens.reports.depth.study import Depth
from cachelens.reports.simulation import Overtaking, Simulation
from cachelens.reports.whatif import Outcome, ThreadGroup, WhatIf
from cachelens.sections.actions import Action
from cachelens.sections.cuts import CutPayoff

ACTIONS_NOTE = (
    "Savings are estimates: each change was replayed alone on these calls, so they do not add up. "
    "None drops context; cachelens whatif also prices changes that do."
)
DROPS_CONTEXT_NOTE = (
    "A policy that drops context sends the model less of the conversation. Cost says nothing "
    "about what that does to the replies; cachelens depth estimates how much history they need."
)
NO_SETTING = "The client has no setting for this."
_NOTABLE_SAVING_SHARE = 0.005
_ENOUGH_COVERAGE = 0.95


def worth(action: Action) -> str:
    if action.saving_usd is None:
        return f"at most {usd(action.waste_usd)}, not replayed"
    return f"would {'likely ' * action.is_likely}have saved {usd(action.saving_usd)}"


def best_outcomes(group: ThreadGroup) -> list[Outcome]:
    """Of those that the client allows: the cheapest that keeps all context, and the cheapest."""
    saving = [each for each in group.policies if (each.saving_share or 0) > _NOTABLE_SAVING_SHARE]
    lossless = [each for each in saving if not each.drops_context and each.change][:1]
    doable = [each for each in saving if each.change][:1] or saving[:1]
    return lossless + [each for each in doable if each not in lossless]


def outcome(best: Outcome) -> str:
    caution = " It drops context." if best.drops_context else ""
    return (
        f"{best.description} ({best.policy}): saves {usd(best.saving_usd)}, or "
        f"{percent(best.saving_share)}.{caution}"
    )


def whatif_headline(report: WhatIf) -> str:
    opening = f"{plural(report.totals.requests, 'call')} cost {usd(report.actual_usd)}."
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
        f"{report.replay_error or 0:+.2%} from the actual cost; savings count from that figure."
    )


def payoffs(cuts: Sequence[CutPayoff]) -> str:
    paid = sum(cut.has_paid for cut in cuts)
    return f"{paid:,} of {plural(len(cuts), 'cut')} paid for the rewrite before the thread ended."


def profile(report: Simulation) -> str:
    shape = report.profile
    fitted = f" Fitted to {plural(shape.fitted_threads, 'thread')}." if shape.fitted_threads else ""
    return (
        f"Simulated on {shape.model}: system prompt {count(shape.system_tokens)} tokens, exchange "
        f"{count(shape.exchange_tokens)}, current turn {count(shape.current_tokens)}, "
        f"{duration(shape.gap_seconds)} apart. Input cost only.{fitted}"
    )


def threshold(report: Simulation) -> str:
    if report.minimum_tokens is None:
        return "No minimum cacheable size is known for this model."
    when = f"on turn {report.threshold_turn:,}" if report.threshold_turn else "on no turn"
    return f"The whole history reaches the {report.minimum_tokens:,}-token cache minimum {when}."


def simulation_headline(report: Simulation) -> str:
    turns = list(report.policies[0].cost_usd)[-1]
    best = min(report.policies, key=lambda curve: curve.cost_usd[turns])
    caution = ", but drops context" if best.drops_context else ""
    return (
        f"Over {plural(int(turns), 'turn')}, {best.policy} costs least "
        f"(${best.cost_usd[turns]:,.4f}){caution}."
    )


def length_headings(report: Simulation) -> list[str]:
    return [f">{plural(int(turns), 'turn')}" for turns in report.policies[0].cost_usd]


def crossing(found: Overtaking) -> str:
    return f"From turn {found.turn:,}, {found.cheaper} has cost less in total than {found.dearer}."


def depth_headline(report: Depth) -> str:
    enough = next(each for each in report.windows if each.coverage >= _ENOUGH_COVERAGE)
    return (
        f"A window of {plural(enough.exchanges, 'exchange')} covers {percent(enough.coverage)} of "
        f"{plural(report.judged_turns, 'judged turn')}."
    )


def depth_note(report: Depth) -> str:
    return (
        f"Model-labelled by {report.judge}, on a sample of {plural(report.logged_turns, 'turn')} "
        f"with a history. Costs are replayed on all calls; as logged: {usd(report.replayed_usd)}."
    )
