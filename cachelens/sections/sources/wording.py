"""Sentences about the agents."""

from cachelens.clients import local_agents
from cachelens.core.units import series, usd
from cachelens.render.labels import without_home
from cachelens.sections.sources import FoundAgent, SourceTotal

_SHOWN_SOURCES = 3


def heading(sources: list[SourceTotal]) -> str:
    return "Agent" if all(each.is_agent for each in sources) else "Source"


def by_source(sources: list[SourceTotal]) -> str:
    """All agents fit on the summary's one screen, but not all sources."""
    shown = sources if all(each.is_agent for each in sources) else sources[:_SHOWN_SOURCES]
    parts = [f"{each.name} {usd(each.cost_usd)}" for each in shown]
    parts += [f"{len(rest)} more"] if (rest := sources[len(shown) :]) else []
    return f"By {heading(sources).lower()}: {', '.join(parts)}."


def where_found(found: list[FoundAgent]) -> str:
    places = [
        f"{each.name} in {' and '.join(map(without_home, each.folders))}"
        if each.folders
        else each.name
        for each in found
    ]
    sources = {each.source for each in found}
    absent = [agent.name for source, agent in local_agents().items() if source not in sources]
    sentences = (
        places and f"Found {'; '.join(places)}.",
        absent and f"No logs of {series(absent, 'or')} in the usual folders.",
    )
    return " ".join(each for each in sentences if each)
