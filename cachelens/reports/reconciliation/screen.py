"""The summary of `cachelens reconcile`."""

from cachelens.core.units import count, signed_usd, usd
from cachelens.render.terminal import Screen
from cachelens.reports.reconciliation import Line, Reconciliation, wording

_SHOWN = 6
_AMOUNTS = (">Billed", ">In the logs", ">Not in the logs")

headline = wording.reconciled


def show(screen: Screen, report: Reconciliation) -> None:
    screen.say(headline(report), "bold")
    screen.say(wording.reconciled_hint(report))
    screen.table(
        ("Model or charge", *_AMOUNTS),
        ((line.model or "All", *_amounts(line)) for line in report.models[:_SHOWN]),
    )
    gaps = sorted(report.lines, key=lambda line: -abs(line.unaccounted_usd or 0))[:_SHOWN]
    screen.table(
        ("Largest gaps", "", *_AMOUNTS),
        (
            (line.day, line.model or "", *_amounts(line))
            for line in gaps
            if abs(line.unaccounted_usd or 0) >= 0.005
        ),
    )
    screen.table(
        ("The log's own cost differs", ">Calls", ">Logged", ">Ours", ">Difference"),
        (
            (
                f"{each.source}, {each.model}",
                count(each.differing_requests),
                usd(each.logged_usd),
                usd(each.computed_usd),
                signed_usd(each.difference_usd),
            )
            for each in report.logged_costs[:_SHOWN]
            if each.differing_requests
        ),
    )


def _amounts(line: Line) -> list[str]:
    return [usd(line.billed_usd), usd(line.logged_usd), wording.gap(line.unaccounted_usd)]
