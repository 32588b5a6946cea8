"""Matches calls that an application, a client and a gateway each logged under their own id."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from cachelens.core.database import Database, sql
from cachelens.core.units import duration, plural

# Clocks drift, and a log may stamp a call's start or its end.
MAX_SKEW_SECONDS = 120
_ZONE_STEP_SECONDS = 900
_MAX_ZONE_SECONDS = 26 * 3600
_GATEWAY, _CLIENT, _APP, _ECHO = 1, 2, 4, 8


class Candidate(Struct, gc=False):
    key: int
    vantages: int  # a set of the bits above
    counts_hash: int
    started_at: float | None
    request_id: str | None


def match_twins(db: Database) -> list[str]:
    """Fills `ledger.twins`. Returns warnings about overlap that could not be matched."""
    db.create("ledger/sql/twins")
    vantages = {
        vantage for (vantage,) in db.tuples("SELECT DISTINCT vantage FROM ledger.sightings")
    }
    # An echo has its original's key, unless a proxy dropped the request id.
    if len(vantages - {"echo"}) < 2 and not (
        "echo" in vantages and db.value(sql("ledger/sql/has_loose_echoes"))
    ):
        return []
    twins: list[dict[str, int]] = []
    shifts: list[float] = []
    candidates = db.stream(Candidate, sql("ledger/sql/twin_candidates"))
    for _, same_counts in groupby(candidates, lambda call: call.counts_hash):
        group = list(same_counts)
        for vantage in (_ECHO, _CLIENT, _APP):
            loose = [call for call in group if call.vantages == vantage]
            hosts = [call for call in group if _may_hold(call, vantage)]
            matched = set()
            for call, host in _pair_up(loose, hosts):
                if vantage != _ECHO or call.request_id == host.request_id:
                    twins.append({"key": call.key, "twin_key": host.key})
                    host.vantages |= vantage
                    matched.add(call.key)
            group = [call for call in group if call.key not in matched]
            if vantage == _APP:
                hosts = [host for host in hosts if _may_hold(host, vantage)]
                shifts += _zone_shifts([call for call in loose if call.key not in matched], hosts)
    db.insert("ledger.twins", _resolved(twins))
    return _warnings(db, shifts)


def _may_hold(host: Candidate, vantage: int) -> bool:
    wider = {_ECHO: _CLIENT, _CLIENT: _GATEWAY, _APP: _GATEWAY | _CLIENT}[vantage]
    return bool(host.vantages & wider) and not host.vantages & vantage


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


def _resolved(twins: list[dict[str, int]]) -> list[dict[str, int]]:
    """An echo's twin may itself be the twin of a gateway's call."""
    targets = {twin["key"]: twin["twin_key"] for twin in twins}
    return [{"key": key, "twin_key": targets.get(twin, twin)} for key, twin in targets.items()]


def _warnings(db: Database, shifts: list[float]) -> list[str]:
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
