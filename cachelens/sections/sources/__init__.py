"""The bill by coding agent, gateway or other source, and where the agents' logs were found."""

from msgspec import Struct, structs

from cachelens.clients import agents, client_name
from cachelens.results.calls import Calls
from cachelens.sections import spend


class SourceTotal(spend.Group):
    source: str  # as in `usage --by source`
    is_agent: bool


class FoundAgent(Struct):
    source: str
    name: str
    folders: list[str]  # none with --redact


def source_totals(by_source: list[spend.Group]) -> list[SourceTotal]:
    found = []
    for group in by_source:
        source = str(group.name)
        group.name = client_name(source)
        found.append(
            SourceTotal(**structs.asdict(group), source=source, is_agent=source in agents())
        )
    return found


def found_agents(calls: Calls) -> list[FoundAgent] | None:
    """Returns None if paths were given, so that no agent's folder was looked for."""
    if calls.agent_folders is None:
        return None
    return [FoundAgent(each, client_name(each), at) for each, at in calls.agent_folders.items()]
