"""Finds a timestamp in text, in the spellings that loggers and spreadsheets use."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from cachelens.core.errors import BadRecord

_CLOCK = (
    r"(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?)"
    r"(?P<zone> ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)(?![\w:]))?"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = (
    r"(?P<iso>\d{4}[-/.]\d\d?[-/.]\d\d?)"
    r"|(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ](?:\d{{4}}|\d\d)|{_MONTH} +\d\d?,? \d{{4}}"
)
# It is compiled at its first use, since that takes as long as the status line's own work.
_DATED = rf"(?i)(?<!\d)(?P<date>{_DATE})(?:(?:[T_:]|,? +){_CLOCK})?"
_EPOCH_NUMBER = re.compile(r"(?<![\w.])1\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?![\w.])")
_parse_iso = datetime.fromisoformat
_EPOCH, _EPOCH_WITHOUT_ZONE = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_FIRST_SECOND = 946_684_800  # the year 2000
_LAST_SECOND = 4_102_444_800  # the year 2100


class Moment(NamedTuple):
    seconds: float  # since the epoch; without a zone, as if in UTC
    has_zone: bool


def find_moment(
    text: str, date_order: str | None = None, needs_clock: bool = True
) -> Moment | None:
    """`date_order`, day-first or month-first, settles whether 01/02 is in January or February."""
    for match in re.finditer(_DATED, text):
        if match["clock"] or not needs_clock:
            try:
                parsed = _parse(match, date_order)
            except (ValueError, OverflowError):
                raise BadRecord(f"`{match[0]}` is not a valid time") from None
            seconds = epoch_seconds(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp())
            return Moment(seconds, parsed.tzinfo is not None) if seconds else None
    if (epoch := _EPOCH_NUMBER.search(text)) and (seconds := epoch_seconds(float(epoch[0]))):
        return Moment(seconds, has_zone=True)
    return None


def _parse(match: re.Match[str], date_order: str | None) -> datetime:
    try:
        return datetime.fromisoformat(match[0])
    except ValueError:
        pass
    from dateutil import parser

    day_first = match["mark"] == "."
    if match["first"] and date_order:
        day_first = date_order == "day-first"
    elif match["first"] and not day_first:
        first, second = int(match["first"]), int(match["second"])
        if first != second and max(first, second) <= 12:
            raise BadRecord(
                f"the date `{match['date']}` could be day-first or month-first; write it year-first"
            )
    clock = (match["clock"] or "").replace(",", ".")
    return parser.parse(f"{match['date']} {clock}{match['zone'] or ''}", dayfirst=day_first)


def in_one_date_order(cells: list[str]) -> list[str]:
    """A column of dates, year-first. One 13/05 settles that 01/05 in the same column is in May."""
    matches = [re.search(_DATED, cell) for cell in cells]
    pairs = [
        (int(each["first"]), int(each["second"])) for each in matches if each and each["first"]
    ]
    orders = {
        "day-first" if first > 12 else "month-first"
        for first, second in pairs
        if max(first, second) > 12
    }
    if len(orders) > 1:
        raise BadRecord("some dates are day-first and some month-first; write them year-first")
    order = orders.pop() if orders else None
    moments = [
        find_moment(cell, order, needs_clock=False) if match and match["first"] else None
        for cell, match in zip(cells, matches, strict=True)
    ]
    return [
        datetime.fromtimestamp(moment.seconds, UTC).isoformat() if moment else cell
        for cell, moment in zip(cells, moments, strict=True)
    ]


def epoch_seconds(moment: str | float | None) -> float | None:
    """From ISO 8601 (UTC if it has no zone), or epoch seconds down to nanoseconds."""
    if not moment:
        return None
    if isinstance(moment, str):
        try:
            parsed = _parse_iso(moment)
        except ValueError:
            return None
        seconds = (parsed - (_EPOCH if parsed.tzinfo else _EPOCH_WITHOUT_ZONE)).total_seconds()
        return seconds if _FIRST_SECOND <= seconds < _LAST_SECOND else None
    for per_second in (1, 10**3, 10**6, 10**9):
        if _FIRST_SECOND * per_second <= moment < _LAST_SECOND * per_second:
            return moment / per_second
    return None


def seconds_between(start: float | None, end: float | None) -> float | None:
    """None unless both are known, and in order."""
    return end - start if start and end and end >= start else None


def http_date_seconds(header: str) -> float | None:
    from email.utils import parsedate_to_datetime

    try:
        return epoch_seconds(parsedate_to_datetime(header).isoformat())
    except (ValueError, OverflowError):
        return None
