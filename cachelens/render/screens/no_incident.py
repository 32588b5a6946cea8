"""`cachelens postmortem`, when it finds nothing to write up."""

from cachelens.render import change_wording
from cachelens.render.terminal import Screen
from cachelens.reports.postmortem import NoIncident


def show(screen: Screen, report: NoIncident) -> None:
    screen.say("No unusual stretch was found.", "bold")
    screen.say(change_wording.search_note(report.search))
