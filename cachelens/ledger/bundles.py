"""Sorts the calls into bundles that can be merged, priced and diagnosed each by itself.

A seed is a session, or failing that a thread or a single call. A conversation is the seeds that
anything ties together. A bundle is some whole conversations, and is named by a digest of them.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime

from cachelens.core.database import Database, sql

PORTION_CALLS = 370_000  # just under three of DuckDB's row groups


def scope_digest(db: Database) -> int:
    """While it stays the same, so do the bundles. It is far quicker to find."""
    digest: int = db.value(sql("ledger/sql/scope_digest"), today=_today())
    return digest


def find_bundles(db: Database) -> dict[int, int]:
    """Creates `ledger.bundles`, once the calls are identified. Returns each one's sightings."""
    db.create("ledger/sql/seeds", today=_today())
    bridges = db.tuples(sql("ledger/sql/bridges"))
    if db.value("SELECT bool_or(has_messages) FROM ledger.seeds"):
        bridges += db.tuples(sql("ledger/sql/message_bridges"))
    joined = conversations(bridges)
    db.fill(
        "ledger/sql/conversations",
        ({"seed": seed, "conversation": lowest} for seed, lowest in joined.items()),
    )
    db.create("ledger/sql/bundles")
    db.drop("ledger.seeds")
    return dict(db.tuples("SELECT bundle, sum(sightings) FROM ledger.bundles GROUP BY bundle"))


def portions(
    calls_by_bundle: Mapping[int, int], most_calls: int | None = None
) -> Iterator[set[int]]:
    """Groups the bundles in order of time. By default, a group is as many as fit in memory."""
    portion: set[int] = set()
    held_calls = 0
    for bundle, calls in sorted(calls_by_bundle.items()):
        if portion and held_calls + calls > (most_calls or PORTION_CALLS):
            yield portion
            portion, held_calls = set(), 0
        portion.add(bundle)
        held_calls += calls
    if portion:
        yield portion


def conversations(bridges: Iterable[tuple[int, int]]) -> dict[int, int]:
    """The lowest seed that each seed can reach, for those that reach a lower one."""
    lower: dict[int, int] = {}

    def lowest(seed: int) -> int:
        while seed in lower:
            lower[seed] = lower.get(lower[seed], lower[seed])  # halves the way for next time
            seed = lower[seed]
        return seed

    for ends in bridges:
        low, high = sorted(map(lowest, ends))
        if low != high:
            lower[high] = low
    return {seed: lowest(seed) for seed in lower}


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
