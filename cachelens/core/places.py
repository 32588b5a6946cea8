"""Where cachelens keeps its own files, and finds its settings."""

import os
from pathlib import Path
from typing import Any

from cachelens.core.errors import UsageError, check_path, check_text
from cachelens.core.urls import scheme_of

CONFIG_NAME = "cachelens.toml"


def ledger_path(given: str | Path | None) -> Path | None:
    """None for a ledger in memory."""
    check_path(given)
    location = given or os.environ.get("CACHELENS_DB") or data_folder() / "ledger.duckdb"
    if str(location) == ":memory:":
        return None
    if scheme_of(str(location)):
        raise UsageError("the ledger (--db) is a file on this machine; give a URL as a PATH")
    path = Path(location).expanduser()
    check_text(os.path.realpath(path))  # DuckDB opens no other
    return path


def config_path() -> Path | None:
    if named := os.environ.get("CACHELENS_CONFIG"):
        return Path(named)
    folders = (Path.cwd(), *Path.cwd().parents, config_folder())
    return next((each / CONFIG_NAME for each in folders if (each / CONFIG_NAME).is_file()), None)


def beside_config(config: Path, name: str) -> str:
    """A path in the file counts from the file's own folder."""
    return os.path.realpath(config.parent / Path(name).expanduser())


def configured_prices() -> str | None:
    config = config_path()
    name = config and _unchecked(config).get("prices")
    return beside_config(config, name) if config and name else None


def configured_min_tokens() -> int | None:
    config = config_path()
    tokens = config and _unchecked(config).get("min_tokens")
    return tokens if type(tokens) is int else None


def _unchecked(config: Path) -> dict[str, Any]:
    """Reads the settings for the status line, which has no time to check them all."""
    from cachelens.core.tomlfile import read_toml

    return read_toml(config)


def config_folder() -> Path:
    from platformdirs import user_config_path

    return user_config_path("cachelens")


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("cachelens")


def cache_folder() -> Path:
    """For what may be deleted at any time."""
    from platformdirs import user_cache_path

    return user_cache_path("cachelens")
