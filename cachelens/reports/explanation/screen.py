"""`cachelens explain`: two calls side by side, and the verdict."""

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import plural, usd
from cachelens.render.terminal import Screen
from cachelens.reports.explanation import Explanation, wording
from cachelens.reports.explanation.excerpts import Excerpt
from cachelens.sections.waste import wording as waste_wording

headline = wording.verdict


def show(screen: Screen, report: Explanation) -> None:
    screen.keep_narrow()
    screen.say(headline(report), "bold")
    if report.cause:
        screen.say(CAUSES[report.cause].explanation)
    for part in waste_wording.parts(report.parts):
        screen.say(f"  {part}")
    header = ["", *(label for label, _ in wording.both_calls(report))]
    screen.table(header, wording.side_by_side(report))
    screen.say()
    for label, call in wording.both_calls(report):  # a cell would fold what people copy
        screen.say(f"{label}: {call.request_id}")
        screen.say(wording.place(call), "dim")
    screen.say()
    if report.excerpt:
        show_excerpt(screen, report.excerpt)
        screen.say()
    elif report.is_previous_withheld:
        screen.say(wording.WITHHELD_NOTE, "dim")
    elif report.is_text_gone:
        screen.say("The text at the first difference is not in the log, or no longer.", "dim")
    for rival in wording.also_fits(report):
        screen.say(rival)
    if root := report.root:
        screen.say(
            f"{waste_wording.root(root)}: {plural(root.misses, 'call')}, {usd(root.rebilled_usd)}."
        )
    if report.fix:
        screen.say(f"Fix: {report.fix}")
    if report.endpoint:
        screen.say(wording.of_endpoint(report))


def show_excerpt(screen: Screen, excerpt: Excerpt) -> None:
    screen.say(wording.difference(excerpt)[0], "bold")
    for sign, text, style in (("-", excerpt.before, "red"), ("+", excerpt.after, "green")):
        screen.highlight(f"{sign} ", excerpt.shared, (text, f"reverse {style}"), excerpt.following)
