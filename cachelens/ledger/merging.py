"""Makes one call of all its sightings."""

from collections.abc import Iterable

from cachelens.core.database import Database, listed
from cachelens.ledger.bundles import find_bundles
from cachelens.ledger.namesakes import part_namesakes
from cachelens.ledger.remainders import settle_runs
from cachelens.ledger.stitching import stitch_files
from cachelens.ledger.twins import match_twins


def identify_calls(db: Database) -> list[str]:
    """Gives each call one key. Returns warnings about overlap that could not be matched."""
    part_namesakes(db)
    stitch_files(db)
    return match_twins(db)


def merge_calls(db: Database, bundles: Iterable[int]) -> None:
    """Creates `ledger.calls` and `ledger.requests` for some of the bundles that were found."""
    db.create("ledger/sql/due", bundles=listed(bundles))
    db.create("ledger/sql/due_sightings")
    db.create("ledger/sql/calls")
    settle_runs(db)
    db.create("ledger/sql/requests")


def merge_all_calls(db: Database) -> None:
    identify_calls(db)
    merge_calls(db, find_bundles(db))
