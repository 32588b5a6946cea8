"""Sentences about what fills the context."""

from cachelens.core.units import tokens, usd
from cachelens.sections.context import ContextPart, UnreadWrites


def part_name(part: str, tool: str | None) -> str:
    return {"base": "Base prompt", "conversation": "Conversation"}.get(part, f"Results of {tool}")


def unread_writes(unread: UnreadWrites) -> str:
    return (
        f"{tokens(unread.tokens)} tokens were written to the cache and not read by a later call of "
        f"their thread ({tokens(unread.last_call_tokens)} by its last call). Writing them cost "
        f"{usd(unread.premium_usd)} more than sending them uncached."
    )


def taken_together(parts: list[ContextPart]) -> tuple[float, float]:
    """The cost and share of the parts that get no row of their own."""
    return sum(part.cost_usd for part in parts), sum(part.share or 0 for part in parts)
