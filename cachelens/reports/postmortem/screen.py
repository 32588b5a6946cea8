"""The summary of `cachelens postmortem`."""

from cachelens.core.units import plural, signed_usd, usd
from cachelens.render.terminal import Screen
from cachelens.reports.postmortem import NoIncident, Postmortem, wording
from cachelens.sections.actions.screen import show_plan
from cachelens.sections.comparison.screen import show_drivers
from cachelens.sections.comparison.wording import GROUP_HEADINGS
from cachelens.sections.intake.screen import show_silences
from cachelens.sections.sessions.screen import show_sessions
from cachelens.sections.waste import wording as waste_wording


def headline(report: Postmortem | NoIncident) -> str:
    if isinstance(report, NoIncident):
        return "No unusual stretch was found."
    return wording.incident_headline(report)


def show(screen: Screen, report: Postmortem | NoIncident) -> None:
    screen.say(headline(report), "bold")
    if isinstance(report, NoIncident):
        screen.say(wording.search_note(report.search))
        return
    show_silences(screen, report.silences)
    show_plan(screen, report)
    if report.search:
        screen.say()
        screen.say(wording.search_note(report.search))
    show_drivers(screen, report)
    screen.say()
    if report.began_at:
        screen.say(wording.onset(report))
    which = "fall" if (report.change_usd or 0) < 0 else "rise"
    for name, heading in GROUP_HEADINGS.items():
        for group in wording.movers(report, name)[:1]:
            amount = signed_usd(group.change_usd)
            screen.say(f"{heading} with the largest {which}: {group.name} ({amount}).")
    for root in report.roots[:1]:
        screen.say(
            f"{waste_wording.root(root)}: {plural(root.misses, 'call')}, {usd(root.rebilled_usd)}."
        )
    for change in report.changes[:3]:
        screen.say(f"Coincides with: {wording.circumstance(change, report.timezone)}")
    show_sessions(screen, report.sessions)
