"""The one table of list prices: that which ships with the package, or a newer one that was fetched.

It is JSON Lines, so that a run decodes only the providers that it needs. The first line describes
the table. Each other is a list that begins with a model's provider, or with "" for a provider.
"""

import json
import re
import zlib
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cachelens.core.errors import CachelensError
from cachelens.core.places import data_folder
from cachelens.pricing.rates import Rates

SHIPPED = Path(__file__).with_name("list.jsonl")
LAYOUT = 1  # raise it when the lines change. A fetched table of another is then passed over
RULES = "(rules)"  # in place of a provider
Clause = dict[str, Any]  # as genai-prices states which names mean a model
# From a day on, or daily between two times in UTC, or with None always.
Condition = str | list[str] | None


def _with_days(fields: dict[str, Any]) -> Any:
    return date.fromisoformat(fields["day"]) if "day" in fields else fields


_decode = json.JSONDecoder(object_hook=_with_days).decode


class Provider(NamedTuple):
    id: str
    names: Clause | None
    models: Clause | None  # the names that are its own, where a log names no provider
    resells: list[str]  # the providers whose models it has at their prices


class Model(NamedTuple):
    id: str
    prices: list[tuple[Condition, list[list[Any]]]]  # the last that holds is taken
    names: Clause | None = None  # None is the id alone
    ratios: dict[str, float] | None = None  # to the standard rates, by service tier or speed

    @property
    def has_hourly_prices(self) -> bool:
        return any(isinstance(condition, list) for condition, _ in self.prices)

    def tiers(self, when: datetime, long_write_ratio: float) -> list[Rates]:
        """`when` is in UTC."""
        holding = (rows for condition, rows in reversed(self.prices) if _holds(condition, when))
        tiers = (Rates(*row) for row in next(holding, self.prices[0][1]))
        return [
            each._replace(long_write=each.long_write or each.input * long_write_ratio)
            for each in tiers
        ]


class PriceList:
    def __init__(self, path: Path) -> None:
        self.path, self._data = path, path.read_bytes()
        header = self._decoded(self._data[: self._data.find(b"\n")])
        self.layout, self.date, self.source = map(header.get, ("layout", "date", "source"))
        self._models: dict[str, list[Model]] = {}

    @property
    def digest(self) -> int:
        return zlib.crc32(self._data)

    @property
    def rules(self) -> dict[str, Any]:
        """Only the shipped table has them. See rules.py."""
        return dict(next(self._rows(RULES))[0])

    @cached_property
    def providers(self) -> list[Provider]:
        return [Provider(*each) for each in self._rows("")]

    def models(self, provider_id: str) -> list[Model]:
        if provider_id not in self._models:
            self._models[provider_id] = [Model(*each) for each in self._rows(provider_id)]
        return self._models[provider_id]

    def find(self, name: str, host: str | None) -> Model | None:
        """As genai-prices finds it. With no host, the name must show its maker."""
        name = name.lower()
        if host:
            named = (each for each in self.providers if each.id == host)
            fitting = (*named, *(each for each in self.providers if _fits(each.names, host)))
        else:
            fitting = tuple(each for each in self.providers if _fits(each.models, name))
        with_dashes = re.sub(r"-(20\d\d)(\d\d)(\d\d)(?![^-:])", r"-\1-\2-\3", name)
        found = (
            model
            for provider in fitting[:1]
            for spelled in dict.fromkeys((name, with_dashes))
            for provider_id in (provider.id, *provider.resells)
            for model in self.models(provider_id)
            if (_fits(model.names, spelled) if model.names else model.id.lower() == spelled)
        )
        return next(found, None)

    def _rows(self, provider_id: str) -> Iterator[list[Any]]:
        starts = self._data.split(b"\n[%b," % json.dumps(provider_id).encode())[1:]
        return (self._decoded(b"[" + each.partition(b"\n")[0]) for each in starts)

    def _decoded(self, line: bytes) -> Any:
        try:
            return _decode(line.decode())
        except ValueError:
            raise CachelensError(
                f"the price list {self.path} is damaged; delete it, or run "
                "`cachelens prices --update`"
            ) from None


@cache
def shipped_list() -> PriceList:
    return PriceList(SHIPPED)


def fetched_path() -> Path:
    return data_folder() / "prices.jsonl"


def list_in_use() -> PriceList:
    """The newer of the two, so that an upgrade overtakes an old fetch."""
    shipped = shipped_list()
    if not (path := fetched_path()).is_file():
        return shipped
    fetched = PriceList(path)
    return fetched if fetched.layout == LAYOUT and fetched.date >= shipped.date else shipped


def _holds(condition: Condition, when: datetime) -> bool:
    if not isinstance(condition, list):
        return (condition or "") <= when.date().isoformat()
    (start, end), clock = condition, when.time().isoformat()
    return start <= clock < end if start <= end else not end <= clock < start


def _fits(clause: Clause | None, name: str) -> bool:
    ((kind, value),) = (clause or {"or": []}).items()
    match kind:
        case "equals":
            return bool(name == value)
        case "or":
            return any(_fits(each, name) for each in value)
        case "and":
            return all(_fits(each, name) for each in value)
        case "starts_with":
            return name.startswith(value)
        case "ends_with":
            return name.endswith(value)
        case "contains":
            return value in name
    return re.search(value, name) is not None
