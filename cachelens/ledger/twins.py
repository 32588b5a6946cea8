"""Matches calls that an application, its SDK, a client and a gateway logged under their own id."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product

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
_GATEWAY, _CLIENT, _APP, _ECHO, _SDK = 1, 2, 4, 8, 16
# In turn, the calls seen only from these vantages look for a host seen from one of those.
_STEPS = (
    (_ECHO, _CLIENT),
    (_ECHO | _CLIENT, _GATEWAY),
    (_SDK, _GATEWAY | _CLIENT | _ECHO),
    (_APP, _GATEWAY | _CLIENT | _ECHO | _SDK),
)


class Candidate(Struct, gc=False):
    key: int
    vantages: int  # a set of the bits above
    prompt_tokens: int
    cache_counts: tuple[int, int] | None
    output_tokens: int | None
    model: str | None
    started_at: float | None
    request_id: str | None

    def traits(self, with_id: bool) -> dict[str, object]:
        """Returns the traits that the log states. Twins agree in all that both have."""
        stub_tokens = 0 if self.vantages & (_GATEWAY | _APP | _SDK) else _MAX_STUB_TOKENS
        traits = {
            "cache": self.cache_counts,
            "output": (self.output_tokens or 0) > stub_tokens and self.output_tokens,
            "model": self.model and public_name(self.model),
            "id": with_id and (self.request_id,),
        }
        return {name: value for name, value in traits.items() if value}


def may_have_twins(db: Database, writers: Sequence[Writer]) -> bool:
    vantages = {each.vantage for each in writers}
    if vantages == {"client", "echo"}:  # an echo mostly has its original's key
        return bool(db.value(sql("ledger/sql/has_loose_echoes")))
    return len(vantages) > 1


def match_twins(db: Database, twins: Twins) -> list[float]:
    """Adds to `twins`. Returns how far apart the calls lie that only a time zone may set apart."""
    shifts: list[float] = []
    candidates = db.stream(Candidate, sql("ledger/sql/twin_candidates"))
    for _, same_size in groupby(candidates, lambda call: call.prompt_tokens):
        group = list(same_size)
        for own, wider in _STEPS:
            loose = [call for call in group if not call.vantages & ~own]
            hosts = [call for call in group if call.vantages & wider and not call.vantages & own]
            for some, their_hosts in _agreeing(loose, hosts, with_id=own == _ECHO):
                for call, host in _pair_up(*_free(some, their_hosts, own, twins)):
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
    calls: list[Candidate], hosts: list[Candidate], with_id: bool
) -> Iterator[tuple[list[Candidate], list[Candidate]]]:
    """Lists that agree in every trait known on both sides, those with most traits first."""
    if not (calls and hosts):
        return
    sides: list[dict[frozenset[str], list[tuple[Candidate, dict[str, object]]]]] = []
    for side in (calls, hosts):
        sides.append(defaultdict(list))
        for each in side:
            traits = each.traits(with_id)
            sides[-1][frozenset(traits)].append((each, traits))
    for known in sorted(product(*sides), key=lambda known: -len(known[0] & known[1])):
        shared = sorted(known[0] & known[1])
        lists: dict[object, tuple[list[Candidate], list[Candidate]]] = defaultdict(lambda: ([], []))
        for number in (0, 1):
            for each, traits in sides[number][known[number]]:
                lists[tuple(traits[name] for name in shared)][number].append(each)
        yield from lists.values()


def _pair_up(
    calls: list[Candidate], hosts: list[Candidate]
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
        while position < len(dated) and _skew(call, dated[position]) > MAX_SKEW_SECONDS:
            position += 1
        if position < len(dated) and _skew(call, dated[position]) >= -MAX_SKEW_SECONDS:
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
                f"{plural(calls, 'call')} in an application's log have the token counts of calls "
                f"in another log, {duration(usual)} apart, and may be counted twice. "
                "If that log is in local time, give its zone with --timezone."
            ]
    if unmatched := db.value(sql("ledger/sql/unmatched_overlap")):
        return [
            "An application's log overlaps another log, but has "
            f"{plural(unmatched, 'call')} with no match there. If the two logs count tokens "
            "differently, these are counted twice."
        ]
    return []
