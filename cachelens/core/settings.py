"""A run's settings, and their defaults from a `cachelens.toml`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from fnmatch import fnmatch
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from cachelens.core.callers import as_kept
from cachelens.core.errors import CachelensError, UsageError, check_path, check_text
from cachelens.core.period import parse_zone
from cachelens.core.places import beside_config, config_path, ledger_path
from cachelens.core.pseudonyms import Pseudonyms
from cachelens.core.tomlfile import load_toml

# The settings that narrow a report to someone's calls, and the column that each looks at.
OWNER_COLUMNS = {"project": "project", "team": "team", "user": "user", "key": "api_key"}
_MIN_ALERT_USD = 1.0
_MAX_BUDGET_USD = 1e12


@dataclass(frozen=True, kw_only=True)
class Settings:
    db: str | Path | None = None
    since: str | date | None = None
    until: str | date | None = None
    timezone: str | None = None
    project: str | None = None
    team: str | None = None
    user: str | None = None
    key: str | None = None
    model: str | None = None
    prices: str | Path | None = None
    formats: Sequence[str | Path] = ()
    min_tokens: int | None = None
    min_share: float = 0
    redact: bool = False
    reread: bool = False
    demo: bool = False  # the simulated logs of the package are read, in place of any path
    history: bool = True  # the calls of logs that are gone count too
    scheduler: str | None = None  # of a Dask cluster
    labels: Mapping[str, str] = field(default_factory=dict)  # put on every call
    teams: Mapping[str, str] = field(default_factory=dict)  # by person, in lower case
    models_by_path: Mapping[str, str] = field(default_factory=dict)
    budgets: Mapping[tuple[str, str], float] = field(default_factory=dict)  # by column and name
    min_alert_usd: float = _MIN_ALERT_USD

    def __post_init__(self) -> None:
        if isinstance(self.formats, str | os.PathLike):
            object.__setattr__(self, "formats", [self.formats])
        for text in (
            self.timezone,
            self.model,
            *self.owners.values(),
            *chain(*self.labels.items()),
        ):
            check_text(text)
        for path in (self.prices, *self.formats):
            check_path(path)

    @property
    def owners(self) -> dict[str, str]:
        """The names that were given, by column."""
        given = ((column, getattr(self, name)) for name, column in OWNER_COLUMNS.items())
        return {column: as_kept(column, name) for column, name in given if name is not None}

    @cached_property
    def pseudonyms(self) -> Pseudonyms | None:
        """Only with `redact`."""
        return Pseudonyms() if self.redact else None

    @property
    def ledger_path(self) -> Path | None:
        """None for a ledger in memory. The user's own never gets simulated calls."""
        return None if self.demo else ledger_path(self.db)

    def model_for(self, path: str) -> str | None:
        """The longest pattern that names the file, or a folder above it."""
        fitting = (
            pattern
            for pattern in self.models_by_path
            if path == pattern or path.startswith(pattern + os.sep) or fnmatch(path, pattern)
        )
        return self.models_by_path.get(max(fitting, key=len, default=""), self.model)


class Config(Struct, forbid_unknown_fields=True):
    timezone: str | None = None
    model: str | None = None
    prices: str | None = None
    formats: list[str] | str = msgspec.field(default_factory=list)
    min_tokens: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    models: dict[str, str] = msgspec.field(default_factory=dict)
    min_alert_usd: Annotated[float, Meta(ge=0, le=_MAX_BUDGET_USD)] = _MIN_ALERT_USD
    teams: dict[str, list[str]] = msgspec.field(default_factory=dict)
    budgets: dict[str, object] = msgspec.field(default_factory=dict)  # see `_budgets`


def with_defaults(given: Settings) -> Settings:
    """What was given wins. Paths in the file count from its own folder."""
    path = config_path()
    if path is None:
        return given
    config = load_toml(path, Config)
    try:
        parse_zone(config.timezone or "UTC")
    except UsageError as error:
        raise CachelensError(f"{path}: {error}") from None

    located = partial(beside_config, path)
    formats = [config.formats] if isinstance(config.formats, str) else config.formats
    by_path = {located(pattern): model for pattern, model in config.models.items()}
    return replace(
        given,
        timezone=given.timezone or config.timezone,
        model=given.model or config.model,
        prices=given.prices or (config.prices and located(config.prices)),
        formats=[*given.formats, *map(located, formats)],
        min_tokens=config.min_tokens if given.min_tokens is None else given.min_tokens,
        models_by_path={} if given.model else by_path,
        teams=_teams(path, config.teams),
        budgets=_budgets(path, config.budgets),
        min_alert_usd=config.min_alert_usd,
    )


def _teams(path: Path, members: Mapping[str, list[str]]) -> dict[str, str]:
    teams: dict[str, str] = {}
    for team, people in members.items():
        for person in people:
            if (other := teams.setdefault(person.strip().lower(), team)) != team:
                raise CachelensError(
                    f"{path}: `{person}` is in the teams `{other}` and `{team}`; "
                    "a call is billed to one"
                )
    return teams


def _budgets(path: Path, tables: Mapping[str, object]) -> dict[tuple[str, str], float]:
    """Checked here, because the decoder's errors leave out the names in a table."""
    budgets: dict[tuple[str, str], float] = {}
    for column, table in tables.items():
        if column not in ("team", "project") or not isinstance(table, dict):
            raise CachelensError(
                f"{path}: `budgets.{column}` is no table of budgets; expected [budgets.team] or "
                "[budgets.project], with lines such as search = 2000"
            )
        for name, usd in table.items():
            if type(usd) not in (int, float) or not 0 <= usd <= _MAX_BUDGET_USD:
                hint = ", and quotes around a name with a dot" * isinstance(usd, dict)
                raise CachelensError(
                    f"{path}: the budget of {column} `{name}` is {usd!r}; expected dollars a "
                    f"month, as a number such as 2000{hint}"
                )
            budgets[column, name] = float(usd)
    return budgets
