"""Tells apart the calls that share an id. Some servers number their replies from a small range."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.records import SHORT_ID_CHARS, digest
from cachelens.ledger.restated import Writer
from cachelens.ledger.twins import MAX_SKEW_SECONDS

_ROUNDING_SECONDS = 1
_TELLS_THEM_APART = "claude-code"  # the source whose reader does that itself


class Named(Struct, gc=False):
    sighting_id: int
    key: int
    previous_key: int | None
    file_id: int
    line: int
    source: str
    vantage: str
    request_id: str
    session_id: str | None
    started_at: float | None
    prompt_tokens: int


def part_namesakes(db: Database, writers: Sequence[Writer]) -> bool:
    """Creates `ledger.apart`, in which the earliest keeps its key. Returns whether any changed."""
    named, query = [], sql("ledger/sql/namesake_candidates")
    is_in_doubt = any(each.source != _TELLS_THEM_APART for each in writers)
    if is_in_doubt and db.value("SELECT count(*) FROM ledger.repeated"):
        named = db.rows(Named, query, skew_seconds=MAX_SKEW_SECONDS, sure=_TELLS_THEM_APART)
    own_keys: dict[int, int] = {}
    for _, same_key in groupby(named, lambda each: each.key):
        own_keys |= _own_keys([each for each in same_key if each.prompt_tokens])
    db.fill("ledger/sql/namesakes", _rows(named, own_keys) if own_keys else ())
    db.create("ledger/sql/apart")
    return bool(own_keys)


def _own_keys(sightings: list[Named]) -> dict[int, int]:
    """Returns new keys for those sightings of one key that are other calls. They come by time."""
    own_keys: dict[int, int] = {}
    by_prompt: dict[int, tuple[Named, int]] = {}
    latest = None
    for sighting in sightings:
        known = filter(None, (by_prompt.get(sighting.prompt_tokens), latest))
        call = next((each for each in known if not _is_other(each[0], sighting)), None)
        if call is None:
            traits = round(sighting.started_at or 0), sighting.prompt_tokens
            call = latest = sighting, digest(sighting.key, *traits) if latest else sighting.key
        by_prompt[sighting.prompt_tokens] = call
        if call[1] != sighting.key:
            own_keys[sighting.sighting_id] = call[1]
    return own_keys


def _is_other(first: Named, later: Named) -> bool:
    """Whether two sightings of one id are different calls.

    They are if their prompts and their start times both differ. A short id may also come round
    again with the same prompt, so it is another call if it comes much later.
    """
    is_same_prompt, is_same_log = (
        first.prompt_tokens == later.prompt_tokens,
        first.vantage == later.vantage,
    )
    if first.started_at is None or later.started_at is None:
        return is_same_log and not is_same_prompt and first.started_at == later.started_at
    apart_seconds = later.started_at - first.started_at
    if not is_same_prompt:
        return apart_seconds > (_ROUNDING_SECONDS if is_same_log else MAX_SKEW_SECONDS)
    return (
        apart_seconds > MAX_SKEW_SECONDS
        and len(later.request_id) < SHORT_ID_CHARS
        and first.source == later.source
        and (first.file_id == later.file_id or not _is_same_session(first, later))
    )


def _is_same_session(first: Named, later: Named) -> bool:
    """An id that two files give to one session is one call, exported in two time zones."""
    return first.session_id is not None and first.session_id == later.session_id


def _rows(named: list[Named], own_keys: dict[int, int]) -> Iterator[dict[str, int | None]]:
    """A link is to the nearest call above it that has the key."""
    above: dict[tuple[int, int | None], int] = {}
    distinct = {each.sighting_id: each for each in named}
    for each in sorted(distinct.values(), key=lambda each: (each.file_id, each.line)):
        previous_key = above.get((each.file_id, each.previous_key))
        above[each.file_id, each.key] = key = own_keys.get(each.sighting_id, each.key)
        yield {"sighting_id": each.sighting_id, "key": key, "previous_key": previous_key}
