"""The endpoints in the logs: what keeps each from reading its shared prompt, and what to change."""

from collections.abc import Iterator
from datetime import date

from msgspec import Struct, structs

from cachelens.conversation.diagnosis.causes import CAUSES, Trait, causes_with
from cachelens.conversation.diagnosis.causes.caching import (
    CACHE_NOT_REQUESTED,
    MISPLACED_BREAKPOINT,
)
from cachelens.conversation.diagnosis.endpoints.prompts import Place
from cachelens.core.database import sql
from cachelens.replay.request_code import (
    OPENAI_MARK,
    Api,
    Mark,
    api_of,
    as_fields,
    explicit_mark,
    request_code,
)
from cachelens.results.calls import Calls, once
from cachelens.results.endpoint_names import endpoint_names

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
    id: str
    name: str
    source: str
    model: str | None
    route: str | None
    team: str | None
    project: str | None
    is_explicit: bool
    has_written: bool
    requests: int
    misses: int
    first_day: date | None
    last_day: date | None
    hit_rate: float | None
    cost_usd: float | None
    waste_usd: float | None
    prompt_tokens: int  # this and the next are of its median call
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

    @property
    def api(self) -> Api:
        return api_of(self.source, self.example_request_id, self.route, self.model)

    def steps(self, ttl_seconds: int | None) -> Iterator[str]:
        """That mend its flaws."""
        for flaw in self.flaws:
            if flaw.is_change:
                yield CAUSES[flaw.cause].fix_for(is_agent=False, is_endpoint=True)
        if self.breakpoint:
            yield self.marking(ttl_seconds)

    def marking(self, ttl_seconds: int | None) -> str:
        mark = as_fields(self._mark(ttl_seconds))
        return f"Mark {self.breakpoint} with {mark}, and nothing after it in these one-off calls."

    def code(self, ttl_seconds: int | None, retention_seconds: int | None = None) -> str:
        """Returns its request with those steps taken."""
        changes = [each.cause for each in self.flaws if each.is_change]
        mark = self._mark(ttl_seconds) if self.breakpoint else None
        return request_code(self.api, self.place, mark, changes, retention_seconds)

    def _mark(self, ttl_seconds: int | None) -> Mark:
        return explicit_mark(self.api, ttl_seconds) if self.is_explicit else OPENAI_MARK


@once
def endpoints(calls: Calls) -> list[Endpoint]:
    found = calls.rows(Endpoint, sql("replay/sql/endpoints"))
    names = endpoint_names(calls) if found else {}
    return [structs.replace(each, name=names[each.id]) for each in found]
