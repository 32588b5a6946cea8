"""Finds the calls that a writer logs twice over: in a copy, under a second id, or within a sum."""

from collections.abc import Sequence

from msgspec import Struct

from cachelens.core.callers import ID_LABELS
from cachelens.core.database import Database, sql
from cachelens.core.records import digest

# For each key, that of the same call in another log. None leaves it out: a sum stands for it, or
# it is a sum whose calls are there.
Twins = dict[int, int | None]

# A metric counts a call when it ends, and a log may date it by its start or its first words.
_METRIC_SLACK_SECONDS = 1800
# OpenClaw dates a turn by its end, which comes this long at most after its last call began.
_TURN_SLACK_SECONDS = 1800


class Writer(Struct):
    """What one kind of log holds. It tells which searches for duplicates can find anything."""

    source: str
    vantage: str
    has_batches: bool
    has_turns: bool
    is_exported: bool
    is_relayed: bool  # not all of it is in the agent's own format
    has_calls: bool  # and not only events, or the sums that an agent reports
    has_metrics: bool
    has_events: bool
    has_aliases: bool


def restated_calls(db: Database, writers: Sequence[Writer]) -> Twins:
    twins: Twins = {}
    sources = {each.source for each in writers}
    if any(each.is_exported for each in writers):
        twins |= db.tuples(sql("ledger/sql/exported_twins"))
    reporting = {each.source for each in writers if each.is_relayed and each.has_calls}
    if any(each.has_aliases and each.source in reporting for each in writers):
        twins |= db.tuples(sql("ledger/sql/aliases"))
    if any(each.has_metrics for each in writers):
        query, user_id = sql("ledger/sql/restated_metrics"), ID_LABELS["user"]
        restated = db.tuples(query, user_id=user_id, slack_seconds=_METRIC_SLACK_SECONDS)
        twins |= {key: None for (key,) in restated}
    if sources & {"cline", "roo-code"}:
        twins |= db.tuples(sql("ledger/sql/copied_tasks"))
    if "litellm" in sources:
        twins |= {key: digest(own_id) for key, own_id in db.tuples(sql("ledger/sql/suffixed_ids"))}
    if any(each.has_batches for each in writers):
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_batches"))}
    if "copilot-cli" in sources:
        twins |= {key: None for (key,) in db.tuples(sql("ledger/sql/restated_sessions"))}
    if any((each.source, each.vantage) == ("openclaw", "echo") for each in writers):
        restated = db.tuples(sql("ledger/sql/restated_turns"), slack_seconds=_TURN_SLACK_SECONDS)
        twins |= {key: None for (key,) in restated}
    return twins
