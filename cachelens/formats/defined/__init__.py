"""Formats that are defined as data: those in `parsers/`, and users' own."""

import re
from pathlib import Path
from typing import Any

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Pieces
from cachelens.core.records import digest
from cachelens.core.timestamps import find_moment
from cachelens.formats.base import Format, Reader
from cachelens.formats.defined.definition import Definition, TextGrammar, read_definition
from cachelens.formats.defined.reader import AppLogReader, Entry
from cachelens.formats.wire.requests import Body, Request, fingerprint
from cachelens.inputs.json_scan import Fields
from cachelens.inputs.layouts import marked_lines

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_MAX_PREFIX_CHARS = 1 << 10


class DefinedFormat(Format):
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.name = definition.name
        self.version = digest(Format.version, msgspec.json.encode(definition)) >> 33

    def reader(self, checkpoint: bytes | None) -> Reader:
        return AppLogReader(self.definition, checkpoint)


class TextFormat(DefinedFormat):
    def __init__(self, definition: Definition, grammar: TextGrammar) -> None:
        lowered = msgspec.json.encode(definition.fields).decode().lower()
        fields = msgspec.json.decode(lowered, type=type(definition.fields))
        super().__init__(msgspec.structs.replace(definition, fields=fields))
        self._grammar = grammar
        self._markers = [marker.lower() for marker in (grammar.usage, grammar.before) if marker]
        self._marker = re.compile("|".join(map(re.escape, self._markers)), re.IGNORECASE)
        counters = (fields.input_tokens, fields.prompt_tokens)
        self._counters = [name for name in counters if name]
        self._call_fields = [name for name in (*counters, fields.turns) if name]
        self._call_fields += fields.other_estimates
        # With one of these, a usage line is a call's even if it was cut off before its counts.
        others = (fields.model, fields.policy, fields.cache_read_tokens, fields.cache_write_tokens)
        self._usage_fields = self._call_fields + [name for name in others if name]

    def text_markers(self) -> list[bytes]:
        return [marker.encode() for marker in self._markers]

    def claims_text(self, text: bytes) -> bool:
        for start, end in marked_lines(text, self.text_markers()[:1]):
            try:
                entry = self.decode(text[start:end])
            except BadRecord:
                return True
            if entry and any(name in entry.values for name in self._counters):
                return True
        return False

    def decode(self, record: bytes) -> Entry | None:
        text = _COLOUR_CODE.sub("", record.decode("utf-8", "replace")).replace("\0", "")
        # Where a cut-off line runs into the next, the last marker starts the whole record.
        *_, marker = None, *self._marker.finditer(text)
        if marker is None:
            return None
        prefix, rest = text[: marker.start()][-_MAX_PREFIX_CHARS:], text[marker.end() :]
        is_usage = marker[0].lower() == self._markers[0]
        telling = self._usage_fields if is_usage else self._call_fields
        # Other output says "usage:" too. Most of it fails this test, and never meets the grammar.
        if not any(name in rest.lower() for name in telling):
            return None
        from cachelens.formats.defined.grammar import last_tag, parse_fields

        values = parse_fields(rest, self._grammar.separators)
        if not any(name in values for name in telling):
            return None
        stamp = values.get(self.definition.fields.timestamp or "", prefix)
        return Entry(
            is_usage=is_usage,
            tag=last_tag(prefix, self._grammar.tag) if self._grammar.tag else None,
            moment=find_moment(stamp, self.definition.date_order),
            values=values,
            is_whole=record.endswith(b"\n"),
        )


class JsonFormat(DefinedFormat):
    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        names = definition.fields
        named = msgspec.structs.astuple(msgspec.structs.replace(names, request=None))
        self._paths = [*(name for name in named if isinstance(name, str)), *names.other_estimates]
        self._counters = [name for name in (names.input_tokens, names.prompt_tokens) if name]

    def claims(self, fields: Fields) -> bool:
        record = {name: msgspec.json.decode(value) for name, value in fields.items()}
        return self._is_selected(record) and self._has_counts(record)

    def decode(self, record: bytes) -> Entry | None:
        fields = msgspec.json.decode(record)
        if not self._is_selected(fields) or not (self.definition.where or self._has_counts(fields)):
            return None
        values = {
            path: str(value) for path in self._paths if (value := _at(fields, path)) is not None
        }
        stamp = values.get(self.definition.fields.timestamp or "")
        moment = stamp and find_moment(stamp, self.definition.date_order, needs_clock=False)
        if stamp and not moment:
            raise BadRecord(
                f"`{self.definition.fields.timestamp}` is `{stamp[:30]}`; expected a time"
            )
        pieces: Pieces = {}
        found = [(fingerprint(each, pieces), pieces) for each in self._requests(fields)]
        return Entry(True, None, moment or None, values, request=found[0] if found else None)

    def requests(self, record: bytes) -> list[Request]:
        return self._requests(msgspec.json.decode(record))

    def _requests(self, fields: Any) -> list[Request]:
        body = _at(fields, self.definition.fields.request or "")
        if not isinstance(body, dict):
            return []
        return [Request(self.name, msgspec.json.decode(msgspec.json.encode(body), type=Body))]

    def _is_selected(self, fields: Any) -> bool:
        return all(_at(fields, path) == value for path, value in self.definition.where.items())

    def _has_counts(self, fields: Any) -> bool:
        return any(_at(fields, path) is not None for path in self._counters)


def _at(value: Any, path: str) -> Any:
    """The value at a dotted path. A key may itself hold dots."""
    while isinstance(value, dict):
        if path in value:
            return value[path]
        first, _, path = path.partition(".")
        value = value.get(first)
    return None


def load_definition(path: Path) -> Format:
    definition = read_definition(path)
    return TextFormat(definition, definition.text) if definition.text else JsonFormat(definition)
