"""Headers and cells of CSV files, as programs export them and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from cachelens.core.errors import BadRecord
from cachelens.core.timestamps import epoch_seconds, find_moment
from cachelens.inputs.streams import MAX_RECORD_BYTES

Row = dict[str, str]  # by column name in lower case

MAX_TITLE_LINES = 30
_MAX_HEADER_CHARS = 1 << 14
_MAX_AMOUNT_USD = 1e12
_BLANKS = ("", "null", "none", "\\n", "n/a", "-")
_GROUPED = re.compile(r"\d{1,3}(?:([,. '_\xa0\u202f])\d{3})(?:\1\d{3})*")
_AMOUNT = re.compile(r"[-+]?(?:\d[\d,. '\xa0\u202f]*|[.,]\d+)(?:e[-+]?\d{1,4})?", re.IGNORECASE)

csv.field_size_limit(MAX_RECORD_BYTES)  # a cell may hold a whole request


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: Iterable[str], claims: Callable[[Collection[str]], bool]) -> Header | None:
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            if delimiter in line and len(line) < _MAX_HEADER_CHARS and "\r" not in line.strip():
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
                if claims(names):
                    return Header(number, delimiter, names)
    return None


def text_cell(row: Row, name: str) -> str | None:
    text = row.get(name, "").strip()
    return None if len(text) < 5 and text.lower() in _BLANKS else text


def count_cell(row: Row, name: str, limit: int) -> int | None:
    text = text_cell(row, name)
    if text is None:
        return None
    digits = text
    if not text.isdigit():
        digits = re.sub(r"[.,]0{1,2}$", "", text)
        digits = re.sub(r"\D", "", digits) if _GROUPED.fullmatch(digits) else digits
    if digits.isascii() and digits.isdigit() and len(digits) < 19 and int(digits) <= limit:
        return int(digits)
    if re.fullmatch(r"\d[.,]\d+e\+?\d+", text, re.IGNORECASE):
        raise BadRecord(f"`{name}` is `{text[:20]}`: a spreadsheet rounded it; use the export")
    raise BadRecord(f"`{name}` is `{text[:20]}`; expected a count from 0 to {limit:,}")


def amount_cell(row: Row, name: str, decimal_mark: str | None = None) -> float | None:
    """Dollars. `decimal_mark` settles whether 1,234 is more than a thousand."""
    text = text_cell(row, name)
    if text is None:
        return None
    bare = re.sub(r"(?i)us\$|usd|\$", "", text).replace("−", "-").strip()
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1].strip()
    if _AMOUNT.fullmatch(bare):
        mark = evident_decimal_mark(bare) or decimal_mark
        if mark is None and "," in bare:
            raise BadRecord(
                f"`{name}` is `{text[:20]}`; its comma could mark decimals or thousands"
            )
        bare = bare.replace("." if mark == "," else ",", "").replace(",", ".")
        with suppress(ValueError):
            if abs(amount := float(re.sub(r"[\s']", "", bare))) <= _MAX_AMOUNT_USD:
                return amount
    raise BadRecord(f"`{name}` is `{text[:20]}`; expected dollars, such as 12.50")


def evident_decimal_mark(text: str) -> str | None:
    marks = re.findall(r"[.,]", text)
    if len(set(marks)) == 2:
        return str(marks[-1])
    if len(marks) > 1:
        return "," if marks[0] == "." else "."
    is_ambiguous = re.search(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\dEe])", text)
    return str(marks[0]) if marks and not is_ambiguous else None


def time_cell(row: Row, name: str) -> float | None:
    """In UTC unless it has a zone."""
    text = text_cell(row, name)
    if text is None:
        return None
    if seconds := epoch_seconds(text):
        return seconds
    if moment := find_moment(text, needs_clock=False):
        return moment.seconds
    raise BadRecord(f"`{name}` is `{text[:20]}`; expected a date and time, as in the export")
