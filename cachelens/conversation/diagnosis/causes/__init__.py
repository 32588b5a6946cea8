"""Every cause of a miss. docs/causes.md is generated from these definitions."""

from cachelens.conversation.diagnosis.causes import (
    caching,
    fallback,
    history,
    prefix,
    restart,
    routing,
    timing,
)
from cachelens.conversation.diagnosis.causes.definition import Rank, Trait
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.core.records import Finding

__all__ = ["CAUSES", "Rank", "Trait", "causes_with", "worded"]

# Within a rank, the earlier cause wins.
CAUSES = {
    cause.name: cause
    for cause in (
        history.COMPACTION,
        routing.MODEL_SWITCH,
        routing.ROUTE_CHANGE,
        caching.BELOW_MINIMUM,
        caching.THRESHOLD_CROSSING,
        caching.CACHE_NOT_REQUESTED,
        caching.MISPLACED_BREAKPOINT,
        timing.IDLE_TTL,
        prefix.TOOLS_CHANGED,
        prefix.SYSTEM_CHANGED,
        prefix.PARAMS_CHANGED,
        history.HISTORY_CUT,
        history.SLIDING_WINDOW,
        history.HISTORY_EDIT,
        restart.RESUME,
        restart.BRANCH,
        caching.LOOKBACK_OVERFLOW,
        timing.CONCURRENT_WRITE,
        fallback.PROVIDER_SIDE,
        fallback.BEST_EFFORT,
        fallback.UNEXPLAINED,
    )
}


def causes_with(trait: Trait) -> list[str]:
    return [name for name, cause in CAUSES.items() if trait in cause.traits]


def worded(found: Found) -> Finding:
    if isinstance(found, Finding):
        return found
    sentence, root = CAUSES[found.cause].wording[found.code](**found.values)
    return Finding(found.cause, found.confidence, sentence, root)
