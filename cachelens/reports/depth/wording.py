"""Sentences about how much history replies need."""

from cachelens.core.units import percent, plural, usd
from cachelens.reports.depth.study import Depth

_ENOUGH_COVERAGE = 0.95


def depth_headline(report: Depth) -> str:
    enough = next(each for each in report.windows if each.coverage >= _ENOUGH_COVERAGE)
    return (
        f"A window of {plural(enough.exchanges, 'exchange')} covers {percent(enough.coverage)} of "
        f"{plural(report.judged_turns, 'judged turn')}."
    )


def depth_note(report: Depth) -> str:
    return (
        f"Model-labelled by {report.judge}, on a sample of {plural(report.logged_turns, 'turn')} "
        f"with a history. Costs are replayed on all calls; as logged: {usd(report.replayed_usd)}."
    )
