"""What to change from today on, with the saving replayed on the logs. See docs/plan.md."""

from collections.abc import Sequence

from cachelens.clients import agents
from cachelens.core.database import listed, sql
from cachelens.core.errors import UsageError
from cachelens.replay.today import Machine
from cachelens.results.calls import Calls, once
from cachelens.sections.actions.adviser import Adviser
from cachelens.sections.actions.listing import Listing
from cachelens.sections.actions.phrases import title
from cachelens.sections.actions.precedence import Fitted
from cachelens.sections.actions.search import stepwise
from cachelens.sections.actions.shapes import Action, Advice

__all__ = ["Action", "Advice", "advice", "plan_by_session", "plan_for_this_machine"]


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


def plan_by_session(
    calls: Calls, session_ids: Sequence[str]
) -> tuple[list[str], dict[str, list[float]]]:
    """The titles of the plan's actions, and what each saves in a session after those before it.

    A lone call has no such figures.
    """
    adviser = _adviser(calls)
    rows = calls.tuples(sql("replay/sql/sessions_apart"), sessions=listed(session_ids))
    apart = [each for (each,) in rows]
    saved = adviser.replayer.savings_by_session(stepwise(adviser.planned), apart)
    by_session = {each: [own.get(each, 0.0) for own in saved] for each in apart}
    return [*map(title, adviser.planned)], by_session


@once
def _adviser(calls: Calls) -> Adviser:
    return Adviser(calls, calls.at_any_time(), Machine.read(calls.own_logs))
