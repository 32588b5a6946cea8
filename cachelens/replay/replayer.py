"""What policies would have saved on the selected calls. Results are stored between runs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from math import fsum
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import msgspec
from msgspec import Struct, structs

from cachelens.conversation.replay.policy import IN_FORCE, NO_CHANGE, Policy
from cachelens.conversation.replay.trials import Trial
from cachelens.core.database import listed, sql
from cachelens.core.records import digest
from cachelens.replay.aftermath import Aftermath, Outlook, aftermaths, usual_aftermath
from cachelens.replay.workloads import Workload
from cachelens.results.calls import Calls
from cachelens.results.store import drop_savings

if TYPE_CHECKING:
    from cachelens.replay.engine import Engine

_MAX_STORED_TRIALS = 2000  # of one lane. With more, most are outdated, and all are dropped


class Side(NamedTuple):
    """Two policies to compare on one workload. With neither, its calls are as logged."""

    workload: Workload
    after: Policy
    before: Policy = NO_CHANGE


class Change(Struct, frozen=True, cache_hash=True):
    sides: tuple[Side, ...]
    outlook: Outlook = "expected"
    since: date | None = None  # the first day that `Effect.saving_usd` counts, if not the period's

    @classmethod
    def of(cls, policy: Policy, workloads: Iterable[Workload]) -> Self:
        """Returns the change from each workload's baseline to the policy on top of it."""
        return cls(tuple(Side(w, policy.joined(w.baseline), w.baseline) for w in workloads))


class Week(NamedTuple):
    monday: date | None
    saving_usd: float
    compactions: int


class Effect(Struct, frozen=True):
    """Both sides are replays, so that the replay's own error cancels."""

    # In the period.
    saving_usd: float = 0
    compactions: int = 0  # more than before
    # On all the calls that were replayed.
    best_session_usd: float = 0
    weeks: Sequence[Week] = ()

    @property
    def evidence_usd(self) -> float:
        return fsum(each.saving_usd for each in self.weeks)


class _Lane(Struct):
    bundle: int
    lane_id: int
    workload: int
    calls: int
    trial_ids: set[int]  # those whose savings are stored


class _Row(NamedTuple):
    is_pooled: bool | None  # None for a week
    monday: date | None
    picos: int
    compactions: int
    period_picos: int
    period_compactions: int


class _Sum(NamedTuple):
    """A change, as stored trials."""

    terms: tuple[tuple[int, int, int], ...]  # a workload's id, a trial's id, and a sign
    since: date | None


class Replayer:
    def __init__(self, calls: Calls, since: date | None = None) -> None:
        """With `since`, the calls before that day count only as evidence."""
        self.calls, self._since = calls, since
        self._aftermaths = aftermaths(calls)
        self._lanes = calls.rows(_Lane, sql("replay/sql/lanes"))
        if any(len(lane.trial_ids) > _MAX_STORED_TRIALS for lane in self._lanes):
            drop_savings(calls.db)
            self._lanes = calls.rows(_Lane, sql("replay/sql/lanes"))
        self._engine: Engine | None = None
        self._trials: dict[int, Trial] = {}  # by id
        self._ids: dict[tuple[object, ...], int | None] = {}  # by all that makes a trial
        self._totals: dict[_Sum, list[_Row]] = {}
        self._effects: dict[Change, Effect] = {}

    def aftermath(self, source: str) -> Aftermath:
        if source not in self._aftermaths:
            self._aftermaths[source] = usual_aftermath(source)
        return self._aftermaths[source]

    def run(self, changes: Iterable[Change]) -> None:
        """Works out these changes in one pass. `effect` then answers."""
        sums = {each: self._sum(each) for each in changes if each not in self._effects}
        # Most changes are the same sum under each outlook.
        new = [each for each in dict.fromkeys(sums.values()) if each not in self._totals]
        rows = defaultdict(list)
        for number, *figures in self._query("replay/sql/effects", new):
            rows[number].append(_Row(*figures))
        self._totals |= {each: rows[number] for number, each in enumerate(new)}
        self._effects |= {c: _effect(c, self._totals[each]) for c, each in sums.items()}

    def effect(self, change: Change) -> Effect:
        return self._effects[change]

    def replayed_usd(self, of: Sequence[Workload]) -> float:
        """Returns what a replay bills for the logs as they are. `IN_FORCE` must have been run."""
        return fsum(each.cost_usd for each in of) - self.effect(Change.of(IN_FORCE, of)).saving_usd

    def savings_by_session(
        self, changes: Sequence[Change], session_ids: Sequence[str]
    ) -> list[Mapping[str, float]]:
        """Returns what each change saves in those sessions. None of them may be a lone call."""
        saved_usd = [dict[str, float]() for _ in changes]
        sums, sessions = [*map(self._sum, changes)], listed(session_ids)
        for number, name, usd in self._query("replay/sql/session_savings", sums, sessions=sessions):
            saved_usd[number][name] = usd
        return [*saved_usd]

    def _query(self, file: str, sums: Sequence[_Sum], **given: object) -> list[tuple[Any, ...]]:
        """Runs a query on the stored savings of these sums, which it knows by their places."""
        terms = [
            {
                "change": number,
                "workload": workload,
                "trial_id": trial,
                "sign": sign,
                "since": since,
            }
            for number, (own, since) in enumerate(sums)
            for workload, trial, sign in own
        ]
        if not terms:
            return []
        self._replay(sums)
        query = sql(file).replace("{terms}", sql("replay/sql/terms"))
        return self.calls.tuples(query, terms=msgspec.json.encode(terms).decode(), **given)

    def _replay(self, sums: Sequence[_Sum]) -> None:
        """Replays the trials that the store lacks."""
        wanted = defaultdict(set)
        for workload, trial_id, _ in (term for each in sums for term in each.terms):
            wanted[workload].add(trial_id)
        due: dict[tuple[int, int], dict[int, Trial]] = {}
        calls_by_lane: dict[tuple[int, int], int] = defaultdict(int)
        for lane in self._lanes:
            if missing := wanted[lane.workload] - lane.trial_ids:
                due[lane.bundle, lane.lane_id] = {each: self._trials[each] for each in missing}
                calls_by_lane[lane.bundle, lane.lane_id] += lane.calls
                lane.trial_ids |= missing
        if due:
            from cachelens.replay.engine import Engine  # most runs find all in the store

            self._engine = self._engine or Engine(self.calls)
            self._engine.replay(due, calls_by_lane)

    def _sum(self, change: Change) -> _Sum:
        terms = []
        for workload, after, before in change.sides:
            for policy, sign in ((after, 1), (before, -1)) if after != before else ():
                if trial_id := self._trial_id(policy, workload, change.outlook):
                    terms.append((workload.id, trial_id, sign))
        return _Sum(tuple(terms), change.since or self._since)

    def _trial_id(self, policy: Policy, workload: Workload, outlook: Outlook) -> int | None:
        has_rested = workload.id in self.aftermath(workload.source).idle_workloads
        key = policy, workload.source, bool(workload.write_tokens), has_rested, outlook
        if key not in self._ids:
            self._ids[key] = None
            if trial := self._trial(policy, workload, has_rested, outlook):
                self._ids[key] = trial_id = digest(ascii(trial))
                self._trials[trial_id] = trial
        return self._ids[key]

    def _trial(
        self, policy: Policy, workload: Workload, has_rested: bool, outlook: Outlook
    ) -> Trial | None:
        """None if the policy changes nothing."""
        if policy == IN_FORCE:
            return Trial(policy)
        policy, warming = structs.replace(policy, name=""), workload.levers.keepalive
        if workload.is_agent and workload.write_tokens and policy.caching and not policy.is_window:
            # An agent chooses which calls to cache, whatever lifetime it is given.
            policy = structs.replace(policy, caching=None)
        if policy.keepalive_seconds and warming:
            policy = structs.replace(policy, ping_rule=warming.rule)
        if policy.changes_history or (policy.least_idle_tokens and has_rested):
            return Trial(policy, self.aftermath(workload.source).assumed(outlook))
        return None if policy == NO_CHANGE else Trial(policy)


def _effect(change: Change, rows: Sequence[_Row]) -> Effect:
    if not rows:
        return Effect()
    weeks = sorted((e for e in rows if e.is_pooled is None), key=lambda e: e.monday or date.min)
    # Lone calls are summed together, so their mean stands in for the best of them.
    requests = max(1, sum(side.workload.requests for side in change.sides))
    best = (e.picos / (requests if e.is_pooled else 1) for e in rows if e.is_pooled is not None)
    return Effect(
        sum(each.period_picos for each in weeks) / 1e12,
        sum(each.period_compactions for each in weeks),
        max([0, *best]) / 1e12,
        [Week(each.monday, each.picos / 1e12, each.compactions) for each in weeks],
    )
