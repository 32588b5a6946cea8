"""What a request adds to its conversation: the messages after the model's last reply."""

from typing import Any

from msgspec import Raw

from cachelens.core.additions import PERSON, Additions
from cachelens.formats.wire.requests import parts

_MAX_TAIL_MESSAGES = 200


def additions(messages: list[Raw]) -> Additions:
    results: list[tuple[str, int]] = []
    added = Additions()
    names: dict[str, str] = {}
    for raw in messages[:-_MAX_TAIL_MESSAGES:-1]:
        message = parts.as_message(raw)
        role, blocks = message.get("role"), parts.message_blocks(message)
        if role == "assistant":
            names = {str(block.get("id")): _tool_name(block) for block in blocks}
            break
        if role == "tool":
            results.append((str(message.get("tool_call_id")), len(raw)))
        elif role == "user":
            for block in blocks:
                chars = len(parts.block_text(block))
                if block.get("type") == "tool_result":
                    results.append((str(block.get("tool_use_id")), chars))
                else:
                    added.add(PERSON, chars)
    for call_id, chars in results:
        added.add_result(names.get(call_id, "unknown tool"), chars)
    return added


def _tool_name(block: dict[str, Any]) -> str:
    function = block.get("function")
    name = (function if isinstance(function, dict) else block).get("name")
    return str(name or "unknown tool")[:80]
