"""The misses, and what each cause and fault cost."""

from datetime import datetime

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.records import Finding
from cachelens.results.calls import Calls


class CauseTotal(Struct):
    cause: str
    misses: int
    rebilled_tokens: int
    rebilled_usd: float | None
    rebilled_equivalents: float
    is_expected: bool
    likely_misses: int


class Root(Struct):
    cause: str
    root: str
    misses: int
    sessions: int
    rebilled_usd: float | None
    rebilled_equivalents: float
    example_request_id: str
    is_on_every_call: bool  # of the threads that it touches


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


def causes(calls: Calls) -> list[CauseTotal]:
    return calls.rows(CauseTotal, sql("sections/waste/causes"))


def roots(calls: Calls) -> list[Root]:
    return calls.rows(Root, sql("sections/waste/roots"))


def misses(calls: Calls) -> list[Miss]:
    return calls.rows(Miss, sql("sections/waste/misses"))
