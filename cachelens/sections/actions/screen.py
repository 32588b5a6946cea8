"""What to do, in the terminal."""

from collections.abc import Sequence

from cachelens.render.terminal import Screen
from cachelens.sections.actions import Action, wording


def show_actions(screen: Screen, actions: Sequence[Action]) -> None:
    if actions:
        screen.say()
        screen.say("What to do (savings are estimates, and overlap)", "bold")
    for number, action in enumerate(actions, 1):
        screen.say(f"{number}. {action.title}: {wording.worth(action)}. {action.change}")
