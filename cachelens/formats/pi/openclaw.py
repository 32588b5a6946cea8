"""What sets OpenClaw's transcripts apart from Pi's, from which they descend."""

import re

from cachelens.core.records import Call
from cachelens.formats.pi.entries import Entry, Message
from cachelens.formats.place import Place

SOURCE = "openclaw"
_OWN_PLACE = re.compile(r"/\.(?:openclaw[^/]*|clawdbot)/agents/[^/]+/session")
_OWN_CUSTOM_TYPES = ("openclaw", "model-snapshot")  # the second comes before a session's first call
_BRIEFING = b"[Subagent Context] You are running as a subagent"
_BRIEFING_BYTES = 200  # it opens the message, but for a date
_CODEX_THREAD = re.compile(r"codex-app-server:([\w-]{1,80}):")


def is_marked(entry: Entry) -> bool:
    if message := entry.message:
        return message.openclaw is not None or is_mirrored(message)
    return (entry.custom_type or "").startswith(_OWN_CUSTOM_TYPES)


def is_own_place(place: Place) -> bool:
    return bool(_OWN_PLACE.search(place.path.as_posix()))


def briefs_subagent(message: Message | None) -> bool:
    if not message or message.role != "user":
        return False
    return _BRIEFING in bytes(memoryview(message.content)[:_BRIEFING_BYTES])


def is_mirrored(message: Message) -> bool:
    """Whether Codex or another agent's CLI ran the turn, and OpenClaw only keeps a copy."""
    return message.api == "cli" or bool(message.openclaw and message.openclaw.mirror_origin)


def make_sum_of_turn(call: Call, message: Message) -> None:
    """It stands for the turn's calls, unless `ledger/sql/restated_turns.sql` finds them.

    Its usage is their sum for Codex, and only the last one's for Claude Code.
    """
    call.kind, call.vantage = "summary", "echo"
    if thread := _CODEX_THREAD.match(message.idempotency_key or ""):
        call.session_id = call.thread = thread[1]
