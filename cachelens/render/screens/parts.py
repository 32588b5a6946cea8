"""What several terminal summaries share."""

from collections.abc import Sequence

from cachelens.core.units import signed_usd
from cachelens.render import change_wording, policy_wording
from cachelens.render.terminal import Screen
from cachelens.sections.actions import Action
from cachelens.sections.comparison import Comparison


def show_drivers(screen: Screen, report: Comparison) -> None:
    for note in change_wording.coverage_notes(report):
        screen.say(note)
    drivers = change_wording.shown_drivers(report) if report.baseline.requests else []
    rows = ((change_wording.driver_title(each), signed_usd(each.usd)) for each in drivers)
    screen.table(("Why it changed", ">List price"), rows)


def show_actions(screen: Screen, actions: Sequence[Action]) -> None:
    if actions:
        screen.say()
        screen.say("What to do (savings are estimates, and overlap)", "bold")
    for number, action in enumerate(actions, 1):
        screen.say(f"{number}. {action.title}: {policy_wording.worth(action)}. {action.change}")
