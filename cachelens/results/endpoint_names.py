"""Names each endpoint by something that its owner knows, and that no other endpoint has."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from msgspec import Struct

from cachelens.core.callers import TAGS_LABEL
from cachelens.core.database import sql
from cachelens.core.period import Period
from cachelens.results.calls import Calls, Selection, once


class Traits(Struct):
    endpoint: str  # its id
    operation: str | None
    tags: list[str]
    key_alias: str | None
    project: str | None
    tool_names: list[str]
    opening_hashes: list[int]
    request_id: str  # of a call whose prompt has those
    path: str | None  # of that call's log, if it is still there

    @property
    def names(self) -> list[str]:
        """The most telling first."""
        tools = (f"with tool {name}" for name in self.tool_names)
        return [*filter(None, (self.operation, *self.tags, self.key_alias, self.project, *tools))]


def endpoint_traits(calls: Calls) -> list[Traits]:
    """They are those of all of the owners' calls, so that a name is the same in every report."""
    return _traits(
        replace(calls, selection=Selection(Period(calls.period.zone), calls.selection.owners))
    )


@once
def _traits(calls: Calls) -> list[Traits]:
    return calls.rows(Traits, sql("results/sql/endpoint_traits"), tags=TAGS_LABEL)


def endpoint_names(calls: Calls) -> dict[str, str]:
    """By id. Where the logs have no name, or with --redact, it is the id again."""
    names = {each.endpoint: each.names for each in endpoint_traits(calls)}
    return {each: each for each in names} | ({} if calls.settings.redact else first_own(names))


def first_own(names: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Returns, for each key that has one, the first of its names that no other key has."""
    holders = Counter(name for own in names.values() for name in {*map(str.lower, own)})
    found = ((key, [e for e in own if holders[e.lower()] == 1]) for key, own in names.items())
    return {key: own[0] for key, own in found if own}
