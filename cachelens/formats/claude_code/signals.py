"""Events in a transcript that can explain a miss.

Only events that predicted misses in public transcripts are here. Changes of permission mode,
folder, date and deferred tools did not.
"""

from cachelens.core.records import MAX_TOKENS, Finding
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.formats.claude_code.lines import Line
from cachelens.formats.findings import CLEARED, RESUMED

RESUME_HOOK = "SessionStart:resume"
REWOUND = Finding("branch", "likely", "the conversation was rewound to an earlier reply")
TOOL_LOADED = Finding("tools_changed", "likely", "ToolSearch loaded its first deferred tool")
REMOTE_CONTROL = Finding("tools_changed", "likely", "remote control was switched on or off")
_COMMANDS = {"<command-name>/exit<": RESUMED, "<command-name>/remote-control<": REMOTE_CONTROL}


def from_command(text: str) -> Finding | None:
    head = text[:200]
    if "<command-name>" not in head:
        return None
    return next((finding for command, finding in _COMMANDS.items() if command in head), None)


def from_system_line(line: Line) -> Finding | None:
    match line.subtype:
        case "compact_boundary":
            size = (line.compact_metadata or {}).get("preTokens")
            at_size = f" at {size:,} tokens" if isinstance(size, int) else ""
            return Finding("compaction", "proven", f"the history was compacted{at_size}")
        case "microcompact_boundary":
            return CLEARED
        case "local_command":
            return from_command(bytes(line.content).decode("utf-8", "replace"))
    return None


def compaction_seconds(boundary: Line, sent_at: str | None) -> float | None:
    """An automatic one starts when the prompt or result that it holds up is ready."""
    match boundary.compact_metadata:
        case {"durationMs": int(milliseconds)} if 0 <= milliseconds < 1 << 31:
            return milliseconds / 1e3
        case {"trigger": "auto"}:
            return seconds_between(epoch_seconds(sent_at), epoch_seconds(boundary.timestamp))
    return None


def auto_compacted_tokens(boundary: Line) -> int | None:
    match boundary.compact_metadata:
        case {"trigger": "auto", "preTokens": int(tokens)} if 0 < tokens <= MAX_TOKENS:
            return int(tokens)
        case {"trigger": "manual"}:
            return 0
    return None


def thinking_level(prompt: Line) -> str | None:
    """Clients up to 2.1.42 log it on each prompt. A slash command has none, and misses follow."""
    chosen = prompt.thinking_metadata
    if not chosen or chosen.get("disabled"):
        return None
    return str(chosen.get("level", chosen.get("maxThinkingTokens")))


def thinking_changed(before: str | None, after: str | None) -> Finding:
    evidence = f"thinking changed from {before or 'not set'} to {after or 'not set'}"
    return Finding("params_changed", "likely", evidence, "thinking changes mid-conversation")
