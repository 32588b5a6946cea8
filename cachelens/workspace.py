"""Runs the flow up to the diagnosis: read, ledger, price, diagnose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from cachelens.database import Database, sql
from cachelens.diagnosis.misses import Floor, find_misses
from cachelens.errors import CachelensError, UsageError
from cachelens.ledger.ingest import Progress
from cachelens.ledger.scope import read_scope
from cachelens.ledger.store import attached_ledger, default_ledger_path
from cachelens.ledger.twins import match_twins
from cachelens.period import Period, parse_day, parse_zone
from cachelens.pricing.apply import price_calls
from cachelens.pricing.book import PriceBook
from cachelens.sources import known_formats
from cachelens.sources.base import Format


@dataclass(frozen=True, kw_only=True)
class Settings:
    db: str | Path | None = None
    since: str | date | None = None
    until: str | date | None = None
    timezone: str | None = None
    project: str | None = None
    model: str | None = None
    prices: str | Path | None = None
    formats: Sequence[str | Path] = ()
    min_tokens: int | None = None
    min_share: float = 0


@dataclass(frozen=True)
class Listener:
    progress: Progress = lambda done_bytes, total_bytes: None
    notify: Callable[[str], None] = lambda message: None


@dataclass
class Workspace:
    """Diagnosed calls. The view `chosen` has the project's; `selected`, those of the period."""

    db: Database
    book: PriceBook
    period: Period
    floor: Floor
    formats: list[Format]
    unreadable: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def select(self, period: Period) -> None:
        self.db.set_variables(start_seconds=period.start_seconds, end_seconds=period.end_seconds)


def open_workspace(paths: Sequence[str], settings: Settings, listener: Listener) -> Workspace:
    db = Database()
    try:
        zone = _set_zone(db, settings.timezone)
        workspace = Workspace(
            db,
            PriceBook(Path(settings.prices) if settings.prices else None),
            Period(zone, parse_day(settings.since, zone), parse_day(settings.until, zone)),
            Floor(settings.min_tokens, settings.min_share),
            known_formats(settings.formats),
        )
        with attached_ledger(db, str(settings.db or default_ledger_path()), listener.notify):
            workspace.unreadable = read_scope(db, paths, workspace.formats, listener.progress)
            workspace.warnings += match_twins(db)
            db.run(sql("ledger/merge"))
            price_calls(db, workspace.book, settings.model)
            find_misses(db, workspace.floor)
        if not db.value("SELECT count(*) FROM calls"):
            raise CachelensError(_nothing_readable(workspace, paths))
        db.set_variables(project=settings.project)
        workspace.select(workspace.period)
        db.run(sql("analyzers/selection"))
    except BaseException:
        db.close()
        raise
    return workspace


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
    where = ", ".join(paths) or "the log folders of Claude Code, Codex and Pi"
    problems = [*workspace.unreadable.items(), *workspace.db.tuples(sql("ledger/problems"))]
    example = f" ({Path(problems[0][0]).name}: {problems[0][1]})" if problems else ""
    return (
        f"no billed calls in {where}{example}; expected Claude Code, Codex or Pi sessions, "
        "LiteLLM logs, or an orchestrator's `usage:` lines"
    )
