"""Tells a file's format and layout from its content."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cachelens.core.errors import BadRecord
from cachelens.formats.base import Format
from cachelens.formats.exports import Exports, read_metadata
from cachelens.inputs.cells import find_header
from cachelens.inputs.csv_layout import CsvRows
from cachelens.inputs.discovery import SQLITE_MAGIC
from cachelens.inputs.json_scan import ObjectScanner
from cachelens.inputs.layouts import JsonDocuments, JsonLines, Layout, TextLines, claimant
from cachelens.inputs.otlp_layout import as_json, otlp_layout
from cachelens.inputs.parquet_layout import PARQUET_MAGIC, ParquetRows
from cachelens.inputs.sqlite_layout import SqliteRows, fitting_tables
from cachelens.inputs.streams import (
    BLOCK_BYTES,
    NotALog,
    RefusedFile,
    archive_damage,
    line_blocks,
    open_log,
)
from cachelens.inputs.yaml_layout import YamlItems, list_names

_HEAD_BYTES = 1 << 13
_MAX_FOREIGN_OBJECTS = 10_000
_MAX_EARLY_TEXT_BLOCKS = 4
_STARTS_AS_JSON = re.compile(rb"\s*(\[\s*)?\{")
_NULS_INSIDE_TEXT = re.compile(rb"(?:\0+[^\0]{1,64}){4}")  # a log is padded in one run
# A count of input tokens above zero, under any of its usual names.
_COUNT_NAME = (
    rb'(?:(?:input|prompt)[_.]?token\w*|token_count\.prompt|"(?:usage|tokens)":[^}]{1,40}"input)'
)
_USAGE_IN_JSON = re.compile(_COUNT_NAME + rb'"\D{1,40}[1-9]', re.IGNORECASE)
_USAGE_IN_ANY_TEXT = re.compile(
    _COUNT_NAME + rb"""(?:"\D{1,40}|\\*['"]?[:=] ?)[1-9]""", re.IGNORECASE
)
_USAGE_COLUMN = re.compile(rb"(?:^|[,;\t])\"?(?:input|prompt)[_ ]?tokens\"?[,;\t]", re.IGNORECASE)
# Prose, code and what an agent's tools printed may quote counts, and are no logs for that.
_QUOTING = re.compile(
    r"\.(?:md|rst|html?|py|pyc|ipynb|[cm]?[jt]sx?|go|rs|rb|java|sh|sql|toml|diff|patch)$"
    r"|[/\\]tool-results[/\\]|\.request\.json$"
)
_REPORT = re.compile(rb'\A\s*\{\s*"schema_version"|"totals":\s*\{')  # ours, or another tool's

Detected = tuple[Format, Layout]


def detect(
    path: Path, formats: Sequence[Format], name: str | None = None, session_id: str | None = None
) -> Detected:
    """`name` is that of the file of which `path` is a copy. `session_id` is one in a database."""
    with open_log(path) as stream:
        head = stream.read(_HEAD_BYTES)
        if not head:
            damage = archive_damage(stream)
            raise RefusedFile(damage) if damage else NotALog("empty")
        if head.startswith(SQLITE_MAGIC):
            return _as_database(path, formats, session_id)
        has_bare_returns = b"\r" in head.strip() and b"\n" not in head and not otlp_layout(head)
        if has_bare_returns and b"\n" not in stream.read(BLOCK_BYTES):
            raise RefusedFile("its lines end in CR alone; save it with LF or CRLF")
    formats = [each.loaded() for each in formats]
    if head.startswith(PARQUET_MAGIC):
        exports = next(each for each in formats if isinstance(each, Exports))
        return exports, ParquetRows(read_metadata)
    if detected := _as_otlp(path, head, formats):
        return detected
    if b"\0" in head and _NULS_INSIDE_TEXT.search(head.lstrip(b"\0")):
        if b"gen_ai." in head or b"llm.token_count" in head or b"service.name" in head:
            raise RefusedFile("this is telemetry in binary, but no batch of OTLP begins it")
        refusal = RefusedFile if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else NotALog
        raise refusal("not UTF-8 text (binary, or saved as UTF-16)")
    # JSON goes first where it can, because a transcript may quote the lines of a text log.
    if not _STARTS_AS_JSON.match(head):
        detected = (
            _as_yaml(head, formats)
            or _as_csv(head, formats)
            or _as_text(path, formats, _MAX_EARLY_TEXT_BLOCKS)
        )
    detected = detected or _as_json(path, formats) or _as_text(path, formats, None)
    if not detected:
        is_quoting = _QUOTING.search(name or str(path)) or _REPORT.search(head)
        if not is_quoting and (_USAGE_COLUMN.search(head) or holds_usage(path, _USAGE_IN_ANY_TEXT)):
            raise RefusedFile(
                "it holds token counts, but in no known format and in no provider's response as "
                "JSON; --format can describe a log of text or JSON lines"
            )
        raise NotALog("not a known log format")
    return detected


def holds_usage(path: Path, count: re.Pattern[bytes] = _USAGE_IN_JSON) -> bool:
    with open_log(path) as stream:
        return any(count.search(block.data) for block in line_blocks(stream))


def _as_database(path: Path, formats: Sequence[Format], session_id: str | None) -> Detected:
    for log_format in (each.loaded() for each in formats if each.loaded().tables):
        tables, fault = fitting_tables(path, log_format.tables)
        if fault and not session_id:
            raise RefusedFile(fault)
        if tables:
            return log_format, SqliteRows(tables, session_id)
    raise NotALog("a SQLite database of no known client")


def _as_otlp(path: Path, head: bytes, formats: Sequence[Format]) -> Detected | None:
    if not (layout := otlp_layout(head)):
        return None
    with open_log(path) as stream:
        first_block = next(layout.blocks(stream))
    for frame in layout.frames(first_block.data):
        with suppress(BadRecord):
            if log_format := claimant(formats, as_json(frame)):
                return log_format, layout
    return None


def _as_yaml(head: bytes, formats: Sequence[Format]) -> Detected | None:
    claimed = (each for name in list_names(head) for each in formats if each.claims_list(name))
    return next(((log_format, YamlItems()) for log_format in claimed), None)


def _as_csv(head: bytes, formats: Sequence[Format]) -> Detected | None:
    lines = head.decode("utf-8", "replace").split("\n")
    for log_format in formats:
        if header := find_header(lines, log_format.claims_columns):
            title = "\n".join(lines[: header.line - 1]).encode()
            if not any(each.claims_text(title) for each in formats):
                return log_format, CsvRows(header)
    return None


def _as_json(path: Path, formats: Sequence[Format]) -> Detected | None:
    with open_log(path) as stream:
        for found in islice(ObjectScanner(stream), _MAX_FOREIGN_OBJECTS):
            if log_format := claimant(formats, found.data):
                return log_format, JsonLines() if found.fills_line else JsonDocuments()
    return None


def _as_text(path: Path, formats: Sequence[Format], max_blocks: int | None) -> Detected | None:
    with open_log(path) as stream:
        for block in islice(line_blocks(stream), max_blocks):
            for log_format in formats:
                if log_format.claims_text(block.data):
                    return log_format, TextLines()
    return None
