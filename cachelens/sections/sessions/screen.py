"""The costliest sessions, in the terminal."""

from collections.abc import Sequence

from cachelens.core.units import count, usd
from cachelens.render.labels import short_id
from cachelens.render.terminal import Screen
from cachelens.sections.sessions import SessionTotal
from cachelens.sections.sessions.wording import pull_requests


def _names(session: SessionTotal) -> tuple[str | None, ...]:
    return (
        session.title,
        short_id(session.session_id),
        session.user,
        session.project,
        pull_requests(session.pull_requests),
    )


def show_sessions(screen: Screen, sessions: Sequence[SessionTotal]) -> None:
    rows = (
        (
            " · ".join(filter(None, _names(each))),
            count(each.requests),
            usd(each.cost_usd),
        )
        for each in sessions[:3]
    )
    screen.table(("Costliest sessions", ">Calls", ">Cost"), rows)
