"""What follows when context is dropped, measured from the logs' own compactions."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from statistics import fmean, median, quantiles
from typing import Literal

from msgspec import Struct, structs

from cachelens.clients import Summarizing, agents
from cachelens.conversation.replay.history import REFETCHED_SHARE, REREADING_CALLS, Assumptions
from cachelens.conversation.replay.steps import IDLE_SECONDS
from cachelens.core.compacting import USUAL_CARRIED_TOKENS, USUAL_KEPT_SHARE, USUAL_REREAD_TOKENS
from cachelens.core.database import sql
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.results.calls import Calls, once

Outlook = Literal["expected", "best", "worst"]
_ENOUGH_FOR_QUARTILES = 5
# No log shows how often an agent fetches the part of a result that a limit cut off.
_REFETCHED_SHARES: dict[Outlook, float] = {"best": 0, "expected": REFETCHED_SHARE, "worst": 1}


class Compaction(Struct):
    source: str
    thread: str
    key: int  # of the call after it
    workload: int
    day: date | None
    started_at: float
    model_name: str | None
    tokens: int  # the size at which it came; 0 if the user asked for it
    is_stated: bool  # else that is the prompt before it, and the user may have asked
    is_idle: bool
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
    preview_tokens: tuple[tuple[str, int], ...] = ()
    idle_workloads: frozenset[int] = frozenset()  # those that had such a compaction when idle

    def assumed(self, outlook: Outlook) -> Assumptions:
        return Assumptions(
            getattr(self.carried_tokens, outlook, None),
            getattr(self.reread_tokens, outlook),
            self.kept_share,
            _REFETCHED_SHARES[outlook],
            self.summarizing,
            self.preview_tokens,
        )


AGENTS_USUAL = Aftermath(
    carried_tokens=Spread(*USUAL_CARRIED_TOKENS),
    reread_tokens=Spread(*USUAL_REREAD_TOKENS),
    kept_share=USUAL_KEPT_SHARE,
)


def logged_compactions(calls: Calls) -> list[Compaction]:
    """Returns all up to the period's end, since a week seldom holds enough."""
    until = calls.period.until
    found = _all_compactions(calls.at_any_time())
    return [each for each in found if not (until and each.day and each.day > until)]


@once
def _all_compactions(calls: Calls) -> list[Compaction]:
    table = calls.by_bundle(
        "replay/sql/compactions",
        calls=REREADING_CALLS,
        idle_seconds=IDLE_SECONDS,
        long_ttl_seconds=LONG_TTL_SECONDS,
    )
    return calls.rows(Compaction, sql("replay/sql/dated_compactions").format(compactions=table))


def usual_aftermath(source: str) -> Aftermath:
    if source not in agents():
        return Aftermath()
    agent = agents()[source]
    previews = [(e.tools, e.preview_tokens) for e in agent.levers.limits if e.preview_tokens]
    return structs.replace(AGENTS_USUAL, summarizing=agent.summarizing, preview_tokens=(*previews,))


def aftermaths(calls: Calls) -> dict[str, Aftermath]:
    """Returns what followed the compactions of each source that has any.

    A coding agent with none takes the figures of the public logs. The user's own code is assumed to
    keep the summary alone, and to read nothing again.
    """
    by_source = groupby(logged_compactions(calls), lambda each: each.source)
    return {source: measured([*found], usual_aftermath(source)) for source, found in by_source}


def measured(found: Sequence[Compaction], usual: Aftermath) -> Aftermath:
    """Sums up compactions. It rounds, so that one more call seldom makes stored savings stale."""
    carried = [each.carried_tokens for each in found if each.carried_tokens is not None]
    reread = [each.reread_tokens for each in found if each.reread_tokens is not None]
    seconds = [each.seconds for each in found if each.seconds is not None]
    return Aftermath(
        len(found) if carried else 0,
        median(seconds) if seconds else None,
        _spread(carried, usual.carried_tokens) if carried else usual.carried_tokens,
        _spread(reread, usual.reread_tokens) if reread else usual.reread_tokens,
        round(fmean(each.kept_share for each in found), 1),
        usual.summarizing,
        usual.preview_tokens,
        frozenset(each.workload for each in found if each.is_idle),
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
