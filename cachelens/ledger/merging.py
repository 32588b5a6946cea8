"""Makes one call of all its sightings."""

from cachelens.core.database import Database


def merge_calls(db: Database) -> None:
    """Creates `ledger.calls` and `ledger.requests`."""
    db.create("ledger/sql/rekeyed")
    db.create("ledger/sql/calls")
    db.create("ledger/sql/requests")
