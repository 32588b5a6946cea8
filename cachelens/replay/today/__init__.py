"""The baseline of a plan: what the logged calls would be like if the user changed nothing more.

It has the settings now in force, the defaults of the client, and only the faults that still occur.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple, Self

from msgspec import structs

from cachelens.clients import agents
from cachelens.conversation.diagnosis.causes import Trait, causes_with
from cachelens.conversation.replay.policy import NO_CHANGE, WHOLE_PROMPT, Policy
from cachelens.core.errors import CachelensError
from cachelens.core.lifetimes import RETENTION_SECONDS, TTL_SECONDS
from cachelens.replay.aftermath import logged_compactions
from cachelens.replay.endpoints import MENDED_CAUSES
from cachelens.replay.today.ended import Stopped, stopped_causes
from cachelens.replay.today.in_force import Agent, Held
from cachelens.replay.uses import ByWorkload, Use, latest, lifetime_in_use, uses, wastes
from cachelens.replay.workloads import Owned, Workload, by_owner
from cachelens.results.calls import Calls
from cachelens.settings_files.journal import Edit, read_journal
from cachelens.settings_files.layers import Layers

_STRAY_SHARE = 0.05  # of the writes: so few with another lifetime are not worth a replay


class Machine(NamedTuple):
    """What this machine's files say of the agents whose own logs a report reads."""

    layers: Mapping[str, Layers]  # by source
    edits: Sequence[Edit] = ()

    @classmethod
    def read(cls, own_logs: Mapping[str, Sequence[str]]) -> Self:
        places = {source: agents()[source].settings for source in own_logs}
        layers = {s: Layers.read(each, own_logs[s]) for s, each in places.items() if each}
        with suppress(CachelensError):  # the journal only dates a change; `apply` names its fault
            return cls(layers, read_journal() if layers else ())
        return cls(layers)


class Today:
    def __init__(self, found: Sequence[Workload], now: Calls, machine: Machine) -> None:
        """`now` holds the latest calls, which may be later than those of the workloads."""
        self._uses, self._wastes = uses(now), wastes(now)
        compactions = ByWorkload(logged_compactions(now))
        self.workloads: list[Workload] = []  # with their baselines
        self.held: list[Held] = []
        self.stopped: list[Stopped] = []
        self.agents: dict[int, Agent] = {}  # by workload
        for owned in by_owner(found):
            own_uses, held, agent = self._uses.of(*owned), [], None
            if owned[0].is_agent:
                layers, zone = machine.layers.get(owned[0].source), now.period.zone
                agent = Agent(owned, own_uses, compactions.of(*owned), layers, machine.edits, zone)
                self.agents |= {each.id: agent for each in owned}
                held = agent.held
            stopped = list(stopped_causes(owned, own_uses, self._wastes.of(*owned)))
            self.workloads += (self._from_today(each, agent, held, stopped) for each in owned)
            self.held += held
            self.stopped += stopped

    def _from_today(
        self,
        workload: Workload,
        agent: Agent | None,
        held: Sequence[Held],
        stopped: Sequence[Stopped],
    ) -> Workload:
        own_uses = self._uses.of(workload)
        policies = [each.policy for each in held if workload in each.workloads]
        if workload.is_subagent:  # it is never left idle
            policies = [structs.replace(each, idle_tokens=None) for each in policies]
        ttl_seconds = next(
            (each.ttl_seconds for each in policies if each.ttl_seconds),
            (agent and workload.is_subagent and agent.subagent_ttl_seconds())
            or lifetime_in_use(own_uses, TTL_SECONDS.values()).seconds,
        )
        retention_seconds = lifetime_in_use(own_uses, RETENTION_SECONDS.values()).seconds
        lifetimes = Policy(
            "",
            ttl_seconds=_unless_logged(ttl_seconds, own_uses, TTL_SECONDS),
            retention_seconds=_unless_logged(retention_seconds, own_uses, RETENTION_SECONDS),
        )
        policies = [structs.replace(each, ttl_seconds=None) for each in policies]
        mends = (_mend(each.cause, each.workloads) for each in stopped)
        baseline = outdated = reduce(Policy.joined, (*policies, *mends), lifetimes)
        if agent:
            baseline, outdated = agent.baselines(workload, baseline)
        return structs.replace(
            workload,
            ttl_seconds=ttl_seconds,
            retention_seconds=retention_seconds,
            latest_turns=max((each.most_turns for each in latest(own_uses)), default=0),
            baseline=baseline,
            outdated_baseline=None if outdated == baseline else outdated,
        )


def _unless_logged(seconds: int | None, found: Sequence[Use], of: Mapping[str, int]) -> int | None:
    """Returns the lifetime, unless nearly all of the logged writes have it already."""
    writing = [each for each in found if each.lifetime_seconds in of.values()]
    others = sum(each.write_tokens for each in writing if each.lifetime_seconds != seconds)
    return seconds if others > _STRAY_SHARE * sum(each.write_tokens for each in writing) else None


def _mend(cause: str, owned: Owned) -> Policy:
    """Returns the policy under which a cause that has stopped would never have been."""
    endpoint = owned[0].endpoint
    if endpoint and cause in MENDED_CAUSES:
        return NO_CHANGE if endpoint.flaws else Policy("", mends_shared_prompt=True)
    if cause == WHOLE_PROMPT.name:
        return WHOLE_PROMPT
    return NO_CHANGE if cause in causes_with(Trait.REPLAYED) else Policy("", fixed_causes=(cause,))
