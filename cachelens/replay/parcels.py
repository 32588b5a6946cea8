"""Hands the steps of stored calls to the processes that replay them, in files."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from cachelens.conversation.replay.billing import PAUSE_SECONDS
from cachelens.conversation.replay.steps import Step
from cachelens.conversation.replay.trials import histories
from cachelens.core.database import listed, quoted, sql
from cachelens.ledger.bundles import portions
from cachelens.results.calls import Calls

Place = tuple[int, int]  # of a lane: its bundle and its id

_PARCELS = 24  # of each portion, so that the workers end together
_LEAST_PARCEL_CALLS = 500
_FIELDS = msgspec.structs.fields(Step)
# A step travels as an array, which takes a third of an object's time.
_VALUES = [
    each.name
    if each.default in (None, msgspec.NODEFAULT)
    else f"coalesce({each.name}, {each.default})"
    for each in _FIELDS[: Step.__struct_fields__.index("shared_tokens")]
]
_ARRAY = f"json_array({', '.join(_VALUES)})"
_BARE_LINES = "FORMAT csv, HEADER false, QUOTE '', DELIMITER '\x01'"
# A mean's sizes are no whole numbers. The replay's arithmetic takes both alike.
_decode = msgspec.json.Decoder(list[Any]).decode


class Reach(NamedTuple):
    """What the steps must show for some policies to be replayed on them."""

    watched_tokens: float  # a thread with a larger prompt travels whole,
    has_limits: bool  # and then so does one with a large tool result
    edges: frozenset[int]  # the sizes above which a minimum is reached, or a tier of prices begins

    def covers(self, other: "Reach") -> bool:
        is_as_wide = self.watched_tokens <= other.watched_tokens and self.edges >= other.edges
        return is_as_wide and self.has_limits >= other.has_limits


def write_parcels(
    calls: Calls, calls_by_lane: Mapping[Place, int], reach: Reach
) -> Iterator[tuple[Path, Set[int]]]:
    """Yields a folder for `read_parcel` with these lanes, for each group of bundles."""
    calls_by_bundle = Counter[int]()
    for (bundle, _), count in calls_by_lane.items():
        calls_by_bundle[bundle] += count
    steps = sql("replay/sql/steps").format(
        prompt_class=_size_class("prompt_tokens", reach),
        cached_class=_size_class("cached_tokens", reach),
        previous_class=_size_class("previous_cached_tokens", reach),
    )
    for portion in portions(calls_by_bundle):
        folder = calls.db.scratch / os.urandom(8).hex()
        sizes = {each: calls_by_bundle[each] for each in portion}
        groups = list(portions(sizes, max(sum(sizes.values()) // _PARCELS, _LEAST_PARCEL_CALLS)))
        parcel = " + ".join(f"(bundle >= {min(each)})::INTEGER" for each in groups)
        calls.db.run(
            f"COPY (SELECT {parcel} AS parcel, {_ARRAY} FROM ({steps})) "
            f"TO {quoted(str(folder))} ({_BARE_LINES}, PARTITION_BY parcel)",
            bundles=listed(portion),
            lanes=listed(bundle ^ lane for bundle, lane in calls_by_lane if bundle in portion),
            floor_tokens=calls.floor.tokens,
            pause_seconds=PAUSE_SECONDS,
            watched_tokens=reach.watched_tokens,
            has_limits=reach.has_limits,
        )
        yield from ((folder / f"parcel={number}", each) for number, each in enumerate(groups, 1))


def _size_class(column: str, reach: Reach) -> str:
    return " + ".join(f"({column} > {edge})::TINYINT" for edge in sorted(reach.edges)) or "0"


def read_parcel(folder: Path, floor_tokens: int) -> list[Step]:
    steps = [
        Step(*_decode(line)) for path in folder.iterdir() for line in path.read_bytes().splitlines()
    ]
    for step in steps:
        if step.mean_of or step.mean_id is None:
            step.interpret(floor_tokens)
    return steps


def selected_histories(calls: Calls) -> Iterator[list[Step]]:
    """Yields each thread that has a selected call and goes on from a call, as steps in order."""
    rows = calls.tuples("SELECT key, bundle, lane_id FROM $selected")
    keys, lanes = {key for key, _, _ in rows}, Counter((bundle, lane) for _, bundle, lane in rows)
    for folder, _ in write_parcels(calls, lanes, Reach(-1, False, frozenset())):
        for steps in histories(read_parcel(folder, calls.floor.tokens)):
            if any(step.key in keys for step in steps):
                yield steps
