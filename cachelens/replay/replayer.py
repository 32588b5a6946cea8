"""What policies would have saved on the selected calls. Results are stored between runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import fsum
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.conversation.replay.trials import Trial
from cachelens.core.database import listed, sql
from cachelens.core.records import digest
from cachelens.replay.aftermath import Aftermath, Outlook, aftermaths, usual_aftermath
from cachelens.replay.workloads import Workload, workloads
from cachelens.results.calls import Calls
from cachelens.results.store import drop_savings

if TYPE_CHECKING:
    from cachelens.replay.engine import Engine

_MAX_STORED_TRIALS = 2000  # of one lane. With more, most are outdated, and all are dropped


class Change(Struct, frozen=True):
    """A policy, and where it holds."""

    policy: Policy
    workloads: tuple[Workload, ...]
    outlook: Outlook = "expected"


class Effect(Struct, frozen=True):
    saving_usd: float = 0  # against the replay of the logs as they are, so that its error cancels
    compactions: int = 0  # more than were logged


class _Lane(Struct):
    bundle: int
    lane_id: int
    workload: int
    calls: int
    trial_ids: set[int]  # those whose savings are stored


class Replayer:
    def __init__(self, calls: Calls) -> None:
        self.calls = calls
        self.workloads = tuple(workloads(calls))
        self._aftermaths = aftermaths(calls)
        self._lanes = calls.rows(_Lane, sql("replay/sql/lanes"))
        if any(len(lane.trial_ids) > _MAX_STORED_TRIALS for lane in self._lanes):
            drop_savings(calls.db)
            self._lanes = calls.rows(_Lane, sql("replay/sql/lanes"))
        self._engine: Engine | None = None
        self._effects: dict[tuple[int, int], Effect] | None = None  # by workload and trial

    def aftermath(self, source: str) -> Aftermath:
        return self._aftermaths.get(source) or usual_aftermath(source)

    def run(self, changes: Iterable[Change]) -> None:
        """Replays what the store lacks of these changes, in one pass. `effect` then answers."""
        wanted: dict[int, dict[int, Trial]] = defaultdict(dict)
        for change in changes:
            for workload, trial in self._trials(change):
                wanted[workload][_trial_id(trial)] = trial
        due: dict[tuple[int, int], dict[int, Trial]] = {}
        calls_by_bundle: dict[int, int] = defaultdict(int)
        for lane in self._lanes:
            trials = wanted[lane.workload]
            if missing := trials.keys() - lane.trial_ids:
                due[lane.bundle, lane.lane_id] = {each: trials[each] for each in missing}
                calls_by_bundle[lane.bundle] += lane.calls
                lane.trial_ids |= missing
        if due:
            from cachelens.replay.engine import Engine  # most runs find all in the store

            self._engine = self._engine or Engine(self.calls)
            self._engine.replay(due, calls_by_bundle)
        if due or self._effects is None:
            rows = self.calls.tuples(sql("replay/sql/effects"))
            self._effects = {(workload, trial): Effect(*sums) for workload, trial, *sums in rows}

    def effect(self, change: Change) -> Effect:
        known = self._effects or {}
        found = [known.get((w, _trial_id(trial)), Effect()) for w, trial in self._trials(change)]
        return Effect(fsum(e.saving_usd for e in found), sum(e.compactions for e in found))

    def replayed_usd(self, of: Sequence[Workload]) -> float:
        """Returns what a replay bills for the logs as they are. `IN_FORCE` must have been run."""
        error_usd = self.effect(Change(IN_FORCE, tuple(of))).saving_usd
        return fsum(each.cost_usd for each in of) - error_usd

    def savings_by_session(
        self, changes: Sequence[Change], session_ids: Sequence[str]
    ) -> dict[Change, dict[str, float]]:
        """Returns what each change saves in each session. None of them may be a lone call."""
        trials = {
            change: [(w, _trial_id(t)) for w, t in self._trials(change)] for change in changes
        }
        rows = self.calls.tuples(
            sql("replay/sql/session_savings"),
            trials=listed({trial_id for own in trials.values() for _, trial_id in own}),
            sessions=listed(session_ids),
        )
        saved_usd = {(workload, trial, session): usd for workload, trial, session, usd in rows}
        return {
            change: {each: fsum(saved_usd.get((*t, each), 0) for t in own) for each in session_ids}
            for change, own in trials.items()
        }

    def _trials(self, change: Change) -> Iterator[tuple[int, Trial]]:
        """Yields the trials that add up to the change, each with the id of its workload."""
        for each in change.workloads:
            policy, assumed = change.policy, self.aftermath(each.source).assumed(change.outlook)
            if each.is_agent and each.write_tokens and policy.caching and not policy.is_window:
                # An agent chooses which calls to cache, whatever lifetime it is given.
                policy = structs.replace(policy, caching=None)
            yield each.id, Trial(policy, assumed) if policy.drops_context else Trial(policy)


@lru_cache(maxsize=4096)
def _trial_id(trial: Trial) -> int:
    return digest(ascii(trial))
