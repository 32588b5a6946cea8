"""Formats that are defined as data: those in `parsers/`, and users' own."""

import re
from pathlib import Path

import msgspec

from cachelens.records import digest
from cachelens.sources.base import BadRecord, Format, Reader
from cachelens.sources.defined.definition import Definition, TextGrammar, read_definition
from cachelens.sources.defined.reader import AppLogReader, Entry
from cachelens.sources.layouts import marked_lines
from cachelens.sources.timestamps import find_moment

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
        # Other output says "usage:" too. Most of it fails this test, and never meets the grammar.
        if not any(name in rest.lower() for name in self._call_fields):
            return None
        from cachelens.sources.defined.grammar import last_tag, parse_fields

        values = parse_fields(rest, self._grammar.separators)
        if not any(name in values for name in self._call_fields):
            return None
        stamp = values.get(self.definition.fields.timestamp or "", prefix)
        return Entry(
            is_usage=marker[0].lower() == self._markers[0],
            tag=last_tag(prefix, self._grammar.tag) if self._grammar.tag else None,
            moment=find_moment(stamp, self.definition.date_order),
            values=values,
            is_whole=record.endswith(b"\n"),
        )


def load_definition(path: Path) -> Format:
    definition = read_definition(path)
    assert definition.text
    return TextFormat(definition, definition.text)
