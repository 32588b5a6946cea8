"""Did a cut pay? Its one-off rewrite, against what each later call no longer reads."""

from msgspec import Struct

from cachelens.core.database import Database, sql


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


def cut_payoffs(db: Database) -> list[CutPayoff]:
    """Worst first."""
    return db.rows(CutPayoff, sql("sections/cuts/cut_payoffs"))
