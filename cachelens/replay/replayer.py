"""What policies would have saved on the selected calls. Results are stored between runs."""

from collections.abc import Iterable, Sequence, Set
from math import fsum

from msgspec import Struct, structs

from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.core.database import listed, sql
from cachelens.ledger.bundles import portions
from cachelens.pricing.apply import TERMS_COLUMNS, KeyedTerms, keyed_terms
from cachelens.replay.aftermath import Aftermath, Outlook, aftermaths, usual_aftermath
from cachelens.replay.engine import Trial, replay
from cachelens.replay.workloads import Workload, workloads
from cachelens.results.calls import Calls


class Change(Struct, frozen=True):
    """A policy, and where it holds."""

    policy: Policy
    workloads: tuple[Workload, ...]
    outlook: Outlook = "expected"


class Effect(Struct, frozen=True):
    saving_usd: float = 0  # against the replay of the logs as they are, so that its error cancels
    compactions: int = 0  # more than were logged


class Replayer:
    def __init__(self, calls: Calls) -> None:
        self.calls = calls
        self.workloads = tuple(workloads(calls))
        self._aftermaths = aftermaths(calls)
        self._effects: dict[Trial, Effect] = {}
        self._loaded: Set[int] = frozenset()
        self._terms: list[KeyedTerms] = []

    def aftermath(self, source: str) -> Aftermath:
        return self._aftermaths.get(source) or usual_aftermath(source)

    def run(self, changes: Iterable[Change]) -> None:
        """One pass over the calls for all of them. `effect` then answers at once."""
        wanted = dict.fromkeys(trial for change in changes for trial in self._trials(change))
        trials = [trial for trial in wanted if trial not in self._effects]
        if not trials:
            return
        calls = self.calls
        calls.db.create("replay/sql/bundle_costs")
        for portion in portions(bundles_of(calls)):
            self._replay(portion, trials)
        found = {
            number: Effect(*sums) for number, *sums in calls.db.tuples(sql("replay/sql/costs"))
        }
        self._effects |= {trial: found.get(n, Effect()) for n, trial in enumerate(trials)}

    def effect(self, change: Change) -> Effect:
        effects = [self._effects[trial] for trial in self._trials(change)]
        return Effect(fsum(e.saving_usd for e in effects), sum(e.compactions for e in effects))

    def replayed_usd(self, of: Sequence[Workload]) -> float:
        """The logs as they are. `IN_FORCE` must have been run."""
        error_usd = self.effect(Change(IN_FORCE, tuple(of))).saving_usd
        return fsum(each.cost_usd for each in of) - error_usd

    def savings_by_session(
        self, changes: Sequence[Change], session_ids: Sequence[str]
    ) -> dict[Change, dict[str, float]]:
        """Over all sessions, each change's add up to its `effect`."""
        trials = list(dict.fromkeys(trial for change in changes for trial in self._trials(change)))
        self._load(bundles_of(self.calls.of_sessions(*session_ids)).keys(), listed(session_ids))
        self._loaded = frozenset()  # since it is only a part of each bundle
        replay(self.calls.db, self.calls.book, self._terms, trials)
        rows = self.calls.db.tuples(sql("replay/sql/session_savings"))
        saved_usd = {(trials[number], session_id): usd for number, session_id, usd in rows}
        return {
            change: {each: fsum(saved_usd.get((t, each), 0) for t in own) for each in session_ids}
            for change in changes
            for own in [list(self._trials(change))]
        }

    def _trials(self, change: Change) -> Iterable[Trial]:
        for each in change.workloads:
            policy, assumed = change.policy, self.aftermath(each.source).assumed(change.outlook)
            if each.is_agent and each.write_tokens and policy.caching and not policy.is_window:
                # An agent chooses which calls to cache, whatever lifetime it is given.
                policy = structs.replace(policy, caching=None)
            if policy.drops_context:
                yield Trial(policy, each.id, assumed)
            elif policy.ttl_seconds:
                # Away from pauses no ping goes out, so all keep-alives share that trial.
                calm = structs.replace(policy, name="", keepalive_seconds=None)
                yield Trial(calm, each.id, near_pause=False)
                yield Trial(policy, each.id, near_pause=True)
            else:
                yield Trial(policy, each.id)

    def _replay(self, bundles: Set[int], trials: list[Trial]) -> None:
        db = self.calls.db
        if bundles != self._loaded:
            self._load(bundles)
        replay(db, self.calls.book, self._terms, trials)
        in_force = (number for number, trial in enumerate(trials) if trial.policy == IN_FORCE)
        db.run(sql("replay/sql/sum_bills"), in_force=listed(in_force))

    def _load(self, bundles: Set[int], sessions: str | None = None) -> None:
        calls = self.calls
        load_steps(calls, bundles, sessions)
        self._loaded, self._terms = bundles, _terms(calls, bundles)
        as_logged = [Trial(IN_FORCE, each.id) for each in self.workloads]
        replay(calls.db, calls.book, self._terms, as_logged)
        calls.db.create("replay/sql/baseline")


def load_steps(calls: Calls, bundles: Set[int], sessions: str | None = None) -> None:
    """Fills `replay.steps` from the selected threads in these bundles, and `listed` sessions."""
    calls.db.create("replay/sql/steps")
    calls.run(
        sql("replay/sql/logged_steps"),
        floor_tokens=calls.floor.tokens,
        bundles=listed(bundles),
        sessions=sessions,
    )


def _terms(calls: Calls, bundles: Set[int]) -> list[KeyedTerms]:
    query = (
        f"SELECT DISTINCT {TERMS_COLUMNS} FROM $selected WHERE bundle IN (FROM listed($bundles))"
    )
    return keyed_terms(calls.tuples(query, bundles=listed(bundles)))


def bundles_of(calls: Calls) -> dict[int, int]:
    return dict(calls.tuples("SELECT bundle, count(*) FROM $selected GROUP BY bundle"))
