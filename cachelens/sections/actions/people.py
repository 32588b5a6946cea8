"""What the actions mean for each person, in a report on several."""

from collections import defaultdict
from collections.abc import Sequence

from cachelens.core.units import LEAST_SHOWN_USD
from cachelens.replay.candidates import Candidate
from cachelens.replay.replayer import Change, Side
from cachelens.sections import spend
from cachelens.sections.actions import phrases, search
from cachelens.sections.actions.adviser import Adviser
from cachelens.sections.actions.shapes import Person, PersonalSaving, Reach


def reaches(adviser: Adviser) -> dict[Candidate, Reach]:
    """Returns one for each listed action on an agent."""
    team, replayer = adviser.team, adviser.replayer
    listed = [
        e.candidate for e in adviser.steps if team.people and e.candidate.workloads[0].is_agent
    ]
    tried = {
        pool: [
            each
            for each in adviser.personal
            if (each.choice, each.policy) == (pool.choice, pool.policy) and each.workloads[0].person
        ]
        for pool in listed
    }
    replayer.run(own.change for each in tried.values() for own in each)

    def saving(own: Candidate) -> PersonalSaving:
        effect = replayer.effect(own.change)
        return PersonalSaving(str(own.workloads[0].person), effect.saving_usd, effect.evidence_usd)

    found = {}
    for pool, personal in tried.items():
        members = set(pool.workloads)
        savings = (saving(each) for each in personal if each.workloads[0] in members)
        gaining = [each for each in savings if each.evidence_usd >= LEAST_SHOWN_USD]
        losses = (saving(each) for each in personal if team.loses(each))
        losing = [each for each in losses if each.evidence_usd <= -LEAST_SHOWN_USD]
        changed = {each.name for each in gaining + losing}
        found[pool] = Reach(
            pool.is_for_all,
            sorted(gaining, key=_by_size),
            sorted(losing, key=_by_size),
            [name for name in team.having(pool) if name not in changed],
        )
    return found


def _by_size(saving: PersonalSaving) -> tuple[float, str]:
    return -abs(saving.evidence_usd), saving.name


def people(adviser: Adviser, found: dict[Candidate, Reach]) -> list[Person]:
    if not adviser.team.people:
        return []
    sides: dict[str | None, list[Side]] = defaultdict(list)
    for side in search.together(adviser.planned).sides:
        sides[side.workload.person].append(side)
    changes = {name: Change(tuple(sides[name])) for name in adviser.team.people}
    adviser.replayer.run(changes.values())
    titles = _titles([(each, found[each]) for each in adviser.planned if each in found])
    rows = (
        Person(
            str(group.name),
            titles[str(group.name)],
            adviser.replayer.effect(change).saving_usd,
            group.waste_usd if group.can_show_misses else None,
            group.cost_usd,
        )
        for group in spend.groups(adviser.calls, "user")
        if (change := changes.get(group.name or "")) is not None
    )
    return sorted(rows, key=lambda each: (-round(each.saving_usd, 2), each.name))


def _titles(planned: Sequence[tuple[Candidate, Reach]]) -> dict[str, list[str]]:
    titles = defaultdict(list)
    for candidate, reach in planned:
        for each in reach.gaining + reach.losing * reach.is_for_all:
            titles[each.name].append(phrases.title(candidate))
    return titles
