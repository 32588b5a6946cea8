"""The pauses between calls, against the lifetime of the cache."""

from msgspec import Struct, field

from cachelens.core.database import sql
from cachelens.results.calls import Calls

_GAP_BOUNDS_SECONDS = (10, 60, 300, 900, 3600, 21600)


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


def gaps(calls: Calls) -> Gaps:
    result = calls.row(Gaps, sql("sections/gaps/gap_summary"))
    bands = calls.rows(GapBand, sql("sections/gaps/gap_bands"), bounds_seconds=_GAP_BOUNDS_SECONDS)
    if found := {band.up_to_seconds: band for band in bands}:
        result.bands = [found.get(bound, GapBand(bound)) for bound in (*_GAP_BOUNDS_SECONDS, None)]
    return result
