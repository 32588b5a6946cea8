"""Sentences about a period and its baseline."""

from collections.abc import Iterator

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import LEAST_SHOWN_USD, count, percent, plural, tokens, usd
from cachelens.render.labels import day_range
from cachelens.sections.comparison import Comparison, Stretch
from cachelens.sections.comparison.drivers import Driver

GROUP_HEADINGS = {
    "source": "Source",
    "project": "Project",
    "model": "Model",
    "team": "Team",
    "user": "User",
    "api_key": "API key",
}
_TITLES = {
    "volume": ("More calls", "Fewer calls"),
    "context_size": ("More text sent per call", "Less text sent per call"),
    "model_price": ("Dearer models or rates", "Cheaper models or rates"),
    "output": ("Longer replies", "Shorter replies"),
    "web_search": ("More web searches", "Fewer web searches"),
    "other": ("Smaller drivers", "Smaller drivers"),
}
_SHOWN_DRIVERS = 6


def span(stretch: Stretch) -> str:
    return day_range(stretch.since, stretch.until)


def tone(change_usd: float | None) -> str:
    return "" if change_usd is None else "bad" if change_usd > 0 else "good"


def driver_title(driver: Driver) -> str:
    if driver.driver in CAUSES:
        title = (
            "Unexplained misses" if driver.driver == "unexplained" else CAUSES[driver.driver].title
        )
        return title + (", less often" if driver.usd < 0 else "")
    return _TITLES[driver.driver][driver.usd < 0]


def driver_detail(driver: Driver, report: Comparison) -> str:
    old, new = report.baseline, report.period
    if driver.driver in CAUSES:
        return CAUSES[driver.driver].explanation
    return {
        "volume": f"{count(old.requests)} calls before, {count(new.requests)} now.",
        "context_size": "Each call sends the conversation so far: on average "
        f"{tokens(old.mean_prompt_tokens)} tokens before, {tokens(new.mean_prompt_tokens)} now.",
        "output": f"On average {tokens(old.mean_output_tokens)} tokens before, "
        f"{tokens(new.mean_output_tokens)} now.",
        "model_price": "The price per token, through the mix of models, tiers and cache lifetimes.",
    }.get(driver.driver, "")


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
    change, opening = report.change_usd, f"{subject} {_cost(report.period)}"
    if not report.baseline.requests:
        return f"{opening}. The logs hold no call from {baseline} to compare with."
    if change is None:
        return (
            f"{opening}; {baseline} {_cost(report.baseline)}. To compare them, give the missing "
            "rates with --prices."
        )
    if abs(change) < LEAST_SHOWN_USD:
        return f"{opening}, the same as {baseline}."
    size = abs(report.change_share or 0)
    part = f" ({percent(size)})" if 0 < size < 10 else ""  # of a tiny baseline it says nothing
    direction = "more" if change > 0 else "less"
    return f"{opening}, which is {usd(abs(change))}{part} {direction} than {baseline}."


def main_reason(report: Comparison) -> str:
    """Empty if nothing changed."""
    change = report.change_usd or 0
    if abs(change) < LEAST_SHOWN_USD or not report.baseline.requests:
        return ""
    return driver_as_reason(max(report.drivers, key=lambda each: each.usd * change))


def driver_as_reason(driver: Driver) -> str:
    return f"Main reason: {driver_phrase(driver)}."


def driver_phrase(driver: Driver) -> str:
    title = driver_title(driver)
    return f"{title[0].lower()}{title[1:]} ({usd(abs(driver.usd))})"


def coverage_notes(report: Comparison) -> Iterator[str]:
    if report.baseline.usual_days:
        yield (
            f"A usual day is the median day with calls from {span(report.baseline)}. What it is "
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
