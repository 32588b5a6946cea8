"""What cuts of the history cost, and whether each paid for its rewrite."""

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.results.calls import Calls


class CutPayoff(Struct, gc=False):
    request_id: str
    session_id: str
    cause: str
    surviving_tokens: int  # that were billed again
    removed_tokens: int
    rewrite_usd: float | None
    saving_per_call_usd: float | None
    break_even_calls: int
    calls_after: int  # in its thread, the call after the cut included
    has_paid: bool
    net_usd: float | None


def cut_payoffs(calls: Calls) -> list[CutPayoff]:
    """Worst first."""
    return calls.rows(CutPayoff, sql("sections/cuts/cut_payoffs"))


class CutTotal(Struct):
    cause: str
    cuts: int
    mean_rebilled_tokens: float
    rebilled_usd: float | None
    rebilled_equivalents: float
    calls_per_cut: float
    usd_per_call: float | None
    equivalents_per_call: float


def cuts(calls: Calls) -> list[CutTotal]:
    return calls.rows(CutTotal, sql("sections/cuts/cuts"))
