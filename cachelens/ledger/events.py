"""Puts an agent's telemetry together. Its reader leaves each event as a row by itself."""

from collections.abc import Sequence

import msgspec

from cachelens.clients import client_name
from cachelens.core.database import Database, sql
from cachelens.core.records import Finding
from cachelens.core.units import plural
from cachelens.ledger.restated import Writer

_UNMARKED = Finding("compaction", "likely", "the prompt shrank, as it does after a summary")


def attach_events(db: Database) -> None:
    """Gives each call in `ledger.calls` the prompts, results and compactions before it."""
    preludes = db.create("ledger/sql/preludes")
    db.run(sql("ledger/sql/attach_events"))
    db.drop(preludes)
    db.run(sql("ledger/sql/mark_compactions"), finding=msgspec.json.encode(_UNMARKED).decode())


def telemetry_warnings(db: Database, writers: Sequence[Writer]) -> list[str]:
    """Names the agents whose telemetry lacks the events of their calls."""
    billing = {each.source for each in writers if each.has_calls or each.has_metrics}
    notes = [
        f"Too low: {client_name(source)}'s telemetry holds no event of a call. Its spans lack "
        "counts that the bill needs. Have it send its logs too."
        for source in sorted({each.source for each in writers if each.has_events} - billing)
    ]
    if any(each.has_metrics for each in writers):
        has_gateway = any(each.vantage == "gateway" for each in writers)
        notes += [
            f"No miss can be seen in {plural(sums, 'sum')} from {client_name(source)}'s metrics. "
            "Their calls have no events: have it send its logs too."
            + " If those calls went through the gateway, they are counted twice."
            * has_gateway
            for source, sums in db.tuples(sql("ledger/sql/counted_metrics"))
        ]
    return notes
