"""A driver in words. They come from its measure, which is shown beside them."""

from collections.abc import Callable

from cachelens.clients import client_name
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, percent, usd
from cachelens.render.labels import Quote
from cachelens.sections.comparison.drivers import MIX, Driver


def _per_million(usd_per_token: float) -> str:
    return usd(usd_per_token * 1e6, places=2)


def _per_call(amount_usd: float) -> str:
    return usd(amount_usd, places=4)


def _fine_percent(share: float) -> str:
    return f"{share:.3%}" if 0 < share < 0.001 else percent(share)


_PRICES = "Dearer models or rates", "Cheaper models or rates"
# By measure: the titles of a rise and a fall, what the figures count, and how they are written.
_MEASURES: dict[str, tuple[str, str, str, Callable[[float], str]]] = {
    "calls": ("More calls", "Fewer calls", "calls", count),
    "share_of_calls": (
        "Shift to costlier workloads",
        "Shift to cheaper workloads",
        "of the calls",
        percent,
    ),
    "prompt_tokens_per_call": (
        "More text sent per call",
        "Less text sent per call",
        "tokens a call",
        count,
    ),
    "repeated_tokens_per_call": (
        "More repeated text per call",
        "Less repeated text per call",
        "repeated tokens a call",
        count,
    ),
    "new_tokens_per_call": (
        "More new text per call",
        "Less new text per call",
        "new tokens a call",
        count,
    ),
    "output_tokens_per_call": ("Longer replies", "Shorter replies", "tokens a reply", count),
    "usd_per_read_token": (*_PRICES, "a million tokens read", _per_million),
    "usd_per_new_token": (*_PRICES, "a million new tokens", _per_million),
    "usd_per_output_token": (*_PRICES, "a million tokens of output", _per_million),
    "usd_per_rebilled_token": (*_PRICES, "a million re-billed tokens", _per_million),
    "input_usd_per_call": (*_PRICES, "a call", _per_call),
    "search_usd_per_call": ("More web searches", "Fewer web searches", "a call", _per_call),
    "rebilled_share": ("", "", "of the repeated text re-billed", _fine_percent),
}


def cause_title(cause: str) -> str:
    return "Unexplained misses" if cause == "unexplained" else CAUSES[cause].title


def driver_title(driver: Driver) -> str:
    """It holds no name from a log."""
    if not driver.measure:
        return "Smaller drivers"
    has_fallen = driver.after < driver.before
    rise, fall, *_ = _MEASURES[driver.measure]
    title = fall if has_fallen else rise
    if driver.rebilled_usd:
        before_usd, after_usd = driver.rebilled_usd
        # With more or less traffic, a cause can take a smaller share and still cost more.
        endings = (
            (", a smaller share", ", less re-billed") if has_fallen else ("", ", a larger share")
        )
        title = cause_title(driver.driver) + endings[after_usd < before_usd]
    return title + ", in one workload" * bool(driver.source and driver.driver != MIX)


def driver_measure(driver: Driver, quote: Quote = str) -> str:
    """Such as '288 → 293 calls'."""
    if not driver.measure:
        return ""
    *_, unit, shown = _MEASURES[driver.measure]
    text = f"{shown(driver.before)} → {shown(driver.after)} {unit}"
    if driver.rebilled_usd:
        places = 2 if max(driver.rebilled_usd) >= 0.01 else 4
        text += " ({} → {})".format(*(usd(each, places) for each in driver.rebilled_usd))
    if not driver.source:
        return text
    team = f", team {quote(driver.team)}" if driver.team else ""
    return f"{quote(client_name(driver.source))}{team}: {text}"


def driver_as_reason(driver: Driver) -> str:
    return f"Main reason: {in_sentence(driver_title(driver), driver.usd)}."


def in_sentence(title: str, amount_usd: float) -> str:
    return f"{title[0].lower()}{title[1:]} ({usd(abs(amount_usd))})"
