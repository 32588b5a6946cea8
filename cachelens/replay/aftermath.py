"""What follows when context is dropped, measured from the logs' own compactions."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean, median, quantiles
from typing import Literal

from msgspec import Struct, structs

from cachelens.clients import Summarizing, agents
from cachelens.conversation.replay.history import REFETCHED_SHARE, REREADING_CALLS, Assumptions
from cachelens.core.compacting import USUAL_CARRIED_TOKENS, USUAL_KEPT_SHARE, USUAL_REREAD_TOKENS
from cachelens.results.calls import Calls

Outlook = Literal["expected", "best", "worst"]
_ENOUGH_FOR_QUARTILES = 5
# No log shows how often an agent fetches the part of a result that a limit cut off.
_REFETCHED_SHARES: dict[Outlook, float] = {"best": 0, "expected": REFETCHED_SHARE, "worst": 1}


class Compaction(Struct):
    source: str
    thread: str
    key: int  # of the call after it
    carried_tokens: int | None  # None if the thread began above its size afterwards
    kept_share: float
    reread_tokens: float | None  # None if too few calls lie around it
    seconds: float | None


class Spread(Struct, frozen=True):
    best: int
    expected: int
    worst: int


class Aftermath(Struct, frozen=True):
    compactions: int = 0  # that it was measured from
    seconds: float | None = None
    carried_tokens: Spread | None = None
    reread_tokens: Spread = Spread(0, 0, 0)
    kept_share: float = 1
    summarizing: Summarizing = Summarizing()

    def assumed(self, outlook: Outlook) -> Assumptions:
        return Assumptions(
            getattr(self.carried_tokens, outlook, None),
            getattr(self.reread_tokens, outlook),
            self.kept_share,
            _REFETCHED_SHARES[outlook],
            self.summarizing,
        )


AGENTS_USUAL = Aftermath(
    carried_tokens=Spread(*USUAL_CARRIED_TOKENS),
    reread_tokens=Spread(*USUAL_REREAD_TOKENS),
    kept_share=USUAL_KEPT_SHARE,
)


def logged_compactions(calls: Calls) -> list[Compaction]:
    """Returns the compactions of all days, since a week seldom holds enough."""
    table = calls.at_any_time().by_bundle("replay/sql/compactions", calls=REREADING_CALLS)
    return calls.rows(Compaction, f"FROM {table} WHERE key NOTNULL ORDER BY source, thread, key")


def usual_aftermath(source: str) -> Aftermath:
    if source not in agents():
        return Aftermath()
    return structs.replace(AGENTS_USUAL, summarizing=agents()[source].summarizing)


def aftermaths(calls: Calls) -> dict[str, Aftermath]:
    """Returns what followed the compactions of each source that has any."""
    by_source = groupby(logged_compactions(calls), lambda each: each.source)
    return {source: measured([*found], usual_aftermath(source)) for source, found in by_source}


def measured(found: Sequence[Compaction], usual: Aftermath) -> Aftermath:
    """Sums up compactions. It rounds, so that one more call seldom makes stored savings stale."""
    carried = [each.carried_tokens for each in found if each.carried_tokens is not None]
    reread = [each.reread_tokens for each in found if each.reread_tokens is not None]
    seconds = [each.seconds for each in found if each.seconds is not None]
    return Aftermath(
        len(found),
        median(seconds) if seconds else None,
        _spread(carried, usual.carried_tokens) if carried else usual.carried_tokens,
        _spread(reread, usual.reread_tokens) if reread else usual.reread_tokens,
        round(fmean(each.kept_share for each in found), 1),
        usual.summarizing,
    )


def _spread(sizes: Sequence[float], usual: Spread | None) -> Spread:
    """The mean and the quartiles. A few sizes say little, so the usual range then counts too."""
    mean = fmean(sizes)
    if len(sizes) >= _ENOUGH_FOR_QUARTILES:
        edges = quantiles(sizes)
    else:
        edges = [*sizes, *((usual.best, usual.worst) if usual else ())]
    return Spread(*map(_thousands, (min(*edges, mean), mean, max(*edges, mean))))


def _thousands(tokens: float) -> int:
    return max(0, int(round(tokens, -3)))
