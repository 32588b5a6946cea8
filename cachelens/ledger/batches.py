"""Sorts the calls into batches that can be merged, priced and diagnosed each by itself.

A seed is a session, or failing that a thread or a single call. A conversation is the seeds that
anything ties together. A batch is some whole conversations, and is named by a digest of them.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

from cachelens.core.database import Database, sql


def scope_digest(db: Database) -> int:
    """While it stays the same, so do the batches. It is far quicker to find."""
    digest: int = db.value(sql("ledger/sql/scope_digest"), today=_today())
    return digest


def find_batches(db: Database) -> set[int]:
    """Creates `ledger.members` and `ledger.batches`, once the calls are identified."""
    db.create("ledger/sql/members", today=_today())
    joined = conversations(db.tuples(sql("ledger/sql/bridges")))
    db.fill(
        "ledger/sql/conversations",
        ({"seed": seed, "conversation": lowest} for seed, lowest in joined.items()),
    )
    db.create("ledger/sql/batches")
    return {batch for (batch,) in db.tuples("SELECT DISTINCT batch FROM ledger.batches")}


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
