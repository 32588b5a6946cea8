"""The paths of a report that are URLs."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from cachelens.core.errors import UsageError
from cachelens.core.urls import scheme_of
from cachelens.inputs.postgres_url import POSTGRES_SCHEMES, PostgresUrl, parse_postgres_url


class Remotes(NamedTuple):
    tables: list[PostgresUrl]

    @classmethod
    def among(cls, paths: Iterable[str]) -> Self:
        tables = {}
        for path in paths:
            if (scheme := scheme_of(path)) in POSTGRES_SCHEMES:
                url = parse_postgres_url(path)
                tables[url.name] = url
            elif scheme:
                raise UsageError(f"cannot read {scheme}://; expected a path or postgresql://")
        return cls(list(tables.values()))

    @property
    def names(self) -> list[str]:
        """They hold no password."""
        return [url.name for url in self.tables]
