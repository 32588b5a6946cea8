"""Stretches of time, as users type them and as reports name them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from math import inf
from zoneinfo import ZoneInfo, available_timezones

from cachelens.core.errors import BadRecord, UsageError
from cachelens.core.timestamps import Moment, find_moment

ONE_DAY = timedelta(days=1)
_WEEK = re.compile(r"(20\d\d)[- ]?w?(\d\d?)", re.IGNORECASE)
_SATURDAY = 5
_RELATIVE_TIME = re.compile(r"(?:(today|yesterday) +)?(\d\d?:\d\d.*)", re.IGNORECASE)
_RELATIVE = re.compile(r"(\d{1,4}) ?([dw])", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    """Whole days in a time zone, both ends included. None leaves an end open."""

    zone: ZoneInfo
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"the period starts on {self.since}, after its end on {self.until}")

    @property
    def days(self) -> int:
        """0 if an end is open."""
        return (self.until - self.since).days + 1 if self.since and self.until else 0

    @property
    def is_bounded(self) -> bool:
        """At either end."""
        return bool(self.since or self.until)

    @property
    def start_seconds(self) -> float | None:
        return self._midnight(self.since) if self.since else None

    @property
    def end_seconds(self) -> float | None:
        return self._midnight(self.until + ONE_DAY) if self.until else None

    def holds(self, seconds: float) -> bool:
        return (self.start_seconds or -inf) <= seconds < (self.end_seconds or inf)

    def _midnight(self, day: date) -> float:
        return datetime.combine(day, time(), self.zone).timestamp()


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.strip().lower():
                return ZoneInfo(known)
    raise UsageError(f"unknown time zone `{name}`; expected a name such as Europe/Paris or UTC")


def parse_day(given: str | date | None, zone: ZoneInfo) -> date | None:
    """A date, or `7d`: the first of the last seven days, today included."""
    if not isinstance(given, str):
        return given.date() if isinstance(given, datetime) else given
    text = given.strip().lower()
    text = {"today": "1d", "yesterday": "2d"}.get(text, text)
    if relative := _RELATIVE.fullmatch(text):
        days = int(relative[1]) * (7 if relative[2] == "w" else 1)
        return datetime.now(zone).date() - max(0, days - 1) * ONE_DAY
    if len(text) == 8 and text.isdigit():
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    if ":" in text or (moment := _typed_moment(text, needs_clock=False)) is None:
        raise UsageError(f"`{given}` is not a day; expected one such as 2026-05-19, or 7d")
    return datetime.fromtimestamp(moment.seconds, UTC).date()


def parse_time(given: str | date, zone: ZoneInfo) -> datetime:
    """A day as `parse_day` takes it, a day with a time, or a time of today."""
    if isinstance(given, datetime):
        return given.astimezone(zone) if given.tzinfo else given.replace(tzinfo=zone)
    if not isinstance(given, str) or ":" not in given:
        return datetime.combine(parse_day(given, zone) or date.min, time(), zone)
    text = given.strip()
    if relative := _RELATIVE_TIME.fullmatch(text):
        text = f"{parse_day(relative[1] or 'today', zone)} {relative[2]}"
    if (moment := _typed_moment(text, needs_clock=True)) is None:
        raise UsageError(f"`{given}` is not a time; expected one such as '2026-05-19 14:30'")
    found = datetime.fromtimestamp(moment.seconds, UTC)
    return found.astimezone(zone) if moment.has_zone else found.replace(tzinfo=zone)


def _typed_moment(text: str, needs_clock: bool) -> Moment | None:
    try:
        return find_moment(text, needs_clock=needs_clock)
    except BadRecord as error:
        raise UsageError(str(error)) from None


def monday_of(day: date) -> date:
    return day - day.weekday() * ONE_DAY


def is_weekend(day: date) -> bool:
    return day.weekday() >= _SATURDAY


def each_day(first: date, last: date) -> Iterator[date]:
    """Both are included."""
    return (first + number * ONE_DAY for number in range((last - first).days + 1))


def week_name(day: date) -> str:
    return f"{day:%G-W%V}"


def parse_week(given: str, zone: ZoneInfo) -> date:
    """The Monday of an ISO week, named as 2026-W21 or by any of its days."""
    try:
        if week := _WEEK.fullmatch(given.strip()):
            return date.fromisocalendar(int(week[1]), int(week[2]), 1)
        return monday_of(parse_day(given, zone) or date.min)
    except (ValueError, UsageError):
        raise UsageError(f"`{given}` is not a week; expected one such as 2026-W21") from None
