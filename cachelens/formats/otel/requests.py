"""The request in a span: whole in OpenInference's, and elsewhere only its text and tools."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from cachelens.formats.otel.spans import Span
from cachelens.formats.sdk.search import is_request, request_in
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import Body
from cachelens.inputs.json_scan import top_level_fields

# Older conventions spread a list over numbered attributes.
_MESSAGE = re.compile(r"(?:gen_ai\.prompt|llm\.input_messages)\.(\d{1,9})\.(?:message\.)?(.+)")
_TOOL = re.compile(r"(?:gen_ai\.tool|llm\.request\.functions|llm\.tools)\.(\d{1,9})\.(.+)")
_HIDDEN = "__REDACTED__"  # OpenInference's


def request_of(span: Span) -> Request | None:
    return _whole_request(span) or _excerpt(span)


def _whole_request(span: Span) -> Request | None:
    if isinstance(text := span.attributes.get("input.value"), str):
        with suppress(msgspec.DecodeError):  # cut at the limit on an attribute's length
            fields = top_level_fields(text)
            if is_request(fields) and ("model" in fields or "modelId" in fields):
                return request_in(text.encode())
    return None


def _excerpt(span: Span) -> Request | None:
    messages = _listed(span, "gen_ai.input.messages") or _numbered(span, _MESSAGE, _message)
    tools = _listed(span, "gen_ai.tool.definitions") or _numbered(span, _TOOL, _tool)
    if not (messages or tools):
        return None
    body = Body(messages=messages, tools=tools, system=_listed(span, "gen_ai.system_instructions"))
    return Request("span", body, "span")


def _listed(span: Span, name: str) -> Raw:
    """From JSON in a string, or a structured value. A text that is no JSON stays a text."""
    value = span.attributes.get(name)
    if isinstance(value, str):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(value, type=Raw)
    return Raw(msgspec.json.encode(value)) if value else Raw()


def _numbered(
    span: Span, pattern: re.Pattern[str], shaped: Callable[[dict[str, Any]], dict[str, Any]]
) -> Raw:
    items: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, value in span.attributes.items():
        if value != _HIDDEN and (match := pattern.fullmatch(name)):
            items[int(match[1])][match[2]] = value
    listed = [shaped(items[number]) for number in sorted(items)]
    # With the text hidden, all requests of one length would seem the same.
    return Raw(msgspec.json.encode(listed)) if any(map(_has_text, listed)) else Raw()


def _has_text(item: dict[str, Any]) -> bool:
    return bool(item.get("content") or item.get("name") or item.get("function"))


def _message(fields: dict[str, Any]) -> dict[str, Any]:
    """A breakpoint turns a text into a list of one block, which is the same to the provider."""
    texts = [value for name, value in fields.items() if name.endswith(("content", ".text"))]
    rest = {name: value for name, value in fields.items() if not name.startswith("content")}
    return rest | {"content": [block for text in texts for block in _blocks(text)]}


def _blocks(text: Any) -> list[Any]:
    with suppress(msgspec.DecodeError, TypeError):
        return [*msgspec.json.decode(text, type=list[dict[str, Any]])]
    return [text]


def _tool(fields: dict[str, Any]) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, TypeError):
        return msgspec.json.decode(fields.get("tool.json_schema", ""), type=dict[str, Any])
    return fields
