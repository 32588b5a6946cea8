"""What fills the context, and what it costs to carry. The method is in docs/costs.md."""

from math import fsum
from typing import Literal

from msgspec import Struct

from cachelens.core.database import listed, sql
from cachelens.core.units import share
from cachelens.results.calls import Calls
from cachelens.sections.spend import Totals


class ContextPart(Struct):
    part: Literal["base", "conversation", "tool"]
    tool: str | None
    tokens: int | None  # that a tool's results added
    cost_usd: float
    share: float | None = None


class UnreadWrites(Struct):
    tokens: int
    last_call_tokens: int  # written by the last call of a thread
    premium_usd: float  # above the price of uncached input


def context_parts(calls: Calls, totals: Totals) -> list[ContextPart]:
    """Costliest first. They add up to the cost of input, reads and writes."""
    input_usd = fsum(
        filter(None, (totals.input_usd, totals.cache_read_usd, totals.cache_write_usd))
    )
    if not input_usd:
        return []
    calls.create_by_batch(
        "sections/context/batch_parts",
        lambda batches: calls.run(sql("sections/context/carried"), batches=listed(batches)),
    )
    parts = calls.db.rows(ContextPart, sql("sections/context/parts"))
    rest_usd = input_usd - fsum(part.cost_usd for part in parts)
    parts.append(ContextPart("conversation", None, None, rest_usd))
    for part in parts:
        part.share = share(part.cost_usd, input_usd)
    return sorted(parts, key=lambda part: (-part.cost_usd, part.part, part.tool))


def unread_writes(calls: Calls) -> UnreadWrites:
    return calls.row(UnreadWrites, sql("sections/context/unread_writes"))
