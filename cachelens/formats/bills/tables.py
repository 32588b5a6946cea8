"""Billing exports as CSV, straight from a console or saved by a spreadsheet."""

import csv
import io
import re
from collections.abc import Collection

from cachelens.core.errors import BadRecord
from cachelens.core.timestamps import in_one_date_order
from cachelens.formats.bills.items import (
    DAY_SECONDS,
    MAX_BILLED_TOKENS,
    Bill,
    Item,
    Origin,
    Usage,
    charge_name,
    check_currency,
    openai_item,
)
from cachelens.inputs.cells import (
    Row,
    amount_cell,
    count_cell,
    evident_decimal_mark,
    find_header,
    text_cell,
    time_cell,
)
from cachelens.inputs.streams import RefusedFile

_DATES = ("usage_date_utc", "start_time_iso", "start_time", "usage_date", "date")
_AMOUNTS = ("cost_usd", "amount_value")
_UNCACHED = "usage_input_tokens_no_cache"
_FIGURE = re.compile(
    r"usage_(input|output|date)|date$|(start|end)_time|.*(_usd|_count)$|amount|quantity$"
)


def _is_bill(names: Collection[str]) -> bool:
    has_figures = any(name in names for name in (*_AMOUNTS, _UNCACHED))
    return has_figures and any(name in names for name in _DATES)


def read_table(text: str, name: str, bill: Bill) -> bool:
    """False if the text has no header of a bill."""
    lines = io.StringIO(text, newline=None).readlines()
    header = find_header(lines, _is_bill)
    if header is None:
        return False
    names, rows, export = header.names, [], name
    reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True)
    for cells in reader:
        line = header.line + reader.line_num
        if not "".join(cells).strip():
            continue
        if cells[0].lower().lstrip("\ufeff") == names[0]:  # another export, joined to this one
            export = f"{name}:{line}"
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            bill.rejections.append((f"{name}:{line}", f"not a whole row of {len(names)} columns"))
        else:
            rows.append((line, export, dict(zip(names, cells, strict=False))))

    columns = tuple(sorted(each for each in names if each and not _FIGURE.match(each)))
    date_column = next(each for each in _DATES if each in names)
    amount_column = next((each for each in _AMOUNTS if each in names), "")
    marks = {evident_decimal_mark(row.get(amount_column, "")) for *_, row in rows} - {None}
    mark = marks.pop() if len(marks) == 1 else "." if header.delimiter == "," else None
    try:
        dates = in_one_date_order([row[date_column] for *_, row in rows])
    except BadRecord as error:
        raise RefusedFile(f"`{date_column}`: {error}") from None
    for (line, export, row), day in zip(rows, dates, strict=True):
        try:
            start = time_cell({date_column: day}, date_column)
            if start is None:
                raise BadRecord(f"`{date_column}` is empty, as in a row of totals")
            origin = Origin(
                export, columns, repr([start, *(row[each].strip() for each in columns)])
            )
            _add(row, start, amount_cell(row, amount_column, mark), bill, origin)
        except BadRecord as error:
            bill.rejections.append((f"{name}:{line}", str(error)))
    return True


def _add(row: Row, start: float, cost_usd: float | None, bill: Bill, origin: Origin) -> None:
    # A console's usage export by the hour has times; each row then still counts on its day.
    start -= start % DAY_SECONDS
    end = start + DAY_SECONDS
    model = text_cell(row, "model_version") or text_cell(row, "model")
    if "amount_value" in row:
        check_currency(text_cell(row, "amount_currency"))
        bill.add(
            "OpenAI cost",
            openai_item(start, end, text_cell(row, "line_item"), cost_usd or 0),
            origin,
        )
    elif "cost_usd" in row:
        if cost_usd is None:
            raise BadRecord("`cost_usd` is empty")
        kind = text_cell(row, "cost_type") or text_cell(row, "token_type") or ""
        is_tokens = any(word in kind.lower() for word in ("token", "input", "output", "cache"))
        charge = None if is_tokens else charge_name(kind)
        bill.add("Anthropic cost", Item(start, end, model, cost_usd, charge=charge), origin)
    else:
        bill.add("Anthropic usage", Item(start, end, model, usage=_usage(row)), origin)


def _usage(row: Row) -> Usage:
    def number(name: str) -> int:
        return count_cell(row, name, MAX_BILLED_TOKENS) or 0

    def word(name: str) -> str | None:
        return (text_cell(row, name) or "").lower() or None

    return Usage(
        number(_UNCACHED),
        number("usage_input_tokens_cache_read"),
        number("usage_input_tokens_cache_write_5m") or number("usage_input_tokens_cache_write"),
        number("usage_input_tokens_cache_write_1h"),
        number("usage_output_tokens"),
        number("web_search_count"),
        word("usage_type"),
        word("speed"),
        word("inference_geo"),
        word("context_window"),
    )
