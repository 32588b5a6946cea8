"""Sentences about a period and its baseline."""

from collections.abc import Iterator

from cachelens.core.units import count, duration, percent, plural, tokens, usd
from cachelens.diagnosis.causes import CAUSES
from cachelens.render.wording import day_range, local_time
from cachelens.reports.postmortem import Circumstance, Postmortem
from cachelens.reports.postmortem.incidents import MIN_ACTIVE_DAYS, Search
from cachelens.sections.comparison import Comparison, GroupChange, Stretch
from cachelens.sections.comparison.drivers import Driver

GROUP_HEADINGS = {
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
_CIRCUMSTANCES = {
    "client_version": "Client version",
    "model": "Model",
    "provider": "Provider",
    "deployment": "Deployment",
    "policy": "Policy",
    "speed": "Speed",
}
_SHOWN_DRIVERS = 6


def span(stretch: Stretch) -> str:
    return day_range(stretch.since, stretch.until)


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
    notable = [each for each in report.drivers if abs(each.usd) >= 0.00005]
    if len(notable) <= _SHOWN_DRIVERS + 1:
        return notable
    rest_usd = sum(each.usd for each in notable[_SHOWN_DRIVERS:])
    return [*notable[:_SHOWN_DRIVERS], Driver("other", rest_usd)]


def headline(report: Comparison, subject: str, baseline: str) -> str:
    change, opening = report.change_usd, f"{subject} cost {usd(report.period.cost_usd)}"
    if not report.baseline.requests:
        return f"{opening}. The logs hold no call in {baseline} to compare with."
    if abs(change) < 0.00005:
        return f"{opening}, the same as {baseline}."
    size = abs(report.change_share or 0)
    part = f" ({percent(size)})" if 0 < size < 10 else ""  # of a tiny baseline it says nothing
    main = max(report.drivers, key=lambda each: each.usd * change)
    title, direction = driver_title(main), "more" if change > 0 else "less"
    return (
        f"{opening}, which is {usd(abs(change))}{part} {direction} than {baseline}. "
        f"Main reason: {title[0].lower()}{title[1:]} ({usd(abs(main.usd))})."
    )


def weekly_headline(report: Comparison) -> str:
    return headline(report, f"The week of {span(report.period)}", "the week before")


def incident_headline(report: Comparison) -> str:
    return headline(report, span(report.period), span(report.baseline))


def coverage_notes(report: Comparison) -> Iterator[str]:
    if report.baseline_scale != 1:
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


def search_note(search: Search) -> str:
    if search.active_days < MIN_ACTIVE_DAYS:
        return (
            f"The logs have {plural(search.active_days, 'day')} with a cost, and it takes "
            f"{MIN_ACTIVE_DAYS} to tell what is unusual. Give --since and --until."
        )
    rule = f"a day with calls usually costs {usd(search.median_day_usd)}"
    if search.since:
        return (
            f"No dates were given, so this is the most unusual stretch in the logs: {rule}, and "
            f"one over {usd(search.limit_usd)} stands out."
        )
    return f"No day stands out: {rule}, and none cost over {usd(search.limit_usd)}."


def circumstance(change: Circumstance, timezone: str) -> str:
    if change.circumstance == "cause":
        name = f"Cache misses ({CAUSES[change.value].title.lower()})"
    elif change.circumstance == "ttl_seconds":
        name = f"A cache lifetime of {duration(int(change.value))}"
    else:
        name = f"{_CIRCUMSTANCES[change.circumstance]} {change.value}"
    before = percent(change.baseline_share) if change.baseline_share else "none"
    return (
        f"{name}, from {local_time(change.first_at, timezone)}: {percent(change.share)} of the "
        f"cost, against {before} before."
    )


def onset(report: Postmortem) -> str:
    return f"The rise began at {local_time(report.began_at, report.timezone)} ({report.timezone})."


def risers(report: Comparison, dimension: str) -> list[GroupChange]:
    """Nothing where the rise lies with calls that do not name the dimension."""
    groups = sorted(report.groups[dimension], key=lambda group: -group.change_usd)
    rising = [group for group in groups if group.change_usd >= 0.00005]
    return rising[:4] if rising and rising[0].name else []
