"""Finds the calls that a writer logs twice over: in a copy, under a second id, or within a sum."""

from cachelens.core.database import Database, sql
from cachelens.core.records import digest

# For each key, that of the same call in another log. None leaves it out: a sum stands for it, or
# it is a sum whose calls are there.
Twins = dict[int, int | None]


def restated_calls(db: Database, sources: set[str], has_batches: bool) -> Twins:
    """`sources` are those of all sightings. Most runs then need no query."""
    twins: Twins = {}
    if sources & {"cline", "roo-code"}:
        twins |= db.tuples(sql("ledger/sql/copied_tasks"))
    if "litellm" in sources:
        twins |= {key: digest(own_id) for key, own_id in db.tuples(sql("ledger/sql/suffixed_ids"))}
    if has_batches:
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_batches"))}
    if "copilot-cli" in sources:
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_sessions"))}
    return twins
