"""What was changed already: the values in force with what they have saved, and ended faults."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date
from math import fsum
from typing import TypeVar

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.replay.policy import NO_CHANGE
from cachelens.core.period import Period
from cachelens.replay.candidates import Candidate
from cachelens.replay.replayer import Change, Replayer, Side
from cachelens.replay.today.ended import Stopped
from cachelens.replay.today.in_force import Held
from cachelens.replay.workloads import people_of
from cachelens.sections.actions import phrases
from cachelens.sections.actions.precedence import place
from cachelens.sections.actions.shapes import Ended, InForce

T = TypeVar("T")


def credit(held: Held) -> Change:
    """Returns the change from the old value to the calls as they were logged since."""
    sides = (Side(each, NO_CHANGE, held.earlier or NO_CHANGE) for each in held.workloads)
    return Change(tuple(sides), since=held.since)


def is_replaced(held: Held, candidate: Candidate) -> bool:
    shared = {each.id for each in held.workloads} & {each.id for each in candidate.workloads}
    return held.lever == candidate.lever and bool(shared)


def in_force(
    found: Sequence[Held],
    replayer: Replayer,
    planned: Sequence[Candidate],
    least_usd: float,
    is_team: bool,
) -> Iterator[InForce]:
    """Yields one for each value, whoever has it. Their credits must have been run."""
    until = replayer.calls.period.until or date.max
    for same in _alike(found, lambda e: (e.workloads[0].source, e.name, str(e.value))):
        told = [each for each in same if each.earlier and each.since and each.since <= until]
        saved_usd = fsum(replayer.effect(credit(e)).saving_usd for e in told) if told else None
        held = min(told or same, key=lambda each: each.since or date.max)
        file = place(held.stated, replayer.calls.settings.redact) if held.stated else None
        people = people_of(each.workloads[0] for each in same) if is_team else []
        # Clients change versions and lifetimes by themselves, which is news only if it matters.
        if held.stated or held.lever == "compact" or abs(saved_usd or 0) > least_usd:
            yield InForce(
                held.workloads[0].source,
                held.name,
                held.value,
                held.since,
                saved_usd,
                phrases.what_is_held(held) + phrases.for_people(people),
                file,
                any(is_replaced(own, each) for own in same for each in planned),
                phrases.how_to_undo(held, file),
                people,
            )


def ended(found: Sequence[Stopped], period: Period, least_usd: float, is_team: bool) -> list[Ended]:
    """Returns those that lasted into the period, the costliest first."""
    since, until = period.since or date.min, period.until or date.max
    lasting = [each for each in found if each.since <= until and each.until >= since]
    faults = (
        Ended(
            same[0].cause,
            f"{CAUSES[same[0].cause].title} {phrases.where(same[0].workloads)}"
            + phrases.for_people(people_of(each.workloads[0] for each in same if is_team)),
            min(each.since for each in same),
            max(each.until for each in same),
            fsum(each.waste_usd for each in same),
        )
        for same in _alike(lasting, lambda each: (each.cause, phrases.where(each.workloads)))
    )
    return sorted((e for e in faults if e.waste_usd >= least_usd), key=lambda e: -e.waste_usd)


def _alike(found: Sequence[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups = defaultdict(list)
    for each in found:
        groups[key(each)].append(each)
    return groups.values()
