"""Sentences about spend with no logged call."""

from cachelens.core.units import plural, usd
from cachelens.sections.unlogged import Unlogged


def unlogged_in_brief(excess: Unlogged) -> str:
    return f"Too low: Claude Code's own sums show about {usd(excess.cost_usd)} more."


def unlogged(excess: Unlogged) -> str:
    return (
        f"Not in the total: Claude Code's own sums show about {usd(excess.cost_usd)} more, in "
        f"{plural(excess.sessions, 'session')}, for which no call is logged."
    )
