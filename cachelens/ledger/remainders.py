"""Bills what the totals of headless runs hold above their calls.

It is worked out after merging, because a run's transcript may give the true outputs, and because
a total may include those of earlier runs, in other files.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec

from cachelens.core.database import Database, listed, sql
from cachelens.core.names import parse_model
from cachelens.core.run_totals import Counts, RunTotal, summed

_MAX_TRIED_RUNS = 200


class _Stated(NamedTuple):
    key: int
    total: RunTotal


_Run = dict[str, _Stated]  # by model


def settle_runs(db: Database) -> None:
    """Turns each total in `ledger.calls` into its remainder."""
    rows = db.tuples(sql("ledger/sql/stated_runs"))
    merged: dict[tuple[str, str], Counts] = defaultdict(Counts)
    keys = listed(key for key, *_ in rows)
    for session_id, model, counts in db.tuples(sql("ledger/sql/run_sums"), keys=keys):
        name = session_id, _name(model)
        merged[name] = summed([merged[name], Counts(*counts)])
    remainders: list[dict[str, object]] = []
    for session_id, own_rows in groupby(rows, lambda row: row[1]):
        stated = [
            (_name(model), _Stated(key, msgspec.json.decode(total, type=RunTotal)))
            for key, _, model, total in own_rows
        ]
        runs: dict[int, _Run] = defaultdict(dict)
        # Of two copies of a run, the one with more events stays.
        for model, each in sorted(stated, key=lambda pair: sum(pair[1].total.logged)):
            runs[each.total.run][model] = each
        for model, totals in _own_totals(list(runs.values())).items():
            remainders += _remainders(totals, merged[session_id, model])
    db.fill("ledger/sql/remainders", remainders)
    db.run(sql("ledger/sql/settle_runs"))


def _name(model: str | None) -> str:
    return parse_model(model).canonical if model else ""


def _own_totals(runs: list[_Run]) -> dict[str, list[_Stated]]:
    """By model, each without the earlier run that it carries on, if it has room for one."""
    own: dict[str, list[_Stated]] = defaultdict(list)
    uncarried: list[_Run] = []
    for run in sorted(runs, key=lambda run: sum(sum(each.total.stated) for each in run.values())):
        tried = reversed(uncarried[-_MAX_TRIED_RUNS:])
        carried = next((earlier for earlier in tried if _has_room(run, earlier)), {})
        if carried:
            uncarried.remove(carried)
        uncarried.append(run)
        for model, (key, total) in run.items():
            if model in carried:
                earlier = carried[model].total
                total = msgspec.structs.replace(total, stated=total.stated.above(earlier.stated))
                total.cost_usd = total.cost_usd and total.cost_usd - (earlier.cost_usd or 0)
            own[model].append(_Stated(key, total))
    return own


def _has_room(run: _Run, earlier: _Run) -> bool:
    return all(
        model in run
        and not any(each.total.stated.above(run[model].total.stated.above(run[model].total.logged)))
        for model, each in earlier.items()
    )


def _remainders(totals: list[_Stated], merged: Counts) -> Iterator[dict[str, object]]:
    """Of one session and model. The first carries the stated cost, if that is of all its calls."""
    stated = summed(each.total.stated for each in totals)
    room = stated.above(merged)
    costs = [each.total.cost_usd for each in totals]
    is_whole = None not in costs and merged.prompt_tokens <= stated.prompt_tokens
    cost_usd = sum(filter(None, costs)) if is_whole else None
    for key, total in totals:
        counts = Counts(*map(min, total.stated.above(total.logged), room))
        room = room.above(counts)
        yield {
            "key": key,
            "counts": list(counts),
            "long_write_tokens": min(total.unlogged_long_tokens, counts.cache_write_tokens),
            "run_cost_usd": cost_usd,
        }
        cost_usd = None if any(counts) else cost_usd
