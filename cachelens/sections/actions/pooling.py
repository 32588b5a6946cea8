"""Makes one candidate of a change that is open to several users of an agent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import fsum

from cachelens.conversation.replay.policy import NO_CHANGE, is_near
from cachelens.core.units import LEAST_SHOWN_USD
from cachelens.replay.candidates import NOTABLE_SHARE, UPGRADE, Candidate
from cachelens.replay.replayer import Replayer
from cachelens.replay.today import Today
from cachelens.replay.workloads import Owned, Workload, by_owner, people_of

_TOLERATED_SHARE = 0.1  # of an agent's users, whom a setting for all may cost more


class Team:
    """The people in a report. With fewer than two, nothing is said of who they are."""

    def __init__(self, today: Today, replayer: Replayer) -> None:
        self.people = names if (names := people_of(today.workloads))[1:] else []
        self._today, self._replayer = today, replayer
        self._users: dict[str, list[Owned]] = defaultdict(list)  # by source
        for owned in by_owner([each for each in today.workloads if each.is_agent]):
            self._users[owned[0].source].append(owned)

    def overruled(self, found: Iterable[Candidate]) -> list[Candidate]:
        """Returns each window for those with a smaller one, which a setting for all would raise."""
        windows = {(e.workloads[0].source, e.policy): e for e in found if self._may_be_for_all(e)}
        return [
            Candidate(each.lever, policy, owned)
            for (source, policy), each in windows.items()
            for owned in self._users[source]
            if (own := owned[0].baseline.compact_tokens) and own < (policy.compact_tokens or 0)
            if not is_near(own, policy.compact_tokens or 0)
        ]

    def pooled(
        self, found: Iterable[Candidate], pays: Callable[[Candidate], bool]
    ) -> Iterator[Candidate]:
        """Each value is for all if it suits nearly all, and otherwise for those whom it `pays`."""
        same: dict[object, list[Candidate]] = defaultdict(list)
        for each in found:
            same[each.choice, each.policy, each.cause].append(each)
        for members in same.values():
            first, is_for_all = members[0], False
            if self.people and first.workloads[0].is_agent:
                most_losers = _TOLERATED_SHARE * len(self._users[first.workloads[0].source])
                losers = sum(map(self.loses, members))
                is_for_all = self._may_be_for_all(first) and losers <= most_losers
                members = members if is_for_all else list(filter(pays, members))
            workloads = tuple(workload for each in members for workload in each.workloads)
            if workloads:
                yield Candidate(first.lever, first.policy, workloads, first.cause, is_for_all)

    def loses(self, own: Candidate) -> bool:
        """Whether the change, at the low end of its range, is a notable loss to its one person."""
        least_usd = NOTABLE_SHARE * fsum(each.cost_usd for each in own.workloads)
        return self._replayer.effect(own.judged).evidence_usd < -max(least_usd, LEAST_SHOWN_USD)

    def having(self, candidate: Candidate) -> list[str]:
        """Returns those for whom the change is in force already."""
        kinds = {each.is_subagent for each in candidate.workloads}
        everyone = (w for owned in self._users[candidate.workloads[0].source] for w in owned)
        return people_of(w for w in everyone if w.is_subagent in kinds and self._has(w, candidate))

    def _has(self, workload: Workload, candidate: Candidate) -> bool:
        policy = candidate.policy
        if candidate.lever == UPGRADE:
            return workload.outdated_baseline is None
        if policy.compact_tokens:
            return self._today.agents[workload.id].compacts_near(policy.compact_tokens)
        return policy.ttl_seconds is not None and policy.ttl_seconds == workload.ttl_seconds

    def _may_be_for_all(self, candidate: Candidate) -> bool:
        """Only a value can be. Caching is turned off for no one on whom that was not tried."""
        first, policy = candidate.workloads[0], candidate.policy
        is_value = policy != NO_CHANGE and not candidate.cause and policy.caching is not False
        has_others = self.people and self._users[first.source][1:]
        return bool(is_value and has_others and first.levers.managed_file)
