"""Makes one call of all its sightings."""

from collections.abc import Iterable

from cachelens.core.database import Database, listed, sql
from cachelens.ledger.bundles import find_bundles
from cachelens.ledger.events import attach_events, telemetry_warnings
from cachelens.ledger.namesakes import part_namesakes
from cachelens.ledger.remainders import settle_runs
from cachelens.ledger.restated import Twins, Writer, restated_calls
from cachelens.ledger.stitching import Stitch, found_stitches
from cachelens.ledger.twins import match_twins, may_have_twins, overlap_warnings


def identify_calls(db: Database) -> list[str]:
    """Creates `ledger.members`, in which all sightings of a call have one key.

    Returns warnings about overlap that could not be matched, and about calls that are not logged.
    """
    writers = db.rows(Writer, sql("ledger/sql/writers"))
    _find_repeated(db, "ledger.sightings")
    has_namesakes = part_namesakes(db, writers)
    stitches = found_stitches(db) if any(each.has_turns for each in writers) else []
    twins, shifts = restated_calls(db, writers), None
    if may_have_twins(db, writers):
        _rekey(db, stitches, twins)
        shifts = match_twins(db, twins)
    # Most logs need no correction, and even joins that change nothing take long to plan.
    sightings = "ledger.sightings"
    if has_namesakes or stitches or twins:
        _find_repeated(db, sightings := _rekey(db, stitches, twins))
    db.run(sql("ledger/sql/members").format(sightings=sightings))
    overlaps = [] if shifts is None else overlap_warnings(db, shifts)
    return overlaps + telemetry_warnings(db, writers)


def _find_repeated(db: Database, sightings: str) -> None:
    db.run(sql("ledger/sql/repeated").format(sightings=sightings))


def _rekey(db: Database, stitches: list[Stitch], twins: Twins) -> str:
    def final(key: int | None) -> int | None:
        """An echo's twin may itself be the twin of a gateway's call."""
        while key is not None and key in twins:
            key = twins[key]
        return key

    db.fill("ledger/sql/stitches", stitches)
    db.fill("ledger/sql/twins", ({"key": key, "twin_key": final(key)} for key in twins))
    return db.create("ledger/sql/rekeyed")


def merge_calls(db: Database, bundles: Iterable[int]) -> None:
    """Creates `ledger.calls` and `ledger.requests` for some of the bundles that were found."""
    db.create("ledger/sql/due", bundles=listed(bundles))
    db.create("ledger/sql/due_sightings")
    db.create("ledger/sql/calls")
    has_runs, has_telemetry = db.tuples(sql("ledger/sql/due_kinds"))[0]
    if has_telemetry:
        attach_events(db)
    if has_runs:
        settle_runs(db)
    db.create("ledger/sql/requests")


def merge_all_calls(db: Database) -> None:
    identify_calls(db)
    merge_calls(db, find_bundles(db))
