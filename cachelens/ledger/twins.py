"""Matches calls that an application, its SDK, a client and a gateway logged under their own id.

Two records are matched one to one on the prompt's size, and on whatever else both have: cache
counts, output, model and time. An alias matches any model. The telemetry of Codex and Gemini CLI
has no request ids, so it is matched in this way too.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from math import inf
from typing import Literal, NamedTuple

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.names import public_name
from cachelens.core.units import duration, plural
from cachelens.ledger.restated import Twins, Writer

# Clocks drift, and a log may stamp a call's start or its end.
MAX_SKEW_SECONDS = 120
_MAX_STUB_TOKENS = 128  # a client may log its output count before the reply is written
_ZONE_STEP_SECONDS = 900
_MAX_ZONE_SECONDS = 26 * 3600
_LONGEST_CALL_SECONDS = 1800  # telemetry may say only when a call ended
_GATEWAY, _CLIENT, _APP, _ECHO, _SDK, _TELEMETRY = 1, 2, 4, 8, 16, 32


class _Step(NamedTuple):
    """The calls seen only from the `own` vantages look for a host seen from a `wider` one."""

    own: int
    wider: int
    shared: Literal["id", "session"] | None = None  # that twins then have in common too
    beside: int = 0  # from which the calls may have been seen as well


_STEPS = (
    _Step(_ECHO, _CLIENT, "id"),
    _Step(_TELEMETRY, _CLIENT | _ECHO, "session", beside=_ECHO),
    _Step(_ECHO | _CLIENT | _TELEMETRY, _GATEWAY),
    _Step(_SDK, _GATEWAY | _CLIENT | _ECHO | _TELEMETRY),
    _Step(_APP, _GATEWAY | _CLIENT | _ECHO | _TELEMETRY | _SDK),
)


class Candidate(Struct, gc=False):
    key: int
    vantages: int  # a set of the bits above
    prompt_tokens: int
    cache_counts: tuple[int, int] | None
    output_tokens: int | None
    model: str | None
    started_at: float | None
    is_dated_by_end: bool
    request_id: str | None
    session: int | None

    def traits(self, shared: str | None) -> dict[str, object]:
        """Returns the traits that the log states. Twins agree in all that both have."""
        stub_tokens = 0 if self.vantages & (_GATEWAY | _APP | _SDK) else _MAX_STUB_TOKENS
        traits = {
            "cache": self.cache_counts,
            "output": (self.output_tokens or 0) > stub_tokens and self.output_tokens,
            "model": self.model and public_name(self.model),
            "id": shared == "id" and (self.request_id,),
            "session": shared == "session" and self.session,
        }
        return {name: value for name, value in traits.items() if value}


def may_have_twins(db: Database, writers: Sequence[Writer]) -> bool:
    vantages = {each.vantage for each in writers if each.has_calls}
    if vantages == {"client", "echo"}:  # an echo mostly has its original's key
        return bool(db.value(sql("ledger/sql/has_loose_echoes")))
    return len(vantages) > 1


def match_twins(db: Database, twins: Twins) -> list[float]:
    """Adds to `twins`. Returns how far apart the calls lie that only a time zone may set apart."""
    shifts: list[float] = []
    candidates = db.stream(Candidate, sql("ledger/sql/twin_candidates"))
    for _, same_size in groupby(candidates, lambda call: call.prompt_tokens):
        group = list(same_size)
        for own, wider, shared, beside in _STEPS:
            loose = [e for e in group if e.vantages & own and not e.vantages & ~(own | beside)]
            hosts = [call for call in group if call.vantages & wider and not call.vantages & own]
            for some, their_hosts in _agreeing(loose, hosts, shared):
                # Equal counts in one session are one call, whenever each log says that it began.
                is_sure = shared == "session" and all(e.session for e in (*some, *their_hosts))
                skew_seconds = inf if is_sure else MAX_SKEW_SECONDS
                for call, host in _pair_up(*_free(some, their_hosts, own, twins), skew_seconds):
                    twins[call.key] = host.key
                    host.vantages |= call.vantages
                if own in (_APP, _SDK):
                    shifts += _zone_shifts(*_free(some, their_hosts, own, twins))
            group = [call for call in group if call.key not in twins]
    return shifts


def _free(
    calls: list[Candidate], hosts: list[Candidate], vantages: int, twins: Twins
) -> tuple[list[Candidate], list[Candidate]]:
    unmatched = [call for call in calls if call.key not in twins]
    return unmatched, [host for host in hosts if not host.vantages & vantages]


def _agreeing(
    calls: list[Candidate], hosts: list[Candidate], shared_trait: str | None
) -> Iterator[tuple[list[Candidate], list[Candidate]]]:
    """Lists that agree in every trait known on both sides, those with most traits first."""
    if not (calls and hosts):
        return
    sides: list[dict[frozenset[str], list[tuple[Candidate, dict[str, object]]]]] = []
    for side in (calls, hosts):
        sides.append(defaultdict(list))
        for each in side:
            traits = each.traits(shared_trait)
            sides[-1][frozenset(traits)].append((each, traits))
    for known in sorted(product(*sides), key=lambda known: -len(known[0] & known[1])):
        shared = sorted(known[0] & known[1])
        lists: dict[object, tuple[list[Candidate], list[Candidate]]] = defaultdict(lambda: ([], []))
        for number in (0, 1):
            for each, traits in sides[number][known[number]]:
                lists[tuple(traits[name] for name in shared)][number].append(each)
        yield from lists.values()


def _pair_up(
    calls: list[Candidate], hosts: list[Candidate], skew_seconds: float
) -> Iterator[tuple[Candidate, Candidate]]:
    """One to one. Both lists are in order of time, undated last."""
    dated = [host for host in hosts if host.started_at is not None]
    free = {host.key: host for host in reversed(hosts)}
    undated = [host for host in reversed(hosts) if host.started_at is None]
    position = 0
    for call in calls:
        if call.started_at is None:
            if free:
                yield call, free.popitem()[1]
            continue
        late_seconds = skew_seconds + _LONGEST_CALL_SECONDS * call.is_dated_by_end
        while position < len(dated) and _skew(call, dated[position]) > late_seconds:
            position += 1
        if position < len(dated) and _skew(call, dated[position]) >= -skew_seconds:
            yield call, free.pop(dated[position].key)
            position += 1
        elif undated:
            yield call, free.pop(undated.pop().key)


def _skew(call: Candidate, host: Candidate) -> float:
    return (call.started_at or 0) - (host.started_at or 0)


def _zone_shifts(calls: list[Candidate], hosts: list[Candidate]) -> Iterator[float]:
    """Equal counts whose times differ by a whole time zone are probably one call."""
    times = [host.started_at for host in hosts if host.started_at is not None]
    for call in calls:
        if call.started_at is not None:
            position = bisect_left(times, call.started_at)
            for time in times[max(0, position - 1) : position + 1]:
                skew = call.started_at - time
                shift = round(skew / _ZONE_STEP_SECONDS) * _ZONE_STEP_SECONDS
                if abs(skew - shift) <= MAX_SKEW_SECONDS and abs(shift) <= _MAX_ZONE_SECONDS:
                    yield abs(shift)
                    break


def overlap_warnings(db: Database, shifts: list[float]) -> list[str]:
    if shifts:
        usual = max(set(shifts), key=shifts.count)
        if (calls := shifts.count(usual)) > 1:
            return [
                f"May be too high: {plural(calls, 'call')} may be counted twice. Calls in an "
                "application's log have the token counts of calls in another log, "
                f"{duration(usual)} apart. "
                "If that log is in local time, give its zone with --timezone."
            ]
    if unmatched := db.value(sql("ledger/sql/unmatched_overlap")):
        return [
            f"May be too high: two logs overlap, with no match for {plural(unmatched, 'call')}. If "
            "the application's log counts tokens differently, these are counted twice."
        ]
    return []
