"""Runs the flow up to the diagnosis: read, ledger, price, diagnose."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from cachelens.clients import listed_agents
from cachelens.core.database import Database, sql
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.period import Period, parse_day, parse_zone
from cachelens.core.settings import Settings, with_defaults
from cachelens.diagnosis.misses import find_misses
from cachelens.diagnosis.verdicts import Floor
from cachelens.formats import known_formats
from cachelens.ledger.ingest import Progress
from cachelens.ledger.scope import read_scope
from cachelens.ledger.store import attached_ledger
from cachelens.ledger.twins import match_twins
from cachelens.pricing.apply import price_calls
from cachelens.pricing.book import PriceBook
from cachelens.pricing.catalog import preload_prices
from cachelens.results.calls import Calls, Selection
from cachelens.results.redaction import pseudonym, redact


@dataclass(frozen=True)
class Listener:
    progress: Progress = lambda done_bytes, total_bytes: None
    notify: Callable[[str], None] = lambda message: None


class Workspace:
    """Diagnosed calls. The view `chosen` has the project's; `selected`, those of the period."""

    def __init__(self, given: Settings) -> None:
        self.settings = settings = with_defaults(given)
        self.book = PriceBook(settings.prices)
        self.floor = Floor(settings.min_tokens, settings.min_share)
        self.formats = known_formats(settings.formats)
        self.unreadable: dict[str, str] = {}
        self.db = Database()
        try:
            zone = _set_zone(self.db, settings.timezone)
            since, until = parse_day(settings.since, zone), parse_day(settings.until, zone)
            self.period = Period(zone, since, until)
        except BaseException:
            self.db.close()
            raise

    def diagnose(self) -> Calls:
        """From the view `seen` to the view `selected`."""
        db, settings = self.db, self.settings
        preload_prices()
        overlap_warnings = match_twins(db)
        db.run(sql("ledger/sql/calls"))
        price_calls(db, self.book, settings.model_for)
        find_misses(db, self.floor)
        for name, value in settings.labels.items():
            _label(db, name, value)
        project = settings.project
        if settings.redact:
            redact(db)
            project = project and pseudonym("project", project)
            self.unreadable = {
                pseudonym("file", name): why for name, why in self.unreadable.items()
            }
        db.run("CREATE SCHEMA IF NOT EXISTS results")
        db.run("CREATE OR REPLACE VIEW results.calls AS FROM diagnosed")
        db.run("CREATE OR REPLACE VIEW results.files AS FROM scoped_files")
        db.run(sql("results/sql/macros"))
        selection = Selection(self.period, project)
        return Calls(
            db, selection, settings, self.book, self.floor, self.unreadable, overlap_warnings
        )


@contextmanager
def reading(paths: Sequence[str], settings: Settings, listener: Listener) -> Iterator[Calls]:
    """The ledger is attached inside the block only. The workspace outlives it."""
    workspace = Workspace(settings)
    db = workspace.db
    try:
        with attached_ledger(db, workspace.settings.ledger_path, listener.notify):
            workspace.unreadable = read_scope(db, paths, workspace.formats, listener.progress)
            calls = workspace.diagnose()
            if not db.value("SELECT count(*) FROM diagnosed"):
                raise CachelensError(_nothing_readable(workspace, paths))
            yield calls
    except BaseException:
        db.close()
        raise


def _label(db: Database, name: str, value: str) -> None:
    if name in ("user", "team", "project"):
        db.run(f'UPDATE diagnosed SET "{name}" = $value', value=value)
    else:
        merged = "json_merge_patch(coalesce(labels, '{}'), json_object($name, $value))"
        db.run(f"UPDATE diagnosed SET labels = {merged}", name=name, value=value)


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


def _nothing_readable(workspace: Workspace, paths: Sequence[str]) -> str:
    where = ", ".join(paths) or f"the log folders of {listed_agents('and')}"
    where = "these paths" if workspace.settings.redact else where
    problems = [
        *workspace.unreadable.items(),
        *workspace.db.tuples(sql("sections/intake/problems")),
    ]
    example = f" ({Path(problems[0][0]).name}: {problems[0][1]})" if problems else ""
    return (
        f"no billed calls in {where}{example}; expected {listed_agents('or')} sessions, "
        "LiteLLM logs, or an orchestrator's `usage:` lines"
    )
