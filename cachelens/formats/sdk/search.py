"""Finds the responses in a JSON record, and their requests, under whatever keys they stand."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Raw

from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import decode_body
from cachelens.formats.wire.responses import Response, events_in, folded, response_in
from cachelens.inputs.json_scan import Fields, is_object, top_level_fields

MAX_DEPTH = 8
_MAX_KEY_CHARS = 40
_FORM = "request"
_JSON_IN_STRING = re.compile(rb'"(?:\s|\\[nr])*(?:[{\[]|event:|data:)')
_TEXT_OR_LIST = re.compile(rb'["\[{]')
_USAGE_KEYS = frozenset(("usage", "usageMetadata", "usage_metadata", "object"))
_MODEL_KEYS = frozenset(("model", "modelId", "anthropic_version", "inferenceConfig"))
# A history may hold whole responses, and a tool's result anything.
_PROMPT_KEYS = frozenset(("messages", "system", "tools", "input", "instructions", "contents"))
_REPLY_KEYS = frozenset(("content", "choices", "output", "candidates", "parsed"))
_raw_list = msgspec.json.Decoder(list[Raw]).decode

Path = tuple[str, ...]


class Exchange(NamedTuple):
    response: Response | None  # None where Bedrock's log has only counts
    path: Path
    request: tuple[Path, Request] | None
    objects: dict[Path, Fields]  # of its record, or of its item in a list
    enclosing: tuple[dict[Path, Fields], ...]  # around that list, the nearest first
    data: bytes  # that record or item
    content: bytes  # JSON that tells it from other calls


def dotted(path: Path) -> str:
    return ".".join(key[:_MAX_KEY_CHARS] for key in path) or "."


def exchanges(record: bytes) -> list[Exchange]:
    return list(_Search(record, (), ()).exchanges()) if _may_hold_usage(record) else []


def _may_hold_usage(data: bytes) -> bool:
    return b"usage" in data or b"inputTokenCount" in data


def request_in(data: bytes, is_whole: bool = True) -> Request:
    return Request(_FORM, decode_body(data), None if is_whole else "partial")


def is_request(fields: Fields) -> bool:
    def has(name: str) -> bool:
        return _TEXT_OR_LIST.match(memoryview(fields.get(name, b""))) is not None

    is_for_responses = "model" in fields or "instructions" in fields
    return (
        has("messages")
        or has("contents")
        or (has("input") and is_for_responses and not is_object(fields["input"]))
    )


def is_invocation_log(fields: Fields) -> bool:
    """Bedrock's."""
    counts = fields.get("input")
    return (
        "modelId" in fields
        and counts is not None
        and is_object(counts)
        and "inputTokenCount" in top_level_fields(counts)
    )


class _Search:
    """Through one record. Each item of a list in it is searched as a record of its own."""

    def __init__(self, data: bytes, path: Path, enclosing: tuple[dict[Path, Fields], ...]) -> None:
        self._data, self._enclosing = data, enclosing
        self._objects: dict[Path, Fields] = {}
        self._responses: list[tuple[Path, Response]] = []
        self._requests: list[tuple[Path, bytes, bool]] = []
        self._items: list[tuple[Path, bytes]] = []
        self._visit(data, path)

    def exchanges(self) -> Iterator[Exchange]:
        found: list[tuple[Path, Response | None]] = [*self._responses]
        found = found or [(p, None) for p, each in self._objects.items() if is_invocation_log(each)]

        def group(path: Path) -> Path:
            """Among several responses, only one that stands alone beside a request is its own."""
            return path[:-1] if found[1:] else ()

        members = Counter([group(e[0]) for e in found] + [group(e[0]) for e in self._requests])
        requests = {group(each[0]): each for each in self._requests}
        for path, response in found:
            request = None
            if members[group(path)] == 2 and (sent := requests.get(group(path))):
                request = sent[0], request_in(*sent[1:])
            content = (
                msgspec.json.encode([path, Raw(response.data)])
                if response and found[1:]
                else self._data
            )
            yield Exchange(
                response, path, request, self._objects, self._enclosing, self._data, content
            )
        for path, item in self._items:
            yield from _Search(item, path, (self._objects, *self._enclosing)).exchanges()

    def _visit(self, data: bytes, path: Path) -> None:
        if len(path) > MAX_DEPTH:
            return
        if data.startswith(b"{"):
            self._visit_object(data, path)
        elif data.startswith(b"[") and _may_hold_usage(data):
            if response := folded(msgspec.json.decode(data)):
                self._responses.append((path, response))
            else:
                self._items += [((*path, "[]"), bytes(item)) for item in _raw_list(data)]
        elif _JSON_IN_STRING.match(data):
            with suppress(msgspec.DecodeError):  # then it is only text
                text = msgspec.json.decode(data).strip().encode()
                if text.startswith((b"{", b"[")):
                    self._visit(text, path)
                elif response := folded(events_in(text)):
                    self._responses.append((path, response))

    def _visit_object(self, data: bytes, path: Path) -> None:
        self._objects[path] = fields = top_level_fields(data)
        closed: frozenset[str] = frozenset()
        if not _USAGE_KEYS.isdisjoint(fields) and (response := response_in(data)):
            self._responses.append((path, response))
            closed = _PROMPT_KEYS | _REPLY_KEYS | _USAGE_KEYS
        known = len(self._responses)
        is_asking = is_request(fields)
        for name, value in fields.items():
            if name not in closed and not (is_asking and name in _PROMPT_KEYS):
                self._visit(bytes(value), (*path, name))
        if closed and len(self._responses) > known and self._responses[known - 1][1].is_excerpt:
            del self._responses[known - 1]  # the application copied the usage out of the response
        if is_asking:
            # Beside the response, an application logs only the arguments that it cares about.
            is_apart = not closed and len(self._responses) == known
            is_named = "contents" in fields or not _MODEL_KEYS.isdisjoint(fields)
            self._requests.append((path, data, is_apart and (is_named or _is_bedrocks(path))))


def _is_bedrocks(path: Path) -> bool:
    return path[-1:] in (("inputBodyJson",), ("modelInput",))
