"""The kinds of thread in the logs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from math import fsum

from msgspec import Struct

from cachelens.clients import agents, client_name, clients
from cachelens.clients.levers import Levers
from cachelens.conversation.replay.policy import NO_CHANGE, Policy
from cachelens.core.lifetimes import RETENTION_SECONDS, TTL_SECONDS
from cachelens.replay.endpoints import Endpoint, endpoints
from cachelens.replay.uses import Use, lifetime_in_use, uses
from cachelens.results.calls import Calls


class Workload(Struct, frozen=True, cache_hash=True):
    """The selected calls of one source and owner, on main threads, subagents or an endpoint."""

    id: int
    source: str
    team: str | None = None  # that owns the code, if the source is no coding agent
    person: str | None = None  # who runs it, if it is one
    is_subagent: bool = False
    requests: int = 0
    automatic_requests: int = 0  # whose cache the provider manages
    last_day: date | None = None
    cost_usd: float = 0
    read_tokens: int = 0
    write_tokens: int = 0  # to a cache that was asked for
    ttl_seconds: int | None = None  # in use; None if it is mixed, or nothing was written
    has_options: bool = False  # it pays to write to an automatic cache that takes a lifetime
    retention_seconds: int | None = None  # in use there
    has_keepalive: bool = False
    has_large_results: bool = False
    largest_prompt_tokens: int = 0
    cut_to_tokens: int | None = None  # the usual prompt after old messages were dropped
    most_turns: int = 0  # in a history, where the log counts them
    is_beside_endpoints: bool = False  # of its source and team
    has_sessions: bool = True
    endpoint: Endpoint | None = None

    # What its calls would be like from today on. Only a plan sets these: see replay/today/.
    baseline: Policy = NO_CHANGE  # on the client's newest version
    outdated_baseline: Policy | None = None  # on the version in use, where that differs
    latest_turns: int = 0  # the most in a history of its latest calls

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


Owned = tuple[Workload, ...]  # those that one settings file, or one piece of code, governs


def by_owner(found: Sequence[Workload]) -> Iterator[Owned]:
    for _, owned in groupby(
        found, lambda each: (each.source, each.team, each.person, each.endpoint)
    ):
        yield tuple(owned)


def people_of(found: Iterable[Workload]) -> list[str]:
    """Returns the names that the logs give, in order."""
    return sorted({each.person for each in found if each.person})


def workloads(calls: Calls) -> list[Workload]:
    """Those with a price."""
    priced = [own for own in uses(calls).rows.values() if any(e.cost_usd is not None for e in own)]
    priced.sort(key=lambda own: _order(own[0]))
    with_endpoints = {(own[0].source, own[0].team) for own in priced if own[0].endpoint}
    known = {each.workload: each for each in endpoints(calls)} if with_endpoints else {}
    return [
        _summed(own, (own[0].source, own[0].team) in with_endpoints, known.get(own[0].workload))
        for own in priced
    ]


def _order(use: Use) -> tuple[object, ...]:
    owner = use.team or use.person
    return use.source, owner is None, owner, use.endpoint or "", use.is_subagent


def _summed(own: Sequence[Use], is_beside_endpoints: bool, endpoint: Endpoint | None) -> Workload:
    first, cuts = own[0], sum(each.cuts for each in own)
    ttls, retentions = TTL_SECONDS.values(), RETENTION_SECONDS.values()
    return Workload(
        first.workload,
        first.source,
        first.team,
        first.person,
        first.is_subagent,
        requests=sum(each.requests for each in own),
        automatic_requests=sum(each.automatic_requests for each in own),
        cost_usd=fsum(each.cost_usd or 0 for each in own),
        last_day=max((each.day for each in own if each.day), default=None),
        read_tokens=sum(each.read_tokens for each in own),
        write_tokens=sum(each.write_tokens for each in own if each.lifetime_seconds in ttls),
        ttl_seconds=lifetime_in_use(own, ttls).seconds,
        has_options=any(each.lifetime_seconds in retentions for each in own),
        retention_seconds=lifetime_in_use(own, retentions).seconds,
        has_keepalive=any(each.has_keepalive for each in own),
        has_large_results=any(each.has_large_results for each in own),
        largest_prompt_tokens=max(each.largest_prompt_tokens for each in own),
        cut_to_tokens=round(sum(each.cut_tokens for each in own) / cuts) if cuts else None,
        most_turns=max(each.most_turns for each in own),
        is_beside_endpoints=is_beside_endpoints,
        has_sessions=any(each.has_sessions for each in own),
        endpoint=endpoint,
    )


class ModelUse(Struct):
    provider: str | None
    model: str  # as logged
    model_name: str
    cost_usd: float
    largest_prompt_tokens: int


def model_uses(found: Sequence[Use]) -> list[ModelUse]:
    """Returns the models with known rates, the costliest first."""
    by_model = defaultdict(list)
    for each in found:
        if each.replayable_usd is not None:
            by_model[each.provider, each.model or "", each.model_name or ""].append(each)
    summed = (
        ModelUse(
            *names,
            fsum(each.replayable_usd or 0 for each in own),
            max(each.largest_prompt_tokens for each in own),
        )
        for names, own in by_model.items()
    )
    return sorted(summed, key=lambda each: (-each.cost_usd, each.model))
