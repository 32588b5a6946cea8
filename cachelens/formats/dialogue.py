"""What people and models said, for the commands that judge it."""

import re
from typing import Any, NamedTuple

from cachelens.formats.projects import project_name
from cachelens.formats.wire.requests.parts import block_text, message_blocks

_WRAPPED = re.compile(r"\s*<[a-z]+[-_][a-z_-]+>")


class Utterance(NamedTuple):
    role: str  # user or assistant
    text: str


class Origin(NamedTuple):
    """Whose dialogue a record, and those after it, are part of."""

    session_id: Any
    project: str | None


def origin(session_id: Any, folder: Any) -> Origin:
    return Origin(session_id, project_name(folder) if isinstance(folder, str) else None)


def spoken(message: Any) -> list[Utterance]:
    """The prose of a person's or a model's message. Tool calls and results are none."""
    if not isinstance(message, dict) or message.get("role") not in ("user", "assistant"):
        return []
    blocks = message_blocks(message)
    if any(block.get("type") == "tool_result" for block in blocks):
        return []
    texts = [block_text(each) for each in blocks if str(each.get("type")).endswith("text")]
    # Clients send their own context as a user's message, wrapped in a tag.
    text = "\n".join(each for each in texts if not _WRAPPED.match(each)).strip()
    return [Utterance(message["role"], text)] if text else []
