"""The kinds of thread in the logs, and what is already so in each."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from msgspec import Struct, structs

from cachelens.clients import agents, client_name, clients
from cachelens.clients.levers import Levers
from cachelens.core.database import sql
from cachelens.core.lifetimes import LONG_TTL_SECONDS
from cachelens.replay.endpoints import Endpoint, endpoints
from cachelens.results.calls import Calls


class Workload(Struct, frozen=True):
    """The selected calls of one source and team, on main threads, subagents or an endpoint."""

    id: int
    source: str
    team: str | None
    is_subagent: bool
    requests: int
    automatic_requests: int  # whose cache the provider manages
    cost_usd: float
    read_tokens: int
    write_tokens: int
    ttl_seconds: int | None  # in use; None if it is mixed, or nothing was written
    has_keepalive: bool
    largest_prompt_tokens: int
    cut_to_tokens: int | None  # the usual prompt after old messages were dropped
    is_beside_endpoints: bool = False  # of its source and team
    endpoint: Endpoint | None = None

    @property
    def client_name(self) -> str:
        return client_name(self.source)

    @property
    def levers(self) -> Levers:
        return clients()[self.source].levers if self.source in clients() else Levers()

    @property
    def is_agent(self) -> bool:
        return self.source in agents()

    @property
    def asks_for_cache(self) -> bool:
        return self.automatic_requests < self.requests


class ModelUse(Struct):
    workload: int
    provider: str | None
    model: str  # as logged
    model_name: str
    cost_usd: float
    largest_prompt_tokens: int


class Waste(Struct):
    workload: int
    cause: str
    misses: int
    likely_misses: int
    usd: float


Row = TypeVar("Row", ModelUse, Waste)


class ByWorkload(Generic[Row]):
    """A gateway may have thousands of teams, so rows are looked up and not searched."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows: dict[int, list[Row]] = {}
        for row in rows:
            self._rows.setdefault(row.workload, []).append(row)

    def of(self, *workloads: Workload) -> list[Row]:
        return [row for each in workloads for row in self._rows.get(each.id, ())]


def workloads(calls: Calls) -> list[Workload]:
    """Those with a price."""
    found = calls.rows(Workload, sql("replay/sql/workloads"), long_ttl_seconds=LONG_TTL_SECONDS)
    if not any(each.is_beside_endpoints for each in found):
        return found
    by_workload = {each.workload: each for each in endpoints(calls)}
    return [structs.replace(each, endpoint=by_workload.get(each.id)) for each in found]


def model_uses(calls: Calls) -> ByWorkload[ModelUse]:
    return ByWorkload(calls.rows(ModelUse, sql("replay/sql/model_uses")))


def wastes(calls: Calls) -> ByWorkload[Waste]:
    return ByWorkload(calls.rows(Waste, sql("replay/sql/wastes")))
