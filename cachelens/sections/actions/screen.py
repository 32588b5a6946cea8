"""What to do, in the terminal."""

from textwrap import indent

from cachelens.render.terminal import Screen
from cachelens.sections.actions import Action, Advice, wording

_SHOWN_PEOPLE = 8


def show_plan(screen: Screen, report: Advice) -> None:
    actions = wording.planned(report)
    for number, action in enumerate(actions, 1):
        show_action(screen, f"{number}. ", action)
    for snippet in wording.merged_snippets(report):
        screen.say(f"Together, in {snippet.file}:  {snippet.text}", "green")
    if actions:
        screen.say(wording.plan_note(report), "dim")
    elif report.actions:
        screen.say(wording.no_plan(report))
    for sentence in wording.done(report):
        screen.say(sentence)
    for action in wording.telling_doubted(report):
        show_action(screen, "Beside the plan: ", action)
    for option in report.model_options[:1]:
        screen.say(f"Beside the plan, {wording.model_option(option)}", "dim")


def show_people(screen: Screen, report: Advice) -> None:
    """The plan's actions go by their numbers."""
    numbers = {each.title: str(n) for n, each in enumerate(wording.planned(report), 1)}
    rows = (
        (
            each.name,
            ", ".join(numbers[title] for title in each.actions) or "–",
            *map(wording.amount, (each.saving_usd, each.waste_usd, each.cost_usd)),
        )
        for each in report.people[:_SHOWN_PEOPLE]
    )
    screen.table(("Person", "Changes", ">Saving", ">Waste", ">Cost"), rows)
    if rest := report.people[_SHOWN_PEOPLE:]:
        screen.say(f"and {len(rest):,} more in the report", "dim")


def show_action(screen: Screen, opening: str, action: Action) -> None:
    screen.say(f"{opening}{wording.claim_with_price(action)}")
    for sentence in filter(None, (action.finding, wording.whom(action))):
        screen.say(f"   {sentence}")
    for snippet in action.snippets:
        screen.say(f"   {wording.in_file(snippet)}", "green")
    if action.note:
        screen.say(f"   {action.note}")
    if evidence := wording.evidence_command(action):
        label = "Code and evidence" if action.endpoint and action.code else "Evidence"
        screen.say(f"   {label}: {evidence}", "dim")
    if action.code and not action.endpoint:
        screen.code(indent(action.code, " "))
