"""The summary of `cachelens postmortem`."""

from cachelens.core.units import plural, signed_usd, usd
from cachelens.render import change_wording, wording
from cachelens.render.screens.parts import show_actions, show_drivers
from cachelens.render.terminal import Screen
from cachelens.reports.postmortem import Postmortem


def show(screen: Screen, report: Postmortem) -> None:
    screen.say(change_wording.incident_headline(report), "bold")
    if report.search:
        screen.say(change_wording.search_note(report.search))
    show_drivers(screen, report)
    screen.say()
    if report.began_at:
        screen.say(change_wording.onset(report))
    for name, heading in change_wording.GROUP_HEADINGS.items():
        for group in change_wording.risers(report, name)[:1]:
            screen.say(
                f"{heading} with the largest rise: {group.name} ({signed_usd(group.change_usd)})."
            )
    for each in report.sessions[:1]:
        screen.say(
            f"Costliest session: {wording.short_id(each.session_id)} ({usd(each.cost_usd)})."
        )
    for root in report.roots[:1]:
        screen.say(
            f"{wording.root(root)}: {plural(root.misses, 'call')}, {usd(root.rebilled_usd)}."
        )
    for change in report.changes[:3]:
        screen.say(f"Coincides with: {change_wording.circumstance(change, report.timezone)}")
    show_actions(screen, report.actions[:3])
