"""Diagnosed calls, and which of them a report is about. This is all that sections read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import wraps
from typing import Any, Self, TypeVar, cast

from cachelens.conversation.cache import Floor
from cachelens.core.database import Database, listed, sql
from cachelens.core.period import Period
from cachelens.core.settings import Settings
from cachelens.inputs.remotes import Remotes
from cachelens.ledger.bundles import portions
from cachelens.pricing.book import PriceBook

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    period: Period
    owners: tuple[tuple[str, str], ...] = ()  # of `Settings.owners`: a column, and a name in it
    session_ids: tuple[str, ...] | None = None
    days: tuple[date, ...] | None = None  # of the period, if not all
    endpoint: str | None = None
    seconds: tuple[float, float] | None = None  # from and before which its calls are dated

    @property
    def is_of_one_caller(self) -> bool:
        """Such a report is handed to one team or person, and must tell nothing of the others."""
        return any(column != "project" for column, _ in self.owners)

    def bound(
        self, table: str, query: str, parameters: dict[str, object]
    ) -> tuple[str, dict[str, object]]:
        """Puts this selection into a query, and adds the parameters that it then needs.

        `$chosen` is the calls of the owners, sessions and endpoint, at any time. `$selected` is
        those of the period, and `$is_selected` the condition for that. Calls are filtered after the
        diagnosis, so that the first call of a period still has its predecessor.
        """
        names = {f"own_{column}": name for column, name in self.owners}
        chosen = [f'lower("{column}") = lower($own_{column})' for column, _ in self.owners]
        if self.session_ids is not None:
            names["own_sessions"] = listed(self.session_ids)
            chosen.append("session_id IN (FROM listed_names($own_sessions))")
        if self.endpoint is not None:
            names["own_endpoint"] = self.endpoint
            chosen.append("endpoint = $own_endpoint")
        bounds = {">=": self.period.since, "<=": self.period.until}
        selected = chosen + [f"day {sign} DATE '{day}'" for sign, day in bounds.items() if day]
        if self.days is not None:
            selected.append(f"list_contains({[*map(str, self.days)]}::DATE[], day)")
        if self.seconds is not None:
            selected.append(
                "dated_at >= '{}'::DOUBLE AND dated_at < '{}'::DOUBLE".format(*self.seconds)
            )
        for word, conditions in (("$chosen", chosen), ("$selected", selected)):
            rows = f"(FROM {table} WHERE {' AND '.join(conditions)})"
            query = query.replace(word, rows if conditions else table)
        query = query.replace("$is_selected", f"({' AND '.join(selected) or 'true'}) IS TRUE")
        return query, parameters | {
            name: each for name, each in names.items() if f"${name}" in query
        }


@dataclass(frozen=True)
class Calls:
    """The stored calls and a selection, which queries name `$selected`: see `Selection.bound`."""

    db: Database
    table: str  # with the rows of `results.calls`
    selection: Selection
    settings: Settings
    book: PriceBook
    floor: Floor
    unreadable: Mapping[str, str]  # file: reason
    ledger_warnings: Sequence[str]
    remotes: Remotes  # where logs that are not on disk can be read again
    agent_folders: Mapping[str, list[str]] | None = None  # by source, if no path was given
    # By source, its logs, if all lie in its folders on this machine. No report shows these paths.
    own_logs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    made: dict[object, object] = field(default_factory=dict)  # see `once`

    @property
    def period(self) -> Period:
        return self.selection.period

    @property
    def owners(self) -> dict[str, str]:
        """The selected owner in each column. With --redact, it is a pseudonym."""
        return dict(self.selection.owners)

    def during(self, period: Period, days: tuple[date, ...] | None = None) -> Self:
        return replace(
            self, selection=replace(self.selection, period=period, days=days, seconds=None)
        )

    def at_any_time(self) -> Self:
        return self.during(Period(self.period.zone))

    def of_owners(self, owners: Mapping[str, str]) -> Self:
        """Returns the calls of other owners, in the same period."""
        return replace(self, selection=replace(self.selection, owners=tuple(owners.items())))

    def of_sessions(self, *session_ids: str) -> Self:
        return replace(self, selection=replace(self.selection, session_ids=session_ids))

    def of_endpoint(self, endpoint: str | None) -> Self:
        return replace(self, selection=replace(self.selection, endpoint=endpoint))

    def between(self, start_seconds: float, end_seconds: float) -> Self:
        return replace(
            self, selection=replace(self.selection, seconds=(start_seconds, end_seconds))
        )

    def without_remotes(self) -> Self:
        """For work that reads many logs again. To fetch each from a server would take minutes."""
        return replace(self, remotes=Remotes([], []))

    def run(self, query: str, **parameters: object) -> None:
        query, parameters = self.selection.bound(self.table, query, parameters)
        self.db.run(query, **parameters)

    def by_bundle(self, query_file: str, **parameters: object) -> str:
        """Returns a table with the rows of a slow query, which it runs on `$bundles` in portions.

        The query must give each bundle a row. The rows for all calls are kept in the store, and
        only the bundles that it lacks are worked out.
        """
        is_kept = self.selection == Selection(Period(self.period.zone))
        name = query_file.rpartition("/")[2]
        table = f"{'store' if is_kept else 'results'}.{name}"
        exists = is_kept and (name,) in self.db.tuples("SHOW TABLES FROM store")
        lacking = f"bundle NOT IN (SELECT bundle FROM {table})" if exists else "true"
        due = dict(
            self.tuples(f"SELECT bundle, count(*) FROM $selected WHERE {lacking} GROUP BY 1")
        )
        for portion in portions(due) if due or exists else [set()]:
            filling = f"INSERT INTO {table}" if exists else f"CREATE OR REPLACE TABLE {table} AS"
            self.run(f"{filling}\n{sql(query_file)}", bundles=listed(portion), **parameters)
            exists = True
        return table

    def tuples(self, query: str, **parameters: object) -> list[tuple[Any, ...]]:
        query, parameters = self.selection.bound(self.table, query, parameters)
        return self.db.tuples(query, **parameters)

    def value(self, query: str, **parameters: object) -> Any:
        return self.tuples(query, **parameters)[0][0]

    def rows(self, shape: type[T], query: str, **parameters: object) -> list[T]:
        query, parameters = self.selection.bound(self.table, query, parameters)
        return self.db.rows(shape, query, **parameters)

    def row(self, shape: type[T], query: str, **parameters: object) -> T:
        return self.rows(shape, query, **parameters)[0]


def once(make: Callable[[Calls], T]) -> Callable[[Calls], T]:
    """Remembers figures that several parts of a report need. No part may change them."""

    @wraps(make)
    def remembered(calls: Calls) -> T:
        if (make, calls.selection) not in calls.made:
            calls.made[make, calls.selection] = make(calls)
        return cast(T, calls.made[make, calls.selection])

    return remembered
