"""Estimates what fills the context, and what it costs to carry.

Each call's prompt grows by a known number of tokens. Less the model's last reply, carried.sql
splits that growth among the tool results and messages that arrived, by their characters. Each is
carried until a compaction or a cut. The conversation is what the base prompt and the tools leave,
so that the parts sum to the input cost.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import fsum
from typing import Literal

from msgspec import Struct, field

from cachelens.core.additions import CHARS_PER_TOKEN, CLIENT_MARK, MCP_SERVER, PERSON, mcp_server_of
from cachelens.core.database import sql
from cachelens.core.units import share
from cachelens.results.calls import Calls
from cachelens.sections import spend

_COSTLIEST_RESULTS = 5


class Piece(Struct):
    """Its name is prompts, replies, thinking, attachments, instructions, skills, mcp or other."""

    piece: str
    cost_usd: float
    share: float | None  # of the input cost


class ContextPart(Struct):
    part: Literal["base", "conversation", "tool"]
    tool: str | None
    tokens: int | None  # that a tool's results added
    cost_usd: float
    share: float | None
    pieces: list[Piece] = field(default_factory=list)  # they add up to the part


class UnusedServer(Struct):
    server: str
    cost_usd: float


class CarriedResult(Struct):
    tool: str
    tokens: int
    calls: int  # that sent it
    cost_usd: float
    request_id: str  # of the first of them, as are the rest
    session_id: str
    project: str | None
    started_at: datetime | None
    file: str
    line: int


class Context(Struct):
    parts: list[ContextPart]  # costliest first; they add up to the cost of input, reads and writes
    unused_servers: list[UnusedServer]
    costliest_results: list[CarriedResult]


class _Carried(Struct):
    place: Literal["base", "added"]
    source: str | None
    tokens: int | None
    cost_usd: float

    @property
    def is_tool(self) -> bool:
        return bool(self.source and not self.source.startswith(CLIENT_MARK))


class _Session(Struct):
    session_id: str
    input_usd: float
    carried: list[_Carried]


class UnreadWrites(Struct):
    tokens: int
    last_call_tokens: int  # written by the last call of a thread
    premium_usd: float  # above the price of uncached input


def context(calls: Calls) -> Context:
    totals = spend.totals(calls)
    input_usd = fsum(
        filter(None, (totals.input_usd, totals.cache_read_usd, totals.cache_write_usd))
    )
    if not input_usd:
        return Context([], [], [])
    carried = _carried(calls)
    rows = calls.rows(_Carried, sql("sections/context/parts").format(carried=carried))
    query = sql("sections/context/costliest_results").format(carried=carried)
    results = calls.rows(CarriedResult, query, results=_COSTLIEST_RESULTS)
    return Context(_parts(rows, input_usd), _unused_servers(rows), results)


def parts_by_session(calls: Calls, session_ids: Sequence[str]) -> dict[str, list[ContextPart]]:
    calls = calls.of_sessions(*session_ids)
    query = sql("sections/context/session_parts").format(carried=_carried(calls, by_session=True))
    found = calls.rows(_Session, query)
    return {each.session_id: _parts(each.carried, each.input_usd) for each in found}


def _carried(calls: Calls, by_session: bool = False) -> str:
    """Returns the name of a table with the rows of carried.sql."""
    return calls.by_bundle(
        "sections/context/carried",
        by_session=by_session,
        has_period=calls.period.is_bounded,
        chars_per_token=CHARS_PER_TOKEN,
        results=_COSTLIEST_RESULTS,
    )


def _parts(rows: list[_Carried], input_usd: float) -> list[ContextPart]:
    parts = [
        ContextPart("tool", row.source, row.tokens, row.cost_usd, row.cost_usd / input_usd)
        for row in rows
        if row.is_tool and row.place == "added" and row.cost_usd
    ]
    base_usd = fsum(row.cost_usd for row in rows if row.source is None)
    rest_usd = input_usd - base_usd - fsum(part.cost_usd for part in parts)
    for part, place, usd in (("base", "base", base_usd), ("conversation", "added", rest_usd)):
        pieces = _pieces((row for row in rows if row.place == place), usd, input_usd)
        parts.append(ContextPart(part, None, None, usd, usd / input_usd, pieces))  # type: ignore[arg-type]
    return sorted(parts, key=lambda part: (-part.cost_usd, part.part, part.tool))


def _pieces(rows: Iterable[_Carried], whole_usd: float, input_usd: float) -> list[Piece]:
    costs: dict[str, float] = defaultdict(float)
    for row in sorted(rows, key=lambda row: row.source or ""):
        if row.source is not None and not row.is_tool:
            name = row.source.removeprefix(CLIENT_MARK).partition(":")[0]
            costs["prompts" if row.source == PERSON else name] += row.cost_usd
    costs["other"] = whole_usd - fsum(costs.values())
    pieces = (Piece(name, usd, share(usd, input_usd)) for name, usd in costs.items() if usd > 1e-9)
    return sorted(pieces, key=lambda each: -each.cost_usd)


def _unused_servers(rows: list[_Carried]) -> list[UnusedServer]:
    called = {mcp_server_of(row.source or "") for row in rows}
    costs: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        if row.source and row.source.startswith(MCP_SERVER) and row.source not in called:
            costs[row.source.removeprefix(MCP_SERVER)].append(row.cost_usd)
    servers = (UnusedServer(name, fsum(usd)) for name, usd in costs.items() if any(usd))
    return sorted(servers, key=lambda each: (-each.cost_usd, each.server))


def unread_writes(calls: Calls) -> UnreadWrites:
    writes = calls.by_bundle("sections/context/unread_writes")
    return calls.row(UnreadWrites, sql("sections/context/write_sums").format(writes=writes))
