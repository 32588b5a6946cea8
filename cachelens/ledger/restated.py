"""Finds the calls that a writer logs twice over: in a copy, under a second id, or within a sum."""

from collections.abc import Sequence

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.records import digest

# For each key, that of the same call in another log. None leaves it out: a sum stands for it, or
# it is a sum whose calls are there.
Twins = dict[int, int | None]


class Writer(Struct):
    """What one kind of log holds. It tells which searches for duplicates can find anything."""

    source: str
    vantage: str
    has_batches: bool
    has_turns: bool
    is_exported: bool


def restated_calls(db: Database, writers: Sequence[Writer]) -> Twins:
    twins: Twins = {}
    sources = {each.source for each in writers}
    if any(each.is_exported for each in writers):
        twins |= db.tuples(sql("ledger/sql/exported_twins"))
    if sources & {"cline", "roo-code"}:
        twins |= db.tuples(sql("ledger/sql/copied_tasks"))
    if "litellm" in sources:
        twins |= {key: digest(own_id) for key, own_id in db.tuples(sql("ledger/sql/suffixed_ids"))}
    if any(each.has_batches for each in writers):
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_batches"))}
    if "copilot-cli" in sources:
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_sessions"))}
    return twins
