"""The endpoints in the logs: what keeps each from reading its shared prompt, and what to change."""

from collections.abc import Iterator

from msgspec import Struct

from cachelens.conversation.diagnosis.causes import CAUSES, Trait, causes_with
from cachelens.conversation.diagnosis.causes.caching import (
    CACHE_NOT_REQUESTED,
    MISPLACED_BREAKPOINT,
)
from cachelens.conversation.diagnosis.endpoints.prompts import Place
from cachelens.core.database import sql
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.results.calls import Calls, once

MENDED_CAUSES = causes_with(Trait.SPOILS_SHARED_PROMPT)
_PLACES = {
    "tools": "the last tool",
    "in_system": "the fixed start of the system prompt, as a block of its own",
    "system": "the end of the system prompt",
    "in_message": "the fixed start of the message, as a block of its own",
    "messages": "the last message that all calls share",
}


class Flaw(Struct, frozen=True):
    cause: str
    calls: int
    evidence: str | None  # None where no call came in time to miss, or caching was off

    @property
    def is_change(self) -> bool:
        """To the shared prompt. Else it is in the breakpoints."""
        return self.cause not in (CACHE_NOT_REQUESTED.name, MISPLACED_BREAKPOINT.name)


class Endpoint(Struct, frozen=True):
    workload: int
    name: str
    model: str | None
    route: str | None
    team: str | None
    project: str | None
    is_explicit: bool
    has_written: bool
    requests: int
    misses: int
    cost_usd: float | None
    waste_usd: float | None
    shared_tokens: int
    is_measured: bool  # else that is estimated from characters
    place: Place
    median_gap_seconds: float | None
    flaws: tuple[Flaw, ...]  # that its latest calls still have, the most common first
    example_request_id: str
    file: str
    line: int

    @property
    def breakpoint(self) -> str | None:
        """Where one belongs. None on a cache that takes none."""
        return _PLACES[self.place] if self.is_explicit or self.has_written else None

    def steps(self, ttl_seconds: int | None) -> Iterator[str]:
        """That mend its flaws."""
        for flaw in self.flaws:
            if flaw.is_change:
                yield CAUSES[flaw.cause].fix_for(is_agent=False, is_endpoint=True)
        if self.is_explicit:
            yield self.marking(ttl_seconds)
        elif self.breakpoint:
            yield f'Mark {self.breakpoint} with "prompt_cache_breakpoint": {{"mode": "explicit"}}.'

    def marking(self, ttl_seconds: int | None) -> str:
        ttl = ', "ttl": "1h"' if ttl_seconds == LONG_TTL_SECONDS else ""
        marker = f'"cache_control": {{"type": "ephemeral"{ttl}}}'
        if self.route == "bedrock":
            marker += f' (in Converse, a block {{"cachePoint": {{"type": "default"{ttl}}}}})'
        return f"Mark {self.breakpoint} with {marker}, and nothing after it in these one-off calls."


@once
def endpoints(calls: Calls) -> list[Endpoint]:
    return calls.rows(Endpoint, sql("replay/sql/endpoints"))
