"""The Python API. The commands are thin layers over it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from datetime import date, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack
from weakref import WeakSet

from msgspec import Struct

from cachelens.conversation.replay.policy import parse_policy
from cachelens.core.errors import check_path
from cachelens.core.period import Period, parse_day, parse_time
from cachelens.core.settings import Settings, with_defaults
from cachelens.pipeline import Listener, reading
from cachelens.pricing.book import PriceBook
from cachelens.reports import simulation
from cachelens.reports.analysis import analyze
from cachelens.reports.analysis.gates import (
    cause_names,
    has_history,
    judges_present_logs,
    tripped_gates,
)
from cachelens.reports.before_after import before_after
from cachelens.reports.commands import logs_arguments, source_arguments
from cachelens.reports.deferred import Deferred
from cachelens.reports.lookup import find_endpoint, find_subject
from cachelens.reports.postmortem import Postmortem, postmortem
from cachelens.reports.reconciliation import reconcile
from cachelens.reports.report import Report
from cachelens.reports.session import session
from cachelens.reports.weekly import weekly
from cachelens.reports.whatif import whatif
from cachelens.results.calls import Calls
from cachelens.sections.actions import Advice
from cachelens.sections.comparison import Comparison
from cachelens.sections.endpoints.openings import openings
from cachelens.sections.intake.caveats import all_caveats
from cachelens.sections.timeline import timelines
from cachelens.views.queries import Views
from cachelens.views.targets import export_target

if TYPE_CHECKING:
    import polars as pl

    from cachelens.reports.explorer import Explorer

__all__ = ["Logs", "Report", "export", "load", "simulate"]

T = TypeVar("T")
LogPath = str | PathLike[str]

# The commands show progress and warnings. A program gets none.
listener = ContextVar("listener", default=Listener())  # noqa: B039 (it is frozen)


class Options(TypedDict, total=False):
    """The commands' common options. See docs/commands.md."""

    db: str | Path | None
    since: str | date | None
    until: str | date | None
    timezone: str | None
    project: str | None
    team: str | None
    user: str | None
    key: str | None
    model: str | None
    prices: str | Path | None
    formats: Sequence[str | Path] | str | Path
    min_tokens: int | None
    min_share: float
    redact: bool
    reread: bool
    demo: bool
    history: bool
    scheduler: str | None


class Logs:
    """Priced and diagnosed calls. Made by `load`."""

    def __init__(self, calls: Calls, paths: Sequence[str], given: Settings) -> None:
        self._calls = calls
        self._paths, self._given = paths, given
        self._arguments = logs_arguments(calls, paths, given)
        self._views: Views | None = None
        self._present: Logs | None = None  # the same without the history, for a gate
        self._deferred_work: WeakSet[Deferred[Any]] = WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if KeyboardInterrupt in exception[:1]:
            for each in self._deferred_work:
                each.cancel()
        self.close()

    def close(self) -> None:
        """Free the memory. Reports and frames that were already made stay usable."""
        try:
            for each in self._deferred_work:
                each.settle()
        finally:
            self._calls.db.close()
            if self._views:
                self._views.close()
            if self._present:
                self._present.close()

    @property
    def warnings(self) -> list[str]:
        """What was left out or could not be priced."""
        return all_caveats(self._calls)

    def sql(self, query: str) -> "pl.DataFrame":
        """One read-only query on the views requests, misses, sessions and daily."""
        self._views = self._views or Views(self._calls)
        return self._views.frame(query)

    def requests(self) -> "pl.DataFrame":
        return self.sql("FROM requests ORDER BY started_at, file, line")

    def misses(self) -> "pl.DataFrame":
        return self.sql("FROM misses ORDER BY rebilled_usd DESC, request_id")

    def sessions(self) -> "pl.DataFrame":
        return self.sql("FROM sessions ORDER BY cost_usd DESC, session_id")

    def daily(self) -> "pl.DataFrame":
        return self.sql("FROM daily ORDER BY day")

    def analyze(
        self,
        *,
        max_waste: float | None = None,
        max_waste_usd: float | None = None,
        fail_on: Sequence[str] = (),
    ) -> Report:
        """The whole bill. Limits that are passed appear under `tripped_gates`.

        With a limit and no period, it is the bill of the logs that are there.
        """
        forbidden = cause_names([fail_on] if isinstance(fail_on, str) else fail_on)
        given, limits = self._given, (max_waste, max_waste_usd, forbidden)
        if judges_present_logs(given.since, given.until, *limits) and has_history(self._calls):
            return self._present_logs().analyze(
                max_waste=max_waste, max_waste_usd=max_waste_usd, fail_on=fail_on
            )
        found = analyze(self._calls)
        found.tripped_gates = tripped_gates(self._calls, found, max_waste, max_waste_usd, forbidden)
        explorer = self._explorer(self._calls, found.example_ids, found)
        return self._report("analysis", found, explorer, names_endpoints=bool(found.endpoints))

    def explain(self, request_id: str) -> Report:
        """The evidence for a miss, by its id or FILE:LINE, or for an endpoint, by its id or name.

        The start of an id is enough.
        """
        from cachelens.reports.endpoint import endpoint_report
        from cachelens.reports.explanation import explain

        kind, subject = find_subject(self._calls, request_id)
        if kind == "endpoint":
            found = endpoint_report(self._calls, subject)
            return self._report("endpoint", found, names_endpoints=True)
        miss = explain(self._calls, subject)
        return self._report("explanation", miss, names_endpoints=bool(miss.endpoint))

    def session(self, session_id: str) -> Report:
        """One conversation, call by call. The start of an id is enough."""
        found = session(self._calls, session_id)
        calls = self._calls.at_any_time().of_sessions(found.session_id)
        (timeline,) = timelines(calls, [found.session_id], found.totals.is_priced).values()
        explorer = self._explorer(calls)
        return Report(
            "session", found, calls, explorer, arguments=self._arguments, timeline=timeline
        )

    def weekly(self, week: str | None = None, *, quote: bool = False) -> Report:
        """An ISO week such as 2026-W21 against the one before. By default, the last whole one.

        With `quote`, its page shows the text at which a prompt changed.
        """
        return self._comparison("weekly", weekly(self._calls, week), quote)

    def postmortem(
        self,
        *,
        baseline_since: str | date | None = None,
        baseline_until: str | date | None = None,
        quote: bool = False,
    ) -> Report:
        """The period that was loaded against a baseline. With none, the most unusual stretch."""
        zone = self._calls.period.zone
        baseline = Period(zone, parse_day(baseline_since, zone), parse_day(baseline_until, zone))
        found = postmortem(self._calls, baseline)
        if isinstance(found, Postmortem):
            return self._comparison("postmortem", found, quote, Period(zone, *found.charted_days))
        explorer = self._explorer(self._calls, quotes=quote)
        return self._report("postmortem", found, explorer, names_endpoints=quote, quotes=quote)

    def compare(self, at: str | date, *, endpoint: str | None = None) -> Report:
        """The calls before a day or a time beside those from it on, or only one endpoint's."""
        if at is None:
            raise TypeError("compare() needs a day")
        calls, moment = self._calls, parse_time(at, self._calls.period.zone)
        if endpoint is not None:
            calls = calls.of_endpoint(find_endpoint(calls, endpoint))
        found = before_after(calls, moment)
        return self._report("before_after", found, names_endpoints=bool(endpoint))

    def reconcile(self, bill: LogPath) -> Report:
        """The logs against a provider's export."""
        check_path(bill)
        return self._report("reconciliation", reconcile(self._calls, Path(bill).expanduser()))

    def whatif(self, *policies: str) -> Report:
        """The logs replayed under each policy. With none, under a range of sensible ones."""
        return self._report("whatif", whatif(self._calls, [*map(parse_policy, policies)]))

    def usage(self, per: str = "day", by: Sequence[str] | str = ()) -> Report:
        """The plain table, per day, week, month or block, and the windows of subscriptions."""
        from cachelens.reports.usage import usage

        keys = [by] if isinstance(by, str) else by
        found = usage(self._calls, per, keys, time.time())
        return self._report("usage", found, names_endpoints="endpoint" in found.by, quotes=False)

    def prices(self) -> Report:
        """The rates of the models in the logs, with the date and source of the price list."""
        from cachelens.reports.prices import prices

        return self._report("prices", prices(self._calls))

    def alerts(self) -> Report:
        """Budgets and unusual days, for `until`, or else for yesterday and today so far."""
        from cachelens.reports.alerts import alerts

        today = datetime.fromtimestamp(time.time(), self._calls.period.zone).date()
        source = source_arguments(self._paths, self._given)
        return self._report("alerts", alerts(self._calls, today, source))

    def _present_logs(self) -> "Logs":
        if not self._present:
            settings = replace(self._given, history=False, reread=False)
            with reading(self._paths, settings, listener.get()) as calls:
                self._present = Logs(calls, self._paths, settings)
        return self._present

    def _report(
        self,
        name: str,
        figures: Struct,
        explorer: "Deferred[Explorer] | None" = None,
        names_endpoints: bool = False,
        quotes: bool = True,
    ) -> Report:
        """With `names_endpoints`, one that has no other name goes by the words of its prompt."""
        words = self._deferred(lambda: openings(self._calls)) if names_endpoints else None
        return Report(name, figures, self._calls, explorer, None, self._arguments, words, quotes)

    def _comparison(
        self, name: str, found: Comparison, quotes: bool, charted: Period | None = None
    ) -> Report:
        period = Period(self._calls.period.zone, found.period.since, found.period.until)
        examples = [each.example_request_id for each in found.roots]
        explorer = self._explorer(self._calls.during(period), examples, found, quotes, charted)
        return self._report(name, found, explorer, names_endpoints=quotes, quotes=quotes)

    def _explorer(
        self,
        calls: Calls,
        examples: Sequence[str] = (),
        advice: Advice | None = None,
        quotes: bool = True,
        charted: Period | None = None,
    ) -> "Deferred[Explorer]":
        def make() -> "Explorer":
            from cachelens.reports.explorer import explore

            return explore(calls, examples, advice, quotes, charted)

        return self._deferred(make)

    def _deferred(self, make: Callable[[], T]) -> Deferred[T]:
        self._deferred_work.add(work := Deferred(make))
        return work


def _settings(options: Options, labels: Mapping[str, str] | None = None) -> Settings:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'")
    return Settings(**options, labels=labels or {})  # type: ignore[arg-type]


def load(*paths: LogPath, **options: Unpack[Options]) -> Logs:
    """Read, price and diagnose logs. With no path, the coding agents' own log folders."""
    sources, settings = [fspath(each) for each in paths], _settings(options)
    with reading(sources, settings, listener.get()) as calls:
        return Logs(calls, sources, settings)


def export(
    file: LogPath,
    *paths: LogPath,
    labels: Mapping[str, str] | None = None,
    **options: Unpack[Options],
) -> int:
    """Write the calls to a .parquet or .csv file, with no prompt text. Returns their number."""
    from cachelens.views.exporting import export_calls

    sources = [fspath(each) for each in paths]
    settings = _settings(options, labels)
    target = export_target(fspath(file), settings)
    with reading(sources, settings, listener.get()) as calls:
        for warning in all_caveats(calls):
            listener.get().notify(warning)
        requests = export_calls(calls, target, sources)
    calls.db.close()
    return requests


def simulate(
    *policies: str,
    model: str | None = None,
    system: int | None = None,
    exchange: int | None = None,
    current: int | None = None,
    turns: Sequence[int] = simulation.DEFAULT_TURNS,
    gap_seconds: float | None = None,
    from_logs: Logs | None = None,
    prices: str | Path | None = None,
) -> Report:
    """A conversation under each policy. Sizes are in tokens; `from_logs` fits those not given."""
    parsed = [parse_policy(each) for each in policies]
    settings = with_defaults(Settings(model=model, prices=prices))
    given = {
        "model": model if from_logs else settings.model,
        "system_tokens": system,
        "exchange_tokens": exchange,
        "current_tokens": current,
        "gap_seconds": gap_seconds,
    }
    calls = from_logs._calls if from_logs else None
    profile = simulation.profile_of({k: v for k, v in given.items() if v is not None}, calls)
    book = calls.book if calls and not prices else PriceBook(settings.prices)
    return Report("simulation", simulation.simulate(book, profile, turns, parsed), book=book)
