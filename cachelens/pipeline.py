"""Runs the flow up to the diagnosis: read, ledger, price, diagnose."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from cachelens.conversation.cache import Floor
from cachelens.core.assets import DEMO_LOGS
from cachelens.core.database import Database
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.period import Period, parse_day, parse_zone
from cachelens.core.settings import Settings, with_defaults
from cachelens.diagnosis.misses import prepare_diagnosis
from cachelens.formats import known_formats
from cachelens.inputs.remotes import Remotes
from cachelens.ledger.forgetting import Doomed, mark_doomed, remove_doomed
from cachelens.ledger.ingest import Cluster, Progress
from cachelens.ledger.limits import forget_readings, gather_readings
from cachelens.ledger.scope import agents_found, gather_sightings, is_pipe, read_scope, root_names
from cachelens.ledger.store import attached_ledger, ledger_files, prepare_ledger
from cachelens.pricing.apply import prepare_pricing
from cachelens.pricing.book import PriceBook
from cachelens.results.calls import Calls, Selection
from cachelens.results.naming import current_name, name_callers
from cachelens.results.redaction import redact_records, without_values
from cachelens.results.store import attach_store, purge_store, store_folder
from cachelens.results.updating import Recipe, prepare_results, update_store
from cachelens.sections.intake.absence import nothing_readable


@dataclass(frozen=True)
class Listener:
    progress: Progress = lambda done_bytes, total_bytes: None
    notify: Callable[[str], None] = lambda message: None


class Pipeline:
    """The logs under some paths, as diagnosed calls in a database that the caller closes."""

    def __init__(self, paths: Sequence[str], given: Settings, is_repeated: bool = False) -> None:
        if given.demo and paths:
            raise UsageError("--demo reads logs of its own; give it or a PATH, not both")
        paths = [str(DEMO_LOGS)] if given.demo else paths
        self._paths, self._remotes = paths, Remotes.among(paths)
        self._settings = settings = with_defaults(given)
        book = PriceBook(settings.prices, settings.pseudonyms)
        floor = Floor(settings.min_tokens, settings.min_share)
        self._formats = known_formats(settings.formats)
        self._rereads = settings.reread
        self._has_pipes = any(map(is_pipe, paths))
        self.db, self._period = _opened(settings, self._has_pipes)
        self._recipe = Recipe(settings, book, floor, self._period.zone.key)
        self._is_repeated, self._has_store = is_repeated, False
        ledger = settings.ledger_path
        # They change with every run, and are no logs.
        self.own_files = {str(store_folder(ledger)), *ledger_files(ledger)} if ledger else set()
        prepare_pricing(self.db)
        prepare_diagnosis(self.db)
        prepare_results(self.db, settings.redact)

    @contextmanager
    def updated(self, listener: Listener) -> Iterator[Calls]:
        """Brings the calls up to date. They outlive the block; the hold on the ledger does not."""
        db, settings, recipe = self.db, self._settings, self._recipe
        ledger = settings.ledger_path
        if ledger and not os.path.lexists(ledger):
            with suppress(OSError):
                purge_store(ledger)  # whoever deleted the ledger wants its history gone
        with attached_ledger(db, ledger, listener.notify):
            cluster = Cluster(settings.scheduler, listener.notify) if settings.scheduler else None
            unreadable = read_scope(
                db,
                self._paths,
                self.own_files,
                self._formats,
                listener.progress,
                self._rereads,
                cluster,
            )
            self._rereads = False  # once is enough
            gather_sightings(db, settings.history)
            gather_readings(db, ledger)
            if not self._has_store:
                key = root_names(self._paths), recipe.key
                attach_store(db, None if self._has_pipes else ledger, key)
                self._has_store = True
            ledger_warnings = update_store(db, recipe)
            for relation in ("files", "session_totals", "limit_readings"):
                db.create(f"results/sql/{relation}")
            owners, own = settings.owners, agents_found(db)
            found = None if self._paths else {source: each.folders for source, each in own.items()}
            if names := settings.pseudonyms:
                found = found and {source: [] for source in found}
                redact_records(db, names)
                owners = {column: names(column, name) for column, name in owners.items()}
                unreadable = {
                    names("file", at): without_values(why) for at, why in unreadable.items()
                }
            table = name_callers(db)
            owners = {column: current_name(db, column, name) for column, name in owners.items()}
            yield Calls(
                db,
                table,
                Selection(self._period, tuple(owners.items())),
                settings,
                recipe.book,
                recipe.floor,
                unreadable,
                ledger_warnings,
                self._remotes,
                found,
                {source: each.logs for source, each in own.items() if each.logs},
            )
            if self._is_repeated and ledger:  # between its updates, other runs may have the store
                db.run("DETACH store")
                self._has_store = False


@contextmanager
def reading(paths: Sequence[str], settings: Settings, listener: Listener) -> Iterator[Calls]:
    """One run of a pipeline, which must find a call."""
    pipeline = Pipeline(paths, settings)
    try:
        with pipeline.updated(listener) as calls:
            if not calls.db.value("SELECT count(*) FROM store.calls"):
                raise nothing_readable(calls, paths)
            yield calls
    except BaseException:
        pipeline.db.close()
        raise


def forget(
    paths: Sequence[str], given: Settings, listener: Listener, approve: Callable[[Doomed], bool]
) -> Doomed:
    if not (paths or given.since or given.until):
        raise UsageError("name what to forget: a PATH, --since or --until")
    settings, roots = with_defaults(given), root_names(paths) if paths else None
    db, period = _opened(settings)
    with closing(db):
        ledger = settings.ledger_path
        if not (ledger and ledger.exists()):
            return Doomed(0, 0, 0)
        # The ledger stays free for others while a person makes up their mind.
        with attached_ledger(db, ledger, listener.notify):
            doomed = mark_doomed(db, roots, period)
        if doomed.files and not approve(doomed):
            raise CachelensError("nothing was removed")
        with attached_ledger(db, ledger, listener.notify):
            doomed = mark_doomed(db, roots, period)
            if doomed.files:
                purge_store(ledger)
                forget_readings(db, ledger, period)
                remove_doomed(db, ledger)
    return doomed


def _opened(settings: Settings, has_pipes: bool = False) -> tuple[Database, Period]:
    """A database in the user's time zone, and the period that they asked for."""
    db = Database()
    try:
        zone = _set_zone(db, settings.timezone)
        period = Period(zone, parse_day(settings.since, zone), parse_day(settings.until, zone))
        prepare_ledger(db, settings.ledger_path, has_pipes)
    except BaseException:
        db.close()
        raise
    return db, period


def _set_zone(db: Database, name: str | None) -> ZoneInfo:
    try:
        zone = parse_zone(
            name or db.value("SELECT current_setting('TimeZone')").replace("Etc/UTC", "UTC")
        )
    except UsageError:
        if name:
            raise
        zone = ZoneInfo("UTC")
    if not db.value("SELECT count(*) FROM pg_timezone_names() WHERE name = $n", n=zone.key):
        raise UsageError(f"unknown time zone `{zone.key}`; expected a name such as Europe/Paris")
    db.run("SET GLOBAL TimeZone = $name", name=zone.key)
    return zone
