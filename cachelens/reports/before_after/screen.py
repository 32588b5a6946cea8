"""The summary of `cachelens compare`."""

from cachelens.render.terminal import Screen
from cachelens.reports.before_after import BeforeAfter, wording

headline = wording.headline


def show(screen: Screen, report: BeforeAfter) -> None:
    screen.say(headline(report), "bold")
    for note in wording.notes(report):
        screen.say(note)
    screen.table(
        ("", ">Before", ">After", ">Change", ""), map(wording.measure_row, report.differences)
    )
    screen.table(wording.CAUSE_HEADINGS, wording.cause_rows(report))
    screen.say()
    screen.say(wording.METHOD_NOTE, "dim")
