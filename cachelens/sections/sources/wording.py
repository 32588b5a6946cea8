"""Sentences about the agents."""

from cachelens.clients import local_agents
from cachelens.core.units import series, usd
from cachelens.render.labels import first_few, without_home
from cachelens.sections.sources import FoundAgent, SourceTotal

_SHOWN_SOURCES = 3


def heading(sources: list[SourceTotal]) -> str:
    return "Agent" if all(each.is_agent for each in sources) else "Source"


def by_source(sources: list[SourceTotal]) -> str:
    parts = [f"{each.name} {usd(each.cost_usd)}" for each in sources]
    return f"{first_few(parts, _SHOWN_SOURCES)}."


def found_in(found: list[FoundAgent]) -> str:
    places = [
        f"{each.name} in {' and '.join(map(without_home, each.folders))}"
        if each.folders
        else each.name
        for each in found
    ]
    return f"Found {'; '.join(places)}." if places else ""


def where_found(found: list[FoundAgent]) -> str:
    sources = {each.source for each in found}
    absent = [agent.name for source, agent in local_agents().items() if source not in sources]
    lack = f" No logs of {series(absent, 'or')} in the usual folders." if absent else ""
    return f"{found_in(found)}{lack}".strip()
