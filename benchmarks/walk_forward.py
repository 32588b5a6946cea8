"""Tries the plan on weeks that it has not seen.

After each week it takes the plan for the logs so far, follows it, and replays the next week with
all that has been followed. The settings go into a file that exists only in memory.

Usage: python -m benchmarks.walk_forward LOGS...
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise
from math import fsum, inf
from pathlib import Path

from msgspec import structs

import cachelens
from cachelens.conversation.replay.policy import NO_CHANGE, Policy
from cachelens.core.period import Period, monday_of, week_name
from cachelens.replay.candidates import UPGRADE, Candidate
from cachelens.replay.replayer import Change, Replayer, Side
from cachelens.replay.today import Machine, Today
from cachelens.replay.workloads import Workload, workloads
from cachelens.results.calls import Calls
from cachelens.sections.actions.adviser import Adviser
from cachelens.sections.actions.listing import Listing
from cachelens.sections.actions.phrases import title
from cachelens.settings_files.documents import Document
from cachelens.settings_files.layers import Layers


@dataclass
class Walk:
    advised: dict[date, list[str]] = field(default_factory=dict)  # what each week adds, by Monday
    saved_usd: Counter[str] = field(default_factory=Counter)  # by action, in the weeks after it
    windows: list[int] = field(default_factory=list)  # the sizes to compact at, as they came
    hindsight_usd: float = 0  # of all that was followed in the end, on every week

    @property
    def kept_share(self) -> float:
        return self.saved_usd.total() / self.hindsight_usd if self.hindsight_usd else 1


def walk(calls: Calls) -> Walk:
    found, replayer = Walk(), Replayer(calls)
    by_id = {each.id: each for each in Today(workloads(calls), calls, Machine({})).workloads}
    days = calls.tuples("SELECT DISTINCT day FROM $selected WHERE day NOTNULL")
    mondays = sorted({monday_of(day) for (day,) in days})
    followed: dict[tuple[object, ...], Candidate] = {}
    files: dict[str, Layers] = {}
    titles, effects = {}, []
    for monday, next_monday in pairwise([*mondays, None]):
        so_far = calls.during(Period(calls.period.zone, None, monday + timedelta(days=6)))
        adviser = Adviser(so_far, so_far, Machine(files))
        for each in adviser.planned:
            rebound = structs.replace(each, workloads=tuple(by_id[w.id] for w in each.workloads))
            lever = each.lever, each.workloads[0].id
            if lever not in followed or followed[lever].policy != each.policy:
                found.advised.setdefault(monday, []).append(title(each))
                found.windows += filter(None, [each.policy.compact_tokens])
            followed[lever], titles[rebound] = rebound, title(each)
        _set(files, adviser)
        replayer.run(changes := _in_turn(followed.values()))
        effects = [*map(replayer.effect, changes)]
        for each, effect in zip(followed.values(), effects, strict=True):
            weeks = (week for week in effect.weeks if week.monday == next_monday)
            found.saved_usd[titles[each]] += fsum(week.saving_usd for week in weeks)
    found.hindsight_usd = fsum(each.evidence_usd for each in effects)
    return found


def _in_turn(followed: Iterable[Candidate]) -> list[Change]:
    """Each is billed on top of those that were followed before it, on the version then in use."""
    policies: dict[Workload, Policy] = {}
    upgraded: set[Workload] = set()

    def state(workload: Workload) -> Policy:
        policy = policies.get(workload, NO_CHANGE)
        if workload in upgraded or not workload.outdated_baseline:
            return policy.joined(workload.baseline)
        return structs.replace(policy, idle_tokens=None).joined(workload.outdated_baseline)

    changes = []
    for each in followed:
        before = [*map(state, each.workloads)]
        policies |= {w: policies.get(w, NO_CHANGE).joined(each.policy) for w in each.workloads}
        upgraded.update(each.workloads if each.lever == UPGRADE else ())
        changes.append(Change(tuple(map(Side, each.workloads, map(state, each.workloads), before))))
    return changes


def _set(files: dict[str, Layers], adviser: Adviser) -> None:
    for action in Listing(adviser).advice(None).actions:
        for setting in action.settings if action.is_in_plan else ():
            # The logs never follow these files, so they count as changed after the last call.
            empty = Layers(Document(Path(setting.file), "", changed_at=inf))
            document = files.get(setting.client, empty).user
            files[setting.client] = Layers(document.with_value(setting.key, setting.value))


def main(*paths: str) -> None:
    with cachelens.load(*paths, db=":memory:", timezone="UTC") as logs:
        found = walk(logs._calls)
    for monday, titles in found.advised.items():
        print(week_name(monday), "; ".join(titles))
    for name, usd in found.saved_usd.items():
        print(f"${usd:8.2f}  {name}")
    print(
        f"The walk saves ${found.saved_usd.total():.2f}, which is {found.kept_share:.0%} of the "
        f"${found.hindsight_usd:.2f} that its last advice saves in hindsight."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
