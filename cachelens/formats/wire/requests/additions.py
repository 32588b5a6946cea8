"""What a request adds to its conversation: the messages after the model's last reply."""

from typing import Any

from msgspec import Raw

from cachelens.core.additions import PERSON, Additions
from cachelens.formats.wire.requests import parts

_MAX_TAIL_MESSAGES = 200
_CALL_KEYS = ("function", "toolUse", "functionCall", "function_call")
_RESULT_KEYS = ("toolResult", "functionResponse", "function_response")
_ID_KEYS = ("tool_use_id", "toolUseId", "call_id", "id", "name")


def additions(messages: list[Raw]) -> Additions:
    results: list[tuple[str, int]] = []
    added = Additions()
    names: dict[str, str] = {}
    for raw in messages[:-_MAX_TAIL_MESSAGES:-1]:
        message = parts.as_message(raw)
        role, blocks = message.get("role") or message.get("type"), parts.message_blocks(message)
        if role == "assistant":
            names |= map(_id_and_name, blocks)
            break
        if role == "function_call":  # in the Responses API, each is a message of its own
            names |= [_id_and_name(message)]
        elif names:
            break
        elif call_id := message.get("tool_call_id") or message.get("call_id"):
            results.append((str(call_id), len(raw)))
        elif role in ("user", "tool", None):
            for block in blocks:
                chars = len(parts.block_text(block))
                if role == "tool" or _is_result(block):
                    results.append((_id_and_name(block)[0], chars))
                else:
                    added.add(PERSON, chars)
    for call_id, chars in results:
        added.add_result(names.get(call_id, "unknown tool"), chars)
    return added


def _is_result(block: dict[str, Any]) -> bool:
    is_typed = block.get("type") in ("tool_result", "tool_call_response")
    return is_typed or any(map(block.get, _RESULT_KEYS))


def _id_and_name(block: dict[str, Any]) -> tuple[str, str]:
    """Of a call to a tool, or of its result. Gemini's have no id, and go by the name."""
    inner = next(filter(None, map(block.get, (*_CALL_KEYS, *_RESULT_KEYS))), None)
    fields = block | inner if isinstance(inner, dict) else block
    call_id = next(filter(None, map(fields.get, _ID_KEYS)), None)
    return str(call_id), str(fields.get("name") or "unknown tool")[:80]
