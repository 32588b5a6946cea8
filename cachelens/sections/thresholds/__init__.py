"""What shows only across calls: thresholds, cuts, idle gaps, steady leaks, estimates."""

from msgspec import Struct, field

from cachelens.core.database import Database, sql

_GAP_BOUNDS_SECONDS = (10, 60, 300, 900, 3600, 21600, None)  # as in gap_bands.sql


class Threshold(Struct):
    model: str | None
    largest_uncached: int | None
    smallest_cached: int | None
    documented: int | None


class Crossing(Struct):
    session_id: str
    request_id: str
    model: str | None
    turn: int | None
    uncached_tokens: int
    cached_tokens: int


class NeverCached(Struct):
    session_id: str
    model: str | None
    requests: int
    largest_prompt_tokens: int
    minimum_tokens: int | None
    cost_usd: float | None


class CutTotal(Struct):
    cause: str
    cuts: int
    mean_rebilled_tokens: float
    rebilled_usd: float | None
    rebilled_equivalents: float
    calls_per_cut: float
    usd_per_call: float | None
    equivalents_per_call: float


class GapBand(Struct):
    up_to_seconds: int | None
    gaps: int = 0
    past_ttl: int = 0
    expiries: int = 0
    rebilled_usd: float | None = 0
    rebilled_equivalents: float = 0


class Gaps(Struct):
    median_seconds: float | None
    median_expiry_seconds: float | None
    ttl_seconds: list[int]
    bands: list[GapBand] = field(default_factory=list)


class Leak(Struct):
    session_id: str
    requests: int
    flat_read_tokens: int
    shortfall_tokens: int
    cost_usd: float | None


class Estimates(Struct):
    requests: int
    median_error: float
    lowest_error: float
    highest_error: float
    wrongly_above_minimum: int


def thresholds(db: Database) -> list[Threshold]:
    return db.rows(Threshold, sql("sections/thresholds/thresholds"))


def crossings(db: Database) -> list[Crossing]:
    return db.rows(Crossing, sql("sections/thresholds/crossings"))


def never_cached(db: Database) -> list[NeverCached]:
    return db.rows(NeverCached, sql("sections/thresholds/never_cached"))


def cuts(db: Database) -> list[CutTotal]:
    return db.rows(CutTotal, sql("sections/cuts/cuts"))


def gaps(db: Database) -> Gaps:
    result = db.row(Gaps, sql("sections/gaps/gap_summary"))
    if found := {
        band.up_to_seconds: band for band in db.rows(GapBand, sql("sections/gaps/gap_bands"))
    }:
        result.bands = [found.get(bound, GapBand(bound)) for bound in _GAP_BOUNDS_SECONDS]
    return result


def leaks(db: Database, min_tokens: int) -> list[Leak]:
    return db.rows(Leak, sql("sections/leaks/leaks"), min_tokens=min_tokens)


def estimates(db: Database) -> Estimates | None:
    return next(iter(db.rows(Estimates, sql("sections/estimates/estimates"))), None)
