"""Runs trials on the stored calls, on all cores, and stores what they save."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from pathlib import Path

import msgspec

from cachelens.conversation.replay.steps import Tariff
from cachelens.conversation.replay.trials import Tariffs, Trial, savings
from cachelens.reading.workers import map_calls
from cachelens.replay.parcels import Place, Reach, read_parcel, write_parcels
from cachelens.replay.tariffs import logged_tariffs, switched_tariff
from cachelens.results.calls import Calls
from cachelens.results.store import add_savings

Due = Mapping[Place, Mapping[int, Trial]]  # the trials by their ids


class Engine:
    """A plan takes several rounds of trials. Later ones mostly use the first one's parcels."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._terms, tariffs = logged_tariffs(calls)
        self._tariffs: dict[str | None, dict[int, Tariff]] = {None: tariffs}
        self._parcels: list[tuple[Path, Set[int]]] = []
        self._reach: Reach | None = None
        self._written: Set[Place] = set()

    def replay(self, due: Due, calls_by_lane: Mapping[Place, int]) -> None:
        calls = self._calls
        work = _Replay(due, self._tariffs, calls.floor.tokens)
        parcels = self._parcels_for(self._reach_of(due), calls_by_lane)
        add_savings(calls.db, map_calls(work, parcels, sum(calls_by_lane.values())), due)

    def _reach_of(self, due: Due) -> Reach:
        """Returns what the steps must show, and looks up the models that the trials name."""
        trials = {trial_id: trial for own in due.values() for trial_id, trial in own.items()}
        policies, book = [each.policy for each in trials.values()], self._calls.book
        for model in {each.model for each in policies if each.model} - self._tariffs.keys():
            self._tariffs[model] = {
                n: switched_tariff(book, terms, model) for n, terms in self._terms.items()
            }
        tariffs = [each for own in self._tariffs.values() for each in own.values()]
        edges = {each.minimum_tokens - 1 for each in tariffs}
        edges |= {tier.above_tokens for each in tariffs for tier in each.tiers}
        return Reach(
            min(each.watched_tokens for each in policies),
            any(each.output_limits for each in policies),
            frozenset(edges - {-1}),
        )

    def _parcels_for(self, reach: Reach, calls_by_lane: Mapping[Place, int]) -> list[Path]:
        """Writes all before the workers start.

        A forked worker keeps a copy of each page that its parent changes, which can double memory.
        """
        lanes = calls_by_lane.keys()
        if not (self._reach and self._reach.covers(reach) and self._written >= lanes):
            self._parcels = list(write_parcels(self._calls, calls_by_lane, reach))
            self._reach, self._written = reach, lanes
        due_bundles = {bundle for bundle, _ in lanes}
        return [folder for folder, bundles in self._parcels if bundles & due_bundles]


@dataclass(frozen=True)
class _Replay:
    """What a worker does with a parcel."""

    due: Due
    tariffs: Tariffs
    floor_tokens: int

    def __call__(self, folder: Path) -> bytes:
        """Returns the savings, as JSON Lines."""
        saved = savings(read_parcel(folder, self.floor_tokens), self.due, self.tariffs)
        return msgspec.json.Encoder().encode_lines(saved)
