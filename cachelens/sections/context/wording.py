"""Sentences about what fills the context."""

from cachelens.core.units import plural, tokens, usd
from cachelens.sections.context import ContextPart, UnreadWrites, UnusedServer

_PIECES = {
    "prompts": "Prompts",
    "replies": "Replies and tool calls",
    "thinking": "Thinking",
    "attachments": "Attachments and reminders",
    "instructions": "Instruction files",
    "skills": "Skills",
    "mcp": "MCP servers' tools and instructions",
}
_OTHER = {
    "base": "System prompt, tools, and text that is not logged",
    "conversation": "Summaries, and text that is not logged",
}
_NAMED_SERVERS = 5


def part_name(part: str, tool: str | None) -> str:
    return {"base": "Base prompt", "conversation": "Conversation"}.get(part, f"Results of {tool}")


def piece_name(part: str, piece: str) -> str:
    return _PIECES.get(piece) or _OTHER[part]


def unused_servers(servers: list[UnusedServer]) -> str:
    named = ", ".join(f"{each.server} ({usd(each.cost_usd)})" for each in servers[:_NAMED_SERVERS])
    more = f", and {len(servers) - _NAMED_SERVERS:,} more" if servers[_NAMED_SERVERS:] else ""
    return (
        f"Loaded and never called: {plural(len(servers), 'MCP server')}, for "
        f"{usd(sum(each.cost_usd for each in servers))}: {named}{more}."
    )


def unread_writes(unread: UnreadWrites) -> str:
    return (
        f"{tokens(unread.tokens)} tokens were written to the cache and not read by a later call of "
        f"their thread ({tokens(unread.last_call_tokens)} by its last call). Writing them cost "
        f"{usd(unread.premium_usd)} more than sending them uncached."
    )


def taken_together(parts: list[ContextPart]) -> tuple[float, float]:
    """The cost and share of the parts that get no row of their own."""
    return sum(part.cost_usd for part in parts), sum(part.share or 0 for part in parts)
