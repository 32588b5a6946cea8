"""`cachelens usage`, in the terminal."""

from cachelens.render.grids import show_grid
from cachelens.render.terminal import Screen
from cachelens.reports.usage import Usage, wording

headline = wording.headline


def show(screen: Screen, report: Usage) -> None:
    screen.say(headline(report), "bold")
    for grid in wording.grids(report):
        show_grid(screen, grid)
    if sentences := wording.notes(report):
        screen.say()
    for sentence in sentences:
        screen.say(sentence)
