"""The misses, and what each cause and fault cost."""

from datetime import datetime
from sys import intern

from msgspec import Struct

from cachelens.clients import agents
from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.diagnosis.splitting import MissPart
from cachelens.core.database import sql
from cachelens.core.records import Finding
from cachelens.results.calls import Calls, once


class CauseTotal(Struct):
    cause: str
    misses: int
    rebilled_tokens: int
    rebilled_usd: float | None
    rebilled_equivalents: float
    is_expected: bool
    likely_misses: int
    is_of_agents: bool  # every miss is a coding agent's
    endpoint_misses: int  # between independent calls

    @property
    def fix(self) -> str:
        cause = CAUSES[self.cause]
        fix = cause.fix_for(self.is_of_agents, self.endpoint_misses == self.misses)
        is_mixed = cause.endpoint_fix and 0 < self.endpoint_misses < self.misses
        return f"{fix} For one-off calls: {cause.endpoint_fix}" if is_mixed else fix


class Root(Struct):
    cause: str
    root: str
    misses: int
    sessions: int
    rebilled_usd: float | None
    rebilled_equivalents: float
    example_request_id: str
    is_on_every_call: bool  # of the threads that it touches


class PricedPart(MissPart, gc=False):
    rebilled_usd: float | None


class Miss(Struct, gc=False):
    request_id: str
    previous_request_id: str
    session_id: str
    started_at: datetime | None
    model: str | None
    cause: str
    confidence: str
    evidence: str
    rebilled_tokens: int
    rebilled_usd: float | None
    file: str
    line: int
    rebilled_equivalents: float | None
    project: str | None
    rivals: list[Finding]
    endpoint: str | None
    stopped_at: str | None
    parts: list[PricedPart]

    def __post_init__(self) -> None:
        """Shares the texts that repeat, since a gateway's report may hold a million misses."""
        self.cause, self.confidence = intern(self.cause), intern(self.confidence)
        self.evidence, self.file = intern(self.evidence), intern(self.file)
        self.model = self.model and intern(self.model)
        for part in self.parts:
            part.cause, part.evidence = intern(part.cause), intern(part.evidence)


@once
def causes(calls: Calls) -> list[CauseTotal]:
    return calls.rows(CauseTotal, sql("sections/waste/causes"), agents=list(agents()))


def roots(calls: Calls) -> list[Root]:
    return calls.rows(Root, sql("sections/waste/roots"))


def misses(calls: Calls) -> list[Miss]:
    return calls.rows(Miss, sql("sections/waste/misses"))
