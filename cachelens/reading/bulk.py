"""Reads the plain rows of a large CSV file as columns, and leaves the others in their blocks.

A format's query gives each plain row its own values, such as counts and times, and a `context`:
a hash of all else that the format looks at. The first row with a context is decoded as any other,
and is the template for the rest. So the rules for text have one home, and a row that the query
does not vouch for is read, or rejected, as it would be in a small file.
"""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec

from cachelens.core.database import listed, literal_path, quoted, sql
from cachelens.core.records import keys_of
from cachelens.formats.base import Format
from cachelens.formats.sightings import Sighted
from cachelens.inputs.csv_layout import CsvRows
from cachelens.inputs.streams import Block
from cachelens.reading.workers import bounded_map, worker_count

_GROUP_BYTES = 32 << 20  # one row that is not whole sends all of its group the slow way
_MAX_THREADS = 4  # each holds a few groups in memory
_MAX_TEMPLATES = 100_000
# Each query runs in the thread that asks, and so keeps the order of the rows.
_CONFIG: dict[str, Any] = {"threads": 1, "autoload_known_extensions": False}

_Template = dict[str, object]  # fields of a call


class Table(NamedTuple):
    """A CSV file, from where this read of it starts."""

    log_format: Format
    layout: CsvRows
    file_id: int
    lines_before: int


class _Group(NamedTuple):
    blocks: list[Block]
    bounds: list[int]  # the lines of the file before each block, and after the last
    is_whole: bool


def sift(
    scratch: Path, keep: Callable[[Path], None], table: Table, blocks: Iterable[Block]
) -> Iterator[Block]:
    """The same blocks, blank where `keep` was given the row: in a Parquet file of sightings."""
    query = table.log_format.plain_rows(table.layout.header.names)
    if query is None:
        yield from blocks
        return
    threads = min(worker_count(), _MAX_THREADS)
    with closing(duckdb.connect(config=_CONFIG)) as db, ThreadPoolExecutor(threads) as pool:
        sieve, groups = _Sieve(db, table, query, scratch), _groups(blocks, table.lines_before)
        for rest, sightings in bounded_map(pool, sieve.sift, groups, ahead=threads + 1):
            if sightings:
                keep(sightings)
            yield from rest


def _groups(blocks: Iterable[Block], line: int) -> Iterator[_Group]:
    for held, is_whole in _runs(blocks):
        lines = (1 if block.refusal else block.data.count(b"\n") for block in held)
        bounds = list(accumulate(lines, initial=line))
        line = bounds[-1]
        yield _Group(held, bounds, is_whole)


def _runs(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], bool]]:
    held: list[Block] = []
    for block in blocks:
        is_whole = not (block.is_final or block.refusal or block.data.isspace())
        if held and (not is_whole or sum(len(each.data) for each in held) >= _GROUP_BYTES):
            yield held, True
            held = []
        if is_whole:
            held.append(block)
        else:
            yield [block], False
    if held:
        yield held, True


class _Sieve:
    def __init__(
        self, db: duckdb.DuckDBPyConnection, table: Table, query: str, scratch: Path
    ) -> None:
        self._db, self._table, self._query, self._scratch = db, table, query, scratch
        self._templates: dict[int, _Template | None] = {}

    def sift(self, group: _Group) -> tuple[list[Block], Path | None]:
        if not group.is_whole:
            return group.blocks, None
        stem = self._scratch / os.urandom(8).hex()
        with self._db.cursor() as db:
            if not self._load(db, group, stem.with_suffix(".csv")):
                return group.blocks, None
            templates = self._templates_of(db, group)
            if not templates:
                return group.blocks, None
            contexts = msgspec.json.encode(list(templates)).decode()
            db.execute(sql("reading/untaken"), {"contexts": contexts})
            left = {line for (line,) in db.fetchall()}
            self._write(db, templates, stem)
        return list(_blanked(group, left)), stem.with_suffix(".parquet")

    def _load(self, db: duckdb.DuckDBPyConnection, group: _Group, path: Path) -> bool:
        """False unless each line is one whole row."""
        header = self._table.layout.header
        with path.open("wb") as file:
            file.writelines(block.data for block in group.blocks)
        try:
            db.execute(
                sql("reading/cells").replace("$query", self._query),
                {
                    "file": literal_path(path),
                    "delimiter": header.delimiter,
                    "columns": {f"cell_{n}": "VARCHAR" for n in range(len(header.names))},
                    "lines_before": group.bounds[0],
                },
            )
            return bool(db.fetchall()[0][0] == group.bounds[-1] - group.bounds[0])
        except duckdb.InvalidInputException:
            return False
        finally:
            path.unlink()

    def _templates_of(self, db: duckdb.DuckDBPyConnection, group: _Group) -> dict[int, _Template]:
        if len(self._templates) > _MAX_TEMPLATES:
            self._templates = {}
        known = self._templates
        query = "SELECT min(line), context FROM rows WHERE context NOTNULL GROUP BY context"
        firsts = dict(db.execute(query).fetchall())
        unseen = {line for line, context in firsts.items() if context not in known}
        for block, (start, end) in zip(group.blocks, pairwise(group.bounds), strict=True):
            if wanted := unseen.intersection(range(start + 1, end + 1)) if unseen else ():
                lines = io.BytesIO(block.data).readlines()
                known |= {firsts[n]: self._template(lines[n - start - 1]) for n in wanted}
        return {context: each for context in firsts.values() if (each := known[context])}

    def _template(self, line: bytes) -> _Template | None:
        table = self._table
        match table.layout.decode(table.log_format, Block(line, len(line))).events:
            case [(_, Sighted(call))] if call.kind == "call":
                fields: _Template = msgspec.to_builtins(call)
                return fields | {"file_id": table.file_id}
        return None

    def _write(
        self, db: duckdb.DuckDBPyConnection, templates: dict[int, _Template], stem: Path
    ) -> None:
        ids, own = db.execute(
            "SELECT encode(string_agg(request_id, ' ')), "
            "(SELECT list(column_name) FROM (DESCRIBE rows)) FROM rows"
        ).fetchall()[0]
        shared = {name for each in templates.values() for name in each} - {"key", *own}
        path = stem.with_suffix(".jsonl")
        rows = [each | {"context": context} for context, each in templates.items()]
        path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
        db.execute(
            sql("reading/sightings").replace("$target", quoted(str(stem.with_suffix(".parquet")))),
            {
                "keys": listed(keys_of(ids.split(b" "))),
                "templates": literal_path(path),
                "columns": {"context": "UBIGINT"} | dict.fromkeys(shared, "VARCHAR"),
            },
        ).fetchall()
        path.unlink()


def _blanked(group: _Group, left: set[int]) -> Iterator[Block]:
    for block, (start, end) in zip(group.blocks, pairwise(group.bounds), strict=True):
        kept = left.intersection(range(start + 1, end + 1)) if left else set()
        lines = [b"\n"] * (end - start)
        if kept:
            logged = io.BytesIO(block.data).readlines()
            for line in kept:
                lines[line - start - 1] = logged[line - start - 1]
        yield Block(b"".join(lines), block.size_bytes, taken_calls=len(lines) - len(kept))
