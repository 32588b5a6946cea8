"""What was changed already: the values in force with what they have saved, and ended faults."""

from collections.abc import Iterator, Sequence
from datetime import date

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.conversation.replay.policy import NO_CHANGE
from cachelens.core.period import Period
from cachelens.replay.candidates import Candidate
from cachelens.replay.replayer import Change, Replayer, Side
from cachelens.replay.today.ended import Stopped
from cachelens.replay.today.in_force import Held
from cachelens.sections.actions import phrases
from cachelens.sections.actions.precedence import place
from cachelens.sections.actions.shapes import Ended, InForce


def credit(held: Held) -> Change:
    """Returns the change from the old value to the calls as they were logged since."""
    sides = (Side(each, NO_CHANGE, held.earlier or NO_CHANGE) for each in held.workloads)
    return Change(tuple(sides), since=held.since)


def is_replaced(held: Held, candidate: Candidate) -> bool:
    shared = {each.id for each in held.workloads} & {each.id for each in candidate.workloads}
    return held.lever == candidate.lever and bool(shared)


def in_force(
    found: Sequence[Held], replayer: Replayer, planned: Sequence[Candidate], least_usd: float
) -> Iterator[InForce]:
    """Their credits must have been run."""
    until = replayer.calls.period.until or date.max
    for held in found:
        is_told = held.earlier and held.since and held.since <= until
        saved_usd = replayer.effect(credit(held)).saving_usd if is_told else None
        file = place(held.stated, replayer.calls.settings.redact) if held.stated else None
        # Clients change versions and lifetimes by themselves, which is news only if it matters.
        if held.stated or held.lever == "compact" or abs(saved_usd or 0) > least_usd:
            yield InForce(
                held.workloads[0].source,
                held.name,
                held.value,
                held.since,
                saved_usd,
                phrases.what_is_held(held),
                file,
                any(is_replaced(held, each) for each in planned),
                phrases.how_to_undo(held, file),
            )


def ended(found: Sequence[Stopped], period: Period, least_usd: float) -> list[Ended]:
    """Returns those that lasted into the period, the costliest first."""
    since, until = period.since or date.min, period.until or date.max
    return [
        Ended(
            each.cause,
            f"{CAUSES[each.cause].title} {phrases.where(each.workloads)}",
            each.since,
            each.until,
            each.waste_usd,
        )
        for each in sorted(found, key=lambda each: -each.waste_usd)
        if each.since <= until and each.until >= since and each.waste_usd >= least_usd
    ]
