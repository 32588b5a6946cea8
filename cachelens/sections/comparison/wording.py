"""Sentences about a period and its baseline."""

from collections.abc import Iterator

from cachelens.core.units import LEAST_SHOWN_USD, percent, plural, signed_usd, usd
from cachelens.render.labels import day_range
from cachelens.sections.comparison import Comparison, Stretch
from cachelens.sections.comparison.driver_wording import driver_as_reason
from cachelens.sections.comparison.drivers import Driver

GROUP_HEADINGS = {
    "source": "Source",
    "project": "Project",
    "model": "Model",
    "team": "Team",
    "user": "User",
    "api_key": "API key",
}
_SHOWN_DRIVERS = 6


def span(stretch: Stretch) -> str:
    return day_range(stretch.since, stretch.until)


def change(report: Comparison, change_usd: float | None) -> str:
    """With no earlier call, nothing has changed that the logs could show."""
    return signed_usd(change_usd if report.baseline.requests else None)


def tone(report: Comparison) -> str:
    if not (report.change_usd and report.baseline.requests):
        return ""
    return "bad" if report.change_usd > 0 else "good"


def shown_drivers(report: Comparison) -> list[Driver]:
    """They add up to the change, as all the drivers do."""
    notable = [each for each in report.drivers if abs(each.usd) >= LEAST_SHOWN_USD]
    if len(notable) <= _SHOWN_DRIVERS + 1:
        return notable
    rest_usd = sum(each.usd for each in notable[_SHOWN_DRIVERS:])
    return [*notable[:_SHOWN_DRIVERS], Driver("other", rest_usd)]


def _cost(stretch: Stretch) -> str:
    unpriced = plural(round(stretch.unpriced_requests), "call")
    if stretch.cost_usd is None:
        return f"had {unpriced} with no known price"
    rest = f" plus {unpriced} with no known price" if stretch.unpriced_requests else ""
    return f"cost {usd(stretch.cost_usd)}{rest}"


def headline(report: Comparison, subject: str, baseline: str) -> str:
    change_usd, opening = report.change_usd, f"{subject} {_cost(report.period)}"
    if not report.baseline.requests:
        return f"{opening}. The logs hold no call from {baseline} to compare with."
    if change_usd is None:
        return (
            f"{opening}; {baseline} {_cost(report.baseline)}. To compare them, give the missing "
            "rates with --prices."
        )
    if abs(change_usd) < LEAST_SHOWN_USD:
        return f"{opening}, the same as {baseline}."
    size = abs(report.change_share or 0)
    part = f" ({percent(size)})" if 0 < size < 10 else ""  # of a tiny baseline it says nothing
    direction = "more" if change_usd > 0 else "less"
    return f"{opening}, which is {usd(abs(change_usd))}{part} {direction} than {baseline}."


def main_reason(report: Comparison) -> str:
    """Empty if nothing changed."""
    change_usd = report.change_usd or 0
    if abs(change_usd) < LEAST_SHOWN_USD or not report.baseline.requests:
        return ""
    return driver_as_reason(max(report.drivers, key=lambda each: each.usd * change_usd))


def coverage_notes(report: Comparison) -> Iterator[str]:
    if report.baseline.usual_days:
        yield (
            f"A usual day is the median working day from {span(report.baseline)}. What it is "
            f"made of comes from {plural(report.baseline.usual_days, 'day')} around that median."
        )
    elif report.baseline_scale != 1:
        yield (
            f"The periods differ in length, so they are compared per day: the baseline's "
            f"{plural(report.baseline.days, 'day')} are scaled to {report.period.days}."
        )
    for stretch in (report.period, report.baseline):
        if stretch.is_partial and stretch.requests:
            yield (
                f"Partly covered: the logs span {stretch.covered_days} of the "
                f"{plural(stretch.days, 'day')} of {span(stretch)}."
            )
