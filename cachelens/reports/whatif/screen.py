"""The summary of `cachelens whatif`."""

from cachelens.core.units import percent, usd
from cachelens.render.labels import capitalized
from cachelens.render.terminal import Screen
from cachelens.reports.whatif import WhatIf, wording
from cachelens.sections.cuts.wording import payoffs

_SHOWN_POLICIES = 15

headline = wording.whatif_headline


def show(screen: Screen, report: WhatIf) -> None:
    screen.say(headline(report), "bold")
    screen.say(wording.replay_error(report))
    for group in report.groups:
        screen.table(
            (
                f"{capitalized(group.name)}, now {usd(group.replayed_usd)}",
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
                    ", ".join(
                        filter(None, (wording.price(each), "no setting" * (not each.change)))
                    ),
                )
                for each in group.policies[:_SHOWN_POLICIES]
            ),
        )
        for best in wording.best_outcomes(group):
            screen.say(f"{wording.outcome(best)} {best.change or wording.NO_SETTING}")
    screen.say()
    if report.cut_payoffs:
        screen.say(payoffs(report.cut_payoffs))
    if any(each.drops_context for each in report.policies):
        screen.say(wording.DROPS_CONTEXT_NOTE)
