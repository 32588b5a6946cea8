"""Numbers and log text as people read them. Rounding happens only here."""

import re
from collections.abc import Sequence

LEAST_SHOWN_USD = 0.00005  # less rounds to nothing at four places

# Control characters drive terminals and abort the chart renderer; the rest reorder text or are
# not allowed in XML.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(text))


class Dollars(str):
    """An amount as text. It keeps its value, so that a table can round all of its own alike."""

    amount: float
    plus: str  # the sign of a positive amount


def usd(amount: float | None, places: int | None = None) -> str:
    """Cents from ten cents up; below that, four places, since single calls cost that little."""
    if amount is None:
        return "unpriced"
    return _rounded(amount, places) if places else _dollars(amount, plus="")


def signed_usd(amount: float | None) -> str:
    return "–" if amount is None else _dollars(amount, plus="+")


def _dollars(amount: float, plus: str) -> Dollars:
    text = Dollars(_rounded(amount, 4 if 1e-9 <= abs(amount) < 0.1 else 2, plus))
    text.amount, text.plus = amount, plus
    return text


def _rounded(amount: float, places: int, plus: str = "") -> str:
    size, step = abs(amount), 10**-places
    if size < 1e-9:
        return f"${0:.{places}f}"
    if size < step / 2:
        return f"<${step:.{places}f}"
    return f"{'−' if amount < 0 else plus}${size:,.{places}f}"


def table_places(largest_usd: float) -> int:
    """The one precision of a table's amounts."""
    return 2 if largest_usd >= 1 else 4


def rounded_alike(rows: Sequence[Sequence[object]]) -> list[list[object]]:
    sizes = (abs(cell.amount) for row in rows for cell in row if isinstance(cell, Dollars))
    places = table_places(max(sizes, default=0))
    return [
        [_rounded(c.amount, places, c.plus) if isinstance(c, Dollars) else c for c in row]
        for row in rows
    ]


def count(number: float | None) -> str:
    return "–" if number is None else f"{number:,.0f}"


def tokens(number: float | None) -> str:
    if number is None:
        return "–"
    for size, suffix in ((1e9, "B"), (1e6, "M")):
        if abs(number) >= size:
            return f"{number / size:.1f}{suffix}"
    return f"{number / 1e3:.0f}k" if abs(number) >= 1e5 else count(number)


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return f"{share:.1%}" if 0 < abs(share) < 0.1 or 0.9 < share < 1 else f"{share:,.0%}"


def plural(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith(("s", "ch")) else "s"
    return f"{number:,} {noun}{ending}"


def series(names: Sequence[str], conjunction: str) -> str:
    *first, last = names
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def duration(seconds: float | None) -> str:
    """The two largest units: '12 min 40 s'."""
    if seconds is None:
        return "–"
    whole = round(seconds)
    steps = ((86400, "d", 3600, "h"), (3600, "h", 60, "min"), (60, "min", 1, "s"))
    for size, unit, next_size, next_unit in steps:
        if whole >= size:
            rest = whole % size // next_size
            return f"{whole // size} {unit}" + (f" {rest} {next_unit}" if rest else "")
    return f"{whole} s"


def share(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None
