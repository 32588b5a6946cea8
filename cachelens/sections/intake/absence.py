"""The error of a run that found no call."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cachelens.clients import local_agents
from cachelens.core.database import sql
from cachelens.core.errors import CachelensError
from cachelens.core.urls import scheme_of
from cachelens.render.labels import without_home
from cachelens.results.calls import Calls

_NAMED_FOLDERS = 2  # of an agent. An editor's extension may be in dozens
_EXPECTED = (
    "expected a coding agent's sessions or telemetry, LiteLLM logs, a provider's responses as "
    "JSON, spans, HAR, cassettes, or `usage:` lines"
)


def nothing_readable(calls: Calls, paths: Sequence[str]) -> CachelensError:
    """With no path, its notes say where the agents' logs were looked for, and what to try."""
    shown = [*(path for path in paths if not scheme_of(path)), *calls.remotes.names]
    where = "these paths" if calls.settings.redact else ", ".join(shown)
    message = f"no billed calls in {where if paths else 'the log folders of any coding agent'}"
    problems = [*calls.unreadable.items(), *calls.db.tuples(sql("results/sql/problems"))]
    if calls.ledger_warnings and not problems:
        return CachelensError(f"{message}. {' '.join(calls.ledger_warnings)}")
    if problems:
        message += f" ({Path(problems[0][0]).name}: {problems[0][1]})"
    if paths:
        return CachelensError(f"{message}; {_EXPECTED}")
    error = CachelensError(f"{message}.")
    for line in () if calls.settings.redact else _looked_in():
        error.add_note(line)
    error.add_note("To see a report on simulated logs:  cachelens analyze --demo")
    error.add_note("To read logs from somewhere else:   cachelens analyze PATH")
    return error


def _looked_in() -> Iterator[str]:
    agents = local_agents().values()
    width = max(len(agent.name) for agent in agents)
    for agent in agents:
        folders = list(dict.fromkeys(path for each in agent.logs for path in each.paths()))
        folders.sort(key=lambda path: (not path.exists(), len(str(path))))
        named = folders[: 1 if folders[_NAMED_FOLDERS:] else None]
        rest = f" and {len(folders) - 1} more" * (named != folders)
        yield f"  {agent.name:{width}}  {', '.join(without_home(str(e)) for e in named)}{rest}"
