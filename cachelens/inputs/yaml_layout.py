"""The items of a YAML file's top-level list, each as a JSON record.

Only the parser's events are used. No tag is acted on and no alias is followed, so a file can
neither run code nor grow.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import yaml

from cachelens.core.errors import BadRecord
from cachelens.inputs.layouts import Decoded, Layout, RecordFormat
from cachelens.inputs.streams import MAX_RECORD_BYTES, TOO_LARGE, Block, RefusedFile, Stream

MAX_DEPTH = 100
BINARY = "base64_string"  # the key of the object that stands for a `!!binary` value
_LIST_NAME = re.compile(rb"^(\w+):[ \t]*\r?\n *- ", re.MULTILINE)
_ITEM_START = re.compile(rb" *- ")
_TOP_LEVEL = re.compile(rb"\w+:|---")
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


def list_names(head: bytes) -> list[str]:
    return [name.decode() for name in _LIST_NAME.findall(head)]


class YamlItems(Layout):
    """An item is parsed by itself, so damage costs only that one."""

    name = "yaml"
    can_resume = False

    def blocks(self, stream: Stream) -> Iterator[Block]:
        lines: list[bytes] = []
        size_bytes, item_start = 0, b""
        while line := stream.readline(MAX_RECORD_BYTES):
            if not item_start and (first := _ITEM_START.match(line)):
                item_start = first[0]
            if lines and ((item_start and line.startswith(item_start)) or _TOP_LEVEL.match(line)):
                yield Block(b"".join(lines), size_bytes)
                lines, size_bytes = [], 0
            size_bytes += len(line)
            if size_bytes > MAX_RECORD_BYTES:
                raise RefusedFile(f"an item is {TOO_LARGE}")
            lines.append(line)
        yield Block(b"".join(lines), size_bytes)

    def _fill(self, decoded: Decoded, log_format: RecordFormat, data: bytes) -> None:
        decoded.lines = data.count(b"\n")
        if _ITEM_START.match(data):
            try:
                decoded.take(log_format, 1, msgspec.json.encode(_item(data)))
            except BadRecord as error:
                decoded.reject(1, str(error))
            except yaml.YAMLError:  # whose message would quote the file, and so perhaps a key
                decoded.reject(1, "damaged YAML: cut off, or edited")


def _item(data: bytes) -> Any:
    members: list[list[Any]] = [[]]  # of each collection that is open
    for event in yaml.parse(data, _LOADER):
        if isinstance(event, yaml.ScalarEvent):
            members[-1].append(_scalar(event))
        elif isinstance(event, yaml.AliasEvent):
            members[-1].append(None)
        elif isinstance(event, yaml.CollectionStartEvent):
            members.append([])
            if len(members) > MAX_DEPTH:
                raise BadRecord(f"nested more deeply than the limit of {MAX_DEPTH} levels")
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = members.pop()
            pairs = zip(map(str, closed[::2]), closed[1::2], strict=False)
            members[-1].append(dict(pairs) if isinstance(event, yaml.MappingEndEvent) else closed)
    return members[0][0][0]


def _scalar(event: yaml.ScalarEvent) -> Any:
    if (event.tag or "").endswith("binary"):
        return {BINARY: event.value}
    if not event.style:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(event.value or "null", type=bool | int | float | None)
    return event.value
