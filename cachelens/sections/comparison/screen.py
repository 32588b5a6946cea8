"""Why the cost changed, in the terminal."""

from cachelens.core.units import signed_usd
from cachelens.render.terminal import Screen
from cachelens.sections.comparison import Comparison, wording
from cachelens.sections.comparison.driver_wording import driver_measure, driver_title


def show_drivers(screen: Screen, report: Comparison) -> None:
    for note in wording.coverage_notes(report):
        screen.say(note)
    drivers = wording.shown_drivers(report) if report.baseline.requests else []
    rows = ((driver_title(each), driver_measure(each), signed_usd(each.usd)) for each in drivers)
    screen.table(("Why it changed", "Before → now", screen.price_heading), rows)
