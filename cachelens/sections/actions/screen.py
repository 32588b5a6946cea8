"""What to do, in the terminal."""

from cachelens.render.terminal import Screen
from cachelens.sections.actions import Advice, wording


def show_plan(screen: Screen, report: Advice) -> None:
    for number, action in enumerate(wording.planned(report), 1):
        screen.say(f"{number}. {action.title}: {wording.worth(action)}. {action.tradeoff}".strip())
        if action.finding:
            screen.say(f"   {action.finding}")
        for snippet in action.snippets:
            screen.say(f"   In {snippet.file}:  {snippet.text}", "green")
        if action.note:
            screen.say(f"   {action.note}")
    if report.actions:
        screen.say(wording.plan_note(report), "dim")
    for option in report.model_options[:1]:
        screen.say(f"Beside the plan, {wording.model_option(option)}", "dim")
