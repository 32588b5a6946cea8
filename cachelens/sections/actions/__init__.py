"""What to change from today on, with the saving replayed on the logs. See docs/plan.md."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from cachelens.clients import agents
from cachelens.core.database import listed, sql
from cachelens.core.errors import UsageError
from cachelens.replay.candidates import SHORT_WINDOW
from cachelens.replay.today import Machine
from cachelens.results.calls import Calls, once
from cachelens.sections.actions.adviser import Adviser
from cachelens.sections.actions.listing import Listing
from cachelens.sections.actions.phrases import title
from cachelens.sections.actions.precedence import Fitted
from cachelens.sections.actions.search import stepwise
from cachelens.sections.actions.shapes import Action, Advice

__all__ = [
    "Action",
    "Advice",
    "SessionSavings",
    "advice",
    "plan_for_this_machine",
    "savings_by_session",
]


def advice(calls: Calls, cost_usd: float | None) -> Advice:
    return Listing(_adviser(calls)).advice(cost_usd)


def plan_for_this_machine(calls: Calls) -> list[tuple[Action, Fitted | None]]:
    """Returns the plan's actions, each with how to make it here, wherever the logs are from."""
    adviser = _adviser(calls)
    if people := adviser.team.people:
        raise UsageError(
            f"these logs are of {len(people)} people, and `apply` changes only your own settings. "
            "Name yourself with --user, or take the settings for all from `cachelens analyze`"
        )
    machine = Machine.read({source: calls.own_logs.get(source, ()) for source in agents()})
    ways = {title(each): adviser.way(each, machine) for each in adviser.planned}
    return [(each, ways[each.title]) for each in advice(calls, None).actions if each.is_in_plan]


class SessionSavings(Struct):
    """What an action saves in some sessions, after the actions that come before it."""

    title: str
    source: str
    team: str | None
    cause: str | None  # of the misses that it ends
    usd_by_session: Mapping[str, float]


def savings_by_session(
    calls: Calls, session_ids: Sequence[str]
) -> tuple[list[SessionSavings], set[str]]:
    """Returns them in the plan's order, and the sessions that have any: a lone call has none."""
    adviser = _adviser(calls)
    rows = calls.tuples(sql("replay/sql/sessions_apart"), sessions=listed(session_ids))
    apart = [each for (each,) in rows]
    listing = [step.candidate for step in adviser.steps]
    # A short window stands in for the other changes, and is listed after them.
    changes = stepwise([each for each in listing if each.policy != SHORT_WINDOW])
    changes += [each.change for each in listing[len(changes) :]]
    found = [
        SessionSavings(
            title(each),
            each.workloads[0].source,
            each.workloads[0].team,
            each.shown_cause,
            saved,
        )
        for each, saved in zip(
            listing, adviser.replayer.savings_by_session(changes, apart), strict=True
        )
    ]
    return found, set(apart)


@once
def _adviser(calls: Calls) -> Adviser:
    return Adviser(calls, calls.at_any_time(), Machine.read(calls.own_logs))
