"""The summary of `cachelens weekly`."""

from cachelens.core.units import percent, usd
from cachelens.render.terminal import Screen
from cachelens.reports.weekly import Weekly, wording
from cachelens.sections.actions.screen import show_people, show_plan
from cachelens.sections.comparison.screen import show_drivers
from cachelens.sections.comparison.wording import GROUP_HEADINGS, change
from cachelens.sections.intake.screen import show_silences
from cachelens.sections.sessions.screen import show_sessions
from cachelens.sections.waste.wording import wasted

headline = wording.weekly_headline


def show(screen: Screen, report: Weekly) -> None:
    screen.say(headline(report), "bold")
    show_silences(screen, report.silences)
    show_plan(screen, report)
    screen.say()
    hit_rate = percent(report.period.hit_rate)
    screen.say(f"Wasted on cache misses: {wasted(report.totals)}. Hit rate {hit_rate}.")
    show_drivers(screen, report)
    show_people(screen, report)
    name = wording.main_split(report)
    screen.table(
        (GROUP_HEADINGS[name], ">Cost", ">Change"),
        (
            (group.name or "Not logged", usd(group.cost_usd), change(report, group.change_usd))
            for group in report.groups[name][:5]
        ),
    )
    show_sessions(screen, report.sessions)
