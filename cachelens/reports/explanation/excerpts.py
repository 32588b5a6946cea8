"""The text at the first difference between two requests. It is read from the logs, never kept."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from cachelens.conversation.diagnosis.diff import Spot
from cachelens.core.database import listed, sql
from cachelens.reports.explanation.changed_span import changed_span
from cachelens.results.calls import Calls
from cachelens.sections.quotations import logged_texts


class Excerpt(Struct):
    section: str
    shared: str  # this and the rest are those of `changed_span.Span`
    before: str
    after: str
    following: str


class Difference(Struct):
    key: int
    spot: Spot
    paths: list[str]  # of the logs that hold either request, and are still there


def differences(calls: Calls, keys: Iterable[int]) -> list[Difference]:
    """For those of these calls that have one, in the order given. None with --redact."""
    if calls.settings.redact:
        return []
    order = {key: place for place, key in enumerate(keys)}
    found = calls.db.rows(Difference, sql("reports/explanation/differences"), keys=listed(order))
    return sorted(found, key=lambda each: order[each.key])


def excerpts(
    calls: Calls, found: Sequence[Difference], request_ids: Sequence[str] = ()
) -> dict[int, Excerpt]:
    """By key, where the logs still have the text. With the ids, less of a log is decoded."""
    hashes = {key for each in found for key in _hashes(each)}
    paths = (path for each in found if _hashes(each) for path in each.paths)
    texts = logged_texts(calls, hashes, paths, request_ids)
    return {each.key: _excerpt(each.spot, texts) for each in found if texts.keys() >= _hashes(each)}


def _hashes(difference: Difference) -> set[int]:
    return {*difference.spot.before, *difference.spot.after}


def _excerpt(spot: Spot, texts: dict[int, str]) -> Excerpt:
    old, new = ("".join(texts[key] for key in side) for side in (spot.before, spot.after))
    return Excerpt(spot.section, *(spot.tool_names or changed_span(old, new)))
