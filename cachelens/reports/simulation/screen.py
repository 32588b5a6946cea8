"""The table and chart of `cachelens simulate`."""

from cachelens.core.units import count
from cachelens.render.terminal import Screen
from cachelens.reports.simulation import Simulation, wording

_BARS = "▁▂▃▄▅▆▇█"
_CHART_COLUMNS = 50

headline = wording.simulation_headline


def show(screen: Screen, report: Simulation) -> None:
    screen.say(headline(report), "bold")
    screen.say(wording.profile(report))
    screen.say(wording.threshold(report))
    lengths = list(report.policies[0].cost_usd)
    screen.table(
        ("Policy", *wording.length_headings(report), ">Cached from", ""),
        (
            (
                curve.policy,
                *(f"${cost:,.4f}" for cost in curve.cost_usd.values()),
                count(curve.first_cached_turn),
                "drops context" * curve.drops_context,
            )
            for curve in report.policies
        ),
    )
    highest = max(max(curve.turn_usd) for curve in report.policies)
    screen.table(
        ("Cost per turn", f"Turns 1 to {lengths[-1]}; a full bar is ${highest:,.4f}"),
        ((curve.policy, _bars(curve.turn_usd, highest)) for curve in report.policies),
    )
    if report.crossings:
        screen.say()
    for found in report.crossings[:8]:
        screen.say(wording.crossing(found))


def _bars(costs: list[float], highest: float) -> str:
    stride = -(-len(costs) // _CHART_COLUMNS)
    peaks = (max(costs[start : start + stride]) for start in range(0, len(costs), stride))
    return "".join(_BARS[round(peak / (highest or 1) * (len(_BARS) - 1))] for peak in peaks)
