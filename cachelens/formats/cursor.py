"""The CSV file of usage from Cursor's dashboard.

Token semantics (August 2025 to February 2026): the four counts do not overlap, and the input "with
cache write" is the write. A row sums the calls of one turn, and has no id and no session.
"""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_SUM_TOKENS, Call, digest, dollars
from cachelens.formats.base import Format
from cachelens.formats.equal_records import EqualRecords
from cachelens.formats.sightings import Sighted, SightingReader, Unbilled
from cachelens.inputs.cells import Row, amount_cell, count_cell, text_cell, time_cell
from cachelens.inputs.unknown_counts import note_unknown

SOURCE = "cursor"
_PROMPT_COLUMNS = ("input_(w/o_cache_write)", "cache_read", "input_(w/_cache_write)")
_NOT_CHARGED = re.compile(r"\bnot? charge", re.IGNORECASE)
_EFFORT = re.compile(r"(?:-(?:thinking|low|medium|high|xhigh))+$|(?<=opus)-max(?:-thinking)?$")


class _RowReader(SightingReader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._seen = msgspec.json.decode(checkpoint or b"{}", type=EqualRecords)

    def add(self, event: Any, line: int, /) -> None:
        super().add(event, line)
        if isinstance(event, Sighted):
            event.call.key = self._seen.own_key(event.call.key, event.call.started_at or 0)

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.json.encode(self._seen), []


class Cursor(Format):
    reader_class = _RowReader
    can_be_joined = False

    def claims_columns(self, names: Collection[str]) -> bool:
        return all(name in names for name in ("date", *_PROMPT_COLUMNS))

    def decode(self, row: Row) -> Sighted | Unbilled:
        if (started_at := time_cell(row, "date")) is None:
            raise BadRecord("`date` is empty")
        columns = *_PROMPT_COLUMNS, "output" if "output" in row else "output_tokens"
        counts = [count_cell(row, name, MAX_SUM_TOKENS) or 0 for name in columns]
        charged_usd, person = _charge(row), text_cell(row, "user")
        if _NOT_CHARGED.search(row.get("kind", "")) or not (any(counts) or charged_usd):
            return Unbilled()
        if (total := count_cell(row, "total_tokens", 4 * MAX_SUM_TOKENS)) and total > sum(counts):
            note_unknown("total tokens (more than their parts)", total)
        model = _EFFORT.sub("", (text_cell(row, "model") or "")[:200]) or None
        call = Call(
            # It leaves out the person, whom only a team's download names.
            key=digest(SOURCE, started_at, *counts),
            source=SOURCE,
            vantage="telemetry",
            kind="summary",
            started_at=started_at,
            model=model,
            input_tokens=counts[0],
            cache_read_tokens=counts[1],
            cache_write_tokens=counts[2],
            output_tokens=counts[3],
            charged_usd=charged_usd,
            logged_cost_usd=charged_usd,
            user=person.lower()[:200] if person and person.lower() != "you" else None,
        )
        return Sighted(call, {})


def _charge(row: Row) -> float | None:
    """None where the row is part of a plan, and states no amount."""
    name = "cost" if "cost" in row else "cost_($)"
    stated = row.get(name, "").strip().lower()
    if stated == "free":
        return 0
    return dollars(amount_cell(row, name)) if re.search(r"\d", stated) else None
