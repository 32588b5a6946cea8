"""Reads prompt text from the logs again, by its hashes. It is never kept."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import TypeVar

from cachelens.core.database import sql
from cachelens.results.calls import Calls

T = TypeVar("T")
MAX_REREAD_TOKENS = 100_000_000  # for a summary or a page


def logged_texts(
    calls: Calls, hashes: Set[int], paths: Iterable[str], request_ids: Sequence[str] = ()
) -> dict[int, str]:
    """Returns those that the logs still have. With the calls' ids, less of a log is decoded."""
    # Most runs need none of the readers.
    from cachelens.formats import known_formats
    from cachelens.reading.rereading import reread

    texts: dict[int, str] = {}
    formats = known_formats(calls.settings.formats)
    # A call with no id in its log has one from the macro `public_id`.
    ids = () if any(each.startswith("call_") for each in request_ids) else request_ids
    for path in dict.fromkeys(paths):
        for held in reread(path, calls.remotes, formats, lambda f, e: f.texts(e), ids):
            texts |= {key: held[key] for key in held.keys() & hashes}
            if len(texts) == len(hashes):
                return texts
    return texts


def quick_to_read(calls: Calls, needs: Iterable[tuple[T, Sequence[str]]]) -> Iterator[T]:
    """Yields the items whose logs, taken in order, are small enough to read again."""
    unread_tokens = dict(calls.db.tuples(sql("sections/request_sizes")))
    left_tokens = MAX_REREAD_TOKENS
    for item, paths in needs:
        if (tokens := sum(unread_tokens[path] for path in paths)) <= left_tokens:
            left_tokens -= tokens
            unread_tokens |= dict.fromkeys(paths, 0)
            yield item
