"""Diagnosed calls, and which of them a report is about. This is all that sections read."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from cachelens.conversation.cache import Floor
from cachelens.conversation.models import ModelCache
from cachelens.core.database import Database, listed
from cachelens.core.period import Period
from cachelens.core.settings import OWNER_COLUMNS, Settings
from cachelens.inputs.remotes import Remotes
from cachelens.ledger.bundles import portions
from cachelens.pricing.book import PriceBook
from cachelens.results.shelves import Shelf
from cachelens.results.store import KEPT_QUERIES, Store

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    period: Period
    owners: tuple[tuple[str, str], ...] = ()  # of `Settings.owners`: a column, and a name in it
    session_id: str | None = None
    days: tuple[date, ...] | None = None  # of the period, if not all

    @property
    def is_of_one_caller(self) -> bool:
        """Its report is handed to that team or person, so it must tell nothing of the others."""
        return any(column != "project" for column, _ in self.owners)

    def as_parameter(self) -> dict[str, object]:
        """What the macros of sql/macros.sql take."""
        return {
            "start_seconds": self.period.start_seconds,
            "end_seconds": self.period.end_seconds,
            "days": self.days and list(self.days),
            **dict.fromkeys(OWNER_COLUMNS.values()),
            **dict(self.owners),
            "session_id": self.session_id,
        }


@dataclass(frozen=True)
class Calls:
    """Its queries get `$selection`, and read `selected($selection)`."""

    db: Database
    selection: Selection
    settings: Settings
    book: PriceBook
    floor: Floor
    unreadable: Mapping[str, str]  # file: reason
    overlap_warnings: Sequence[str]
    models: Sequence[ModelCache]
    store: Store
    remotes: Remotes  # where logs that are not on disk can be read again
    agent_folders: Mapping[str, list[str]] | None = None  # by source, if no path was given
    made: dict[object, object] = field(default_factory=dict)  # see `once`

    @property
    def period(self) -> Period:
        return self.selection.period

    @property
    def owners(self) -> dict[str, str]:
        """By column. With --redact, their pseudonyms."""
        return dict(self.selection.owners)

    def during(self, period: Period, days: tuple[date, ...] | None = None) -> Self:
        return replace(self, selection=replace(self.selection, period=period, days=days))

    def at_any_time(self) -> Self:
        return self.during(Period(self.period.zone))

    def of_owners(self, owners: Mapping[str, str]) -> Self:
        """Instead of those that were selected."""
        return replace(self, selection=replace(self.selection, owners=tuple(owners.items())))

    def of_session(self, session_id: str) -> Self:
        return replace(self, selection=replace(self.selection, session_id=session_id))

    def run(self, query: str, **parameters: object) -> None:
        self.db.run(query, selection=self.selection.as_parameter(), **parameters)

    def create(self, name: str, **parameters: object) -> str:
        return self.db.create(name, selection=self.selection.as_parameter(), **parameters)

    @cached_property
    def bundles(self) -> dict[int, int]:
        """Those that hold a selected call, and how many."""
        return dict(
            self.tuples("SELECT bundle, count(*) FROM selected($selection) GROUP BY bundle")
        )

    def bundles_of(self, session_ids: Sequence[str]) -> set[int]:
        query = (
            "SELECT DISTINCT bundle FROM selected($selection) "
            "WHERE session_id IN (FROM listed_names($sessions))"
        )
        return {bundle for (bundle,) in self.tuples(query, sessions=listed(session_ids))}

    def once(self, make: Callable[["Calls"], T]) -> T:
        """For slow work that a report and its page both need."""
        if (make, self.selection) not in self.made:
            self.made[make, self.selection] = make(self)
        return cast(T, self.made[make, self.selection])

    def create_by_bundle(
        self, name: str, insert: Callable[[Set[int]], None], key: object = None
    ) -> None:
        """A slow table whose rows follow from their own bundle, the selection and `key` alone.

        It is stored between runs, and `insert` adds the bundles that the store lacks.
        """
        table = self.db.create(name)
        part = self.store.under(name, self.selection, self.models, key, kept=KEPT_QUERIES)
        shelf = Shelf(self.db, table, part.folder)
        fresh = shelf.load(self.bundles.keys())
        stored = shelf.query
        for portion in portions({bundle: self.bundles[bundle] for bundle in fresh}):
            insert(portion)
        if fresh and part.folder:
            shelf.add(fresh, f"FROM {table}")
            shelf.save()
        self.db.run(f"INSERT INTO {table} {stored}")

    def tuples(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self.db.tuples(query, selection=self.selection.as_parameter(), **parameters)

    def value(self, query: str, **parameters: object) -> Any:
        return self.tuples(query, **parameters)[0][0]

    def rows(self, shape: type[T], query: str, **parameters: object) -> list[T]:
        return self.db.rows(shape, query, selection=self.selection.as_parameter(), **parameters)

    def row(self, shape: type[T], query: str, **parameters: object) -> T:
        return self.rows(shape, query, **parameters)[0]
