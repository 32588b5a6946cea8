"""Sorts independent calls into endpoints, in one pass in order of time.

Each call is compared with a few endpoints at most, which it finds by hashes of its prompt.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import TypeVar

from msgspec import Struct, field, structs

from cachelens.conversation.cache import outlasts
from cachelens.conversation.diagnosis.endpoints.prompts import (
    Overlap,
    Place,
    opening_hashes,
    overlap,
)
from cachelens.conversation.diagnosis.endpoints.sharing import (
    Sent,
    common_tokens,
    estimated_tokens,
    shown_flaws,
    writes_past_shared,
)
from cachelens.core.lifetimes import CACHE_STEP_TOKENS, SHORT_TTL_SECONDS

K = TypeVar("K")
V = TypeVar("V")
_RIVALS = 3  # endpoints per key, and per call
_REMEMBERED_KEYS = 120_000  # of about 20,000 prompts
_REMEMBERED_SETUPS = 10_000


class Share(Struct, gc=False):
    """The columns of sql/shares.sql."""

    key: int
    endpoint: str
    common_tokens: int
    is_measured: bool
    place: Place
    form: str
    ttl_seconds: int
    flaws: list[str]
    tool_names: list[str] = field(default_factory=list)
    opening_hashes: list[int] = field(default_factory=list)
    is_misplaced_by_usage: bool = False
    gap_seconds: float | None = None
    previous_key: int | None = None  # only inside the lifetime


class _Endpoint:
    def __init__(self, first: Sent) -> None:
        self.name = f"{first.call.key >> 32:08x}"
        self.latest = first
        self.is_single = True
        self.leading_parts: int | None = None  # that all its calls share: a breakpoint stays put
        self.ttl_seconds = SHORT_TTL_SECONDS
        self.answered: Sent | None = None
        self.unanswered: list[tuple[float, int, Sent]] = []  # a heap
        self.seen_flaws: list[str] | None = None  # of the last call that came in time


def _remember(recent: OrderedDict[K, V], key: K, value: V, most: int) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > most:
        recent.popitem(last=False)


def shares(calls: Iterable[Sent]) -> Iterator[Share]:
    """One for each call of an endpoint that has several."""
    by_key: OrderedDict[int, tuple[_Endpoint, ...]] = OrderedDict()
    by_setup: OrderedDict[tuple[str, int, int], Sent] = OrderedDict()
    for number, sent in enumerate(calls):
        call = sent.call
        salt = hash((call.cache, sent.form.form))
        # No text has fewer characters than tokens.
        keys = [key ^ salt for key in sent.prompt.keys(call.minimum_tokens)]
        votes = Counter(each for key in keys for each in by_key.get(key, ()))
        fitting = (
            each for each, _ in votes.most_common(_RIVALS) if _shared(each, each.latest, sent)
        )
        endpoint = next(fitting, None)
        if endpoint is None:
            endpoint = _Endpoint(sent)
        else:
            while endpoint.unanswered and endpoint.unanswered[0][0] <= (call.started_at or 0):
                endpoint.answered = answered = heappop(endpoint.unanswered)[2]
                _remember(by_setup, _setup(endpoint, answered), answered, _REMEMBERED_SETUPS)
            yield from _shares(endpoint, by_setup.get(_setup(endpoint, sent)), sent)
        endpoint.latest, endpoint.ttl_seconds = sent, call.ttl_seconds or endpoint.ttl_seconds
        heappush(endpoint.unanswered, (call.answered_at or call.started_at or 0, number, sent))
        for key in keys:
            others = (each for each in by_key.get(key, ()) if each is not endpoint)
            _remember(by_key, key, (endpoint, *others)[:_RIVALS], _REMEMBERED_KEYS)


def _setup(endpoint: _Endpoint, sent: Sent) -> tuple[str, int, int]:
    return endpoint.name, sent.prompt.tools.root, sent.prompt.system.root


def _shared(endpoint: _Endpoint, before: Sent, after: Sent) -> Overlap | None:
    """None unless it is long enough to cache."""
    found = overlap(before.prompt, after.prompt, endpoint.leading_parts)
    if found is None:
        return None
    # The same tools under another system prompt are another job.
    chars = found.chars - after.prompt.tools.chars * (found.place == "in_system")
    is_long = estimated_tokens(before, after, chars) >= after.call.minimum_tokens
    was_read = found.place != "in_system" and after.call.read_tokens > 0
    return found if is_long or was_read else None


def _gap_seconds(before: Sent, after: Sent) -> float | None:
    start, end = before.call.started_at, after.call.started_at
    return None if start is None or end is None else end - start


def _shares(endpoint: _Endpoint, same_setup: Sent | None, sent: Sent) -> Iterator[Share]:
    """The predecessor is the latest call that had answered: with just this setup, if in time."""

    def is_in_time(before: Sent) -> bool:
        return not outlasts(_gap_seconds(before, sent), endpoint.ttl_seconds)

    candidates = same_setup if same_setup and is_in_time(same_setup) else None, endpoint.answered
    before, shared = next(
        (each, found)
        for each in (*candidates, endpoint.latest)
        if each and (found := _shared(endpoint, each, sent))
    )
    endpoint.leading_parts = (
        shared.leading_parts if shared.place != "in_system" else endpoint.leading_parts
    )
    tokens, is_measured = common_tokens(before, sent, shared)
    flaws = shown_flaws(before, sent, shared)
    share = Share(
        sent.call.key,
        endpoint.name,
        tokens,
        is_measured,
        shared.place,
        sent.form.form,
        endpoint.ttl_seconds,
        flaws,
        sent.prompt.tool_names,
        opening_hashes(before.prompt, sent.prompt),
    )
    if endpoint.is_single:
        first = endpoint.latest.call
        endpoint.is_single, first_tokens = False, min(tokens, first.prompt_tokens)
        yield structs.replace(share, key=first.key, common_tokens=first_tokens, flaws=[])
    if any(before is each for each in candidates):
        share.gap_seconds = _gap_seconds(before, sent)
        share.previous_key = before.call.key if is_in_time(before) else None
    if share.previous_key is None:
        # Nothing was there to read, so whether a change matters is taken from the last time.
        share.flaws = flaws if endpoint.seen_flaws is None else endpoint.seen_flaws
    else:
        if tokens - sent.call.read_tokens < CACHE_STEP_TOKENS:
            flaws.clear()  # what varies lies behind what is cached
        elif not flaws and writes_past_shared(before, sent, shared, tokens):
            flaws.append("misplaced_breakpoint")
            share.is_misplaced_by_usage = True
        endpoint.seen_flaws = flaws
    yield share
