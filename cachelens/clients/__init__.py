"""What is known of the programs that write the logs: one TOML file each, in this folder."""

from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from cachelens.clients.folders import LogFolders, SettingsPlaces
from cachelens.clients.levers import Levers
from cachelens.core.tomlfile import load_toml
from cachelens.core.units import series


class Subscription(Struct, frozen=True, forbid_unknown_fields=True):
    """Which calls are on one, besides those of a session with a reading of its limits."""

    providers: tuple[str, ...] = ()  # as logged: these serve subscribers only
    # Where only some sessions get readings: the others' calls on this route share their limits.
    shared_route: str | None = None


class Summarizing(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a compaction is not one call that reads the cache, and leaves only a summary."""

    uncached_share: float | None = None  # of the prompt, that is sent again past the cache
    kept_history_share: float = 0


class Caveats(Struct, frozen=True, forbid_unknown_fields=True):
    """What a report says where the client's log falls short."""

    sums: str = ""  # if it holds sums in place of calls
    blind: str = ""  # if some have no cache counts
    absent_subagents: str = ""  # how to get their logs


class Client(Struct, forbid_unknown_fields=True):
    source: str  # as on the calls that its format yields
    name: str
    # An agent's user cannot edit its requests.
    kind: Literal["agent", "gateway", "library"] = "agent"
    logs: list[LogFolders] = field(default_factory=list)
    settings: SettingsPlaces | None = None
    subscription: Subscription = Subscription()
    summarizing: Summarizing = Summarizing()
    levers: Levers = Levers()
    caveats: Caveats = Caveats()
    logging_fixes: dict[str, str] = field(default_factory=dict)  # by what the log hides


@cache
def clients() -> dict[str, Client]:
    """By source."""
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {client.source: client for client in (load_toml(file, Client) for file in files)}


@cache
def agents() -> dict[str, Client]:
    return {source: client for source, client in clients().items() if client.kind == "agent"}


def local_agents() -> dict[str, Client]:
    """Those that keep logs on their user's machine."""
    return {source: agent for source, agent in agents().items() if agent.logs}


def client_name(source: str) -> str:
    return clients()[source].name if source in clients() else source


def agent_log_folders() -> list[Path]:
    return [path for agent in agents().values() for each in agent.logs for path in each.paths()]


@cache
def home_marks() -> frozenset[str]:
    """The names of the files that may show a folder to be an agent's home."""
    folders = (each for agent in agents().values() for each in agent.logs)
    return frozenset(mark for each in folders for mark in each.marks)


def logs_of_home(folder: Path) -> list[Path]:
    """Returns none unless it is the home of an agent that keeps login tokens beside its logs."""
    folders = (each for agent in agents().values() for each in agent.logs)
    return [log for each in folders for log in each.logs_of_home(folder)]


def listed_agents(conjunction: Literal["and", "or"]) -> str:
    """Their names, for a message."""
    return series([agent.name for agent in local_agents().values()], conjunction)
