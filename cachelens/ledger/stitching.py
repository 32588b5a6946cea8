"""Joins an application's conversation across rotated files. Each file was read by itself."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.records import Finding
from cachelens.core.turns import follows, history_change, starts_anew
from cachelens.inputs.discovery import PACKED_SUFFIXES


class End(Struct, gc=False):
    key: int
    thread: str | None
    session_id: str | None
    turns: int | None


class Stretch(Struct, gc=False):
    """The calls of one stream in one file."""

    path: str
    modified_ns: int
    is_present: bool
    source: str
    stream: str
    first_at: float | None  # of the whole file
    last_at: float | None
    head: End
    tail: End
    opening: End | None

    def place(self) -> tuple[object, float, float]:
        """The files that it may continue, and when it starts and ends among them."""
        if self.first_at is not None and self.last_at is not None:
            return PurePath(self.path).parent, self.first_at, self.last_at
        # With no times, app.log.2 comes before app.log.1, and that before app.log.
        name = self.path.removesuffix(next(filter(self.path.endswith, PACKED_SUFFIXES), ""))
        stem, _, suffix = name.rpartition(".")
        name, age = (stem, int(suffix)) if re.fullmatch(r"[0-9]{1,3}", suffix) else (name, 0)
        return (name, self.is_present or self.modified_ns), -age, 0.5 - age


class Stitch(Struct, gc=False):
    key: int
    thread: str | None
    session_id: str | None
    previous_key: int | None = None
    findings: list[Finding] | None = None


def found_stitches(db: Database) -> list[Stitch]:
    stitches: dict[int, Stitch] = {}
    continued: dict[str | None, End] = {}  # by thread, where it began
    for tail, stretch in _successions(db.rows(Stretch, sql("ledger/sql/stream_ends"))):
        if links := _links(tail, stretch):
            origin = continued[stretch.head.thread] = continued.get(tail.thread, tail)
            for key, previous_key, findings in links:
                stitches[key] = Stitch(
                    key, origin.thread, origin.session_id, previous_key, findings
                )
    if continued:
        query = "SELECT key, thread FROM ledger.apart WHERE thread IN (SELECT unnest($names))"
        for key, thread in db.tuples(query, names=list(continued)):
            origin = continued[thread]
            stitches.setdefault(key, Stitch(key, origin.thread, origin.session_id))
    return list(stitches.values())


def _successions(stretches: list[Stretch]) -> Iterator[tuple[End, Stretch]]:
    """Yields each stretch after the call that it may continue, which ends the file before it."""
    families: dict[object, list[Stretch]] = defaultdict(list)
    for each in stretches:
        families[each.source, each.stream, each.place()[0]].append(each)
    for family in families.values():
        family.sort(key=lambda each: each.place()[2])
        ends = [each.place()[2] for each in family]
        for number, stretch in enumerate(family):
            before = bisect_right(ends, stretch.place()[1], hi=number)
            if before and family[before - 1].tail.thread != stretch.head.thread:
                yield family[before - 1].tail, stretch


def _links(tail: End, stretch: Stretch) -> list[tuple[int, int | None, list[Finding] | None]]:
    """The key, predecessor and findings of the calls at the joint. None if it starts anew."""
    head, opening = stretch.head, stretch.opening
    before, after = tail.turns or 0, head.turns or 0
    if not opening:
        previous_key = tail.key if follows(before, after) else None
        is_new = starts_anew(before, after)
        return [] if is_new else [(head.key, previous_key, history_change(before, after))]
    # The opening's own count was lost, so a cut may be at either call. Beside a hit it is nothing.
    if starts_anew(before + 1, after):
        return []
    if not follows(before + 1, after):
        return [(opening.key, None, None), (head.key, opening.key, None)]
    if after == before:
        at_opening = at_head = history_change(before, after)
    else:
        at_opening, at_head = history_change(before, after - 1), history_change(before + 1, after)
    return [(opening.key, tail.key, at_opening), (head.key, opening.key, at_head)]
