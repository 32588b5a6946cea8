"""The summary of `cachelens whatif`."""

from cachelens.core.units import percent, usd
from cachelens.render import policy_wording, wording
from cachelens.render.terminal import Screen
from cachelens.reports.whatif import WhatIf

_SHOWN_POLICIES = 10


def show(screen: Screen, report: WhatIf) -> None:
    screen.say(policy_wording.whatif_headline(report), "bold")
    screen.say(policy_wording.replay_error(report))
    for group in report.groups:
        screen.table(
            (
                f"{wording.capitalized(group.name)}, now {usd(group.replayed_usd)}",
                ">Cost",
                ">Saving",
                ">Share",
                "",
            ),
            (
                (
                    each.policy,
                    usd(each.cost_usd),
                    usd(each.saving_usd),
                    percent(each.saving_share),
                    "drops context" * each.drops_context,
                )
                for each in group.policies[:_SHOWN_POLICIES]
            ),
        )
        for best in policy_wording.best_outcomes(group):
            screen.say(f"{policy_wording.outcome(best)} {best.change or policy_wording.NO_SETTING}")
    screen.say()
    if report.cut_payoffs:
        screen.say(policy_wording.payoffs(report.cut_payoffs))
    if any(each.drops_context for each in report.policies):
        screen.say(policy_wording.DROPS_CONTEXT_NOTE)
