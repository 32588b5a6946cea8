"""An application's own estimates of its prompts, against what was billed."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class Estimates(Struct):
    requests: int
    median_error: float
    lowest_error: float
    highest_error: float
    wrongly_above_minimum: int


def estimates(calls: Calls) -> Estimates | None:
    return next(iter(calls.rows(Estimates, sql("sections/estimates/estimates"))), None)
