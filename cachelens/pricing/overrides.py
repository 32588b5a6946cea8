"""The user's `--prices` file. The status line reads it too, and has no time to import msgspec."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from cachelens.core.errors import CachelensError
from cachelens.core.tomlfile import read_toml
from cachelens.pricing.rates import MAX_RATE

_RATES = "input", "output", "cache_read", "cache_write", "cache_write_1h", "web_search"
_LIMITS = dict.fromkeys(_RATES, MAX_RATE) | {"minimum_tokens": 10**8, "discount": 1}


def read_overrides(path: Path) -> dict[str, Any]:
    """Checked, and with only the keys that the file sets."""
    try:
        found = _table(read_toml(path), "", ("discount", "aliases", "models"))
        if "discount" in found:
            found["discount"] = _number(found["discount"], "discount")
        for alias, model in _table(found.get("aliases", {}), "aliases").items():
            if not isinstance(model, str):
                raise ValueError(f"`aliases.{alias}` is {model!r}; expected a model's name")
        for model, stated in _table(found.get("models", {}), "models").items():
            for name, value in _table(stated, f"models.{model}", _LIMITS).items():
                stated[name] = _number(value, f"models.{model}.{name}")
    except ValueError as error:
        raise CachelensError(f"{path}: {error}") from None
    return found


def _table(value: Any, place: str, names: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"`{place}` is {value!r}; expected a group of fields")
    if names and (unknown := sorted(value.keys() - names)):
        where = f" in `{place}`" * bool(place)
        raise ValueError(f"unknown field `{unknown[0]}`{where}; expected {', '.join(names)}")
    return value


def _number(value: Any, place: str) -> float:
    name = place.rpartition(".")[2]
    try:
        number = float(str(value))
    except ValueError:
        raise ValueError(f"`{place}` is {value!r}; expected a number") from None
    if not number >= 0:
        raise ValueError(f"`{place}` must be 0 or more")
    if name == "discount" and number >= 1:
        raise ValueError(f"`{place}` must be below 1")
    if number > _LIMITS[name]:
        raise ValueError(f"`{place}` is over the limit of {_LIMITS[name]:,}")
    return int(number) if name == "minimum_tokens" else number
