"""The summary of `cachelens depth`."""

from cachelens.core.units import count, percent, usd
from cachelens.render.terminal import Screen
from cachelens.reports.depth import wording
from cachelens.reports.depth.study import Depth


def show(screen: Screen, report: Depth) -> None:
    screen.say(wording.depth_headline(report), "bold")
    screen.say(wording.depth_note(report))
    screen.table(
        (">Furthest exchange required", ">Turns"),
        ((depth, count(turns)) for depth, turns in report.distribution.items()),
    )
    screen.table(
        (">Window", ">Turns covered", ">Cost, no caching", ">Cost, caching"),
        (
            (each.exchanges, percent(each.coverage), usd(each.uncached_usd), usd(each.cached_usd))
            for each in report.windows
        ),
    )
