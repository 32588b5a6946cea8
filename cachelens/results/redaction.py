"""Replaces every name that a user can choose. The price book does so for models and providers."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import msgspec

from cachelens.clients import clients
from cachelens.core.additions import CLIENT_MARK, MCP_SERVER, PERSON
from cachelens.core.callers import ID_LABELS, TAGS_LABEL
from cachelens.core.database import Database
from cachelens.core.pseudonyms import Pseudonyms
from cachelens.formats import known_formats
from cachelens.reading.jobs import JOINED

Rename = Callable[[str], str]

_PLAIN_COLUMNS = (
    "project",
    "branch",
    "user",
    "team",
    "api_key",
    "deployment",
    "policy",
    "operation",
)
# A provider makes these at random. Any other id may be the caller's own.
_PROVIDERS_ID = re.compile(
    r"(?:msg|req|resp|chatcmpl|gen)[-_](?:bdrk_|vrtx_|\d+-)?[A-Za-z0-9]{20,}"
)
# Those that come with the coding agents. The plan's settings name some of them.
_BUILT_IN_TOOLS = re.compile(
    r"(?:multi|notebook)?edit|read|write|bash|grep|glob|ls|find|task|agent|skill|web_?(?:fetch|search)"
    r"|todo(?:read|write)|toolsearch|shell|exec_command|apply_patch|run_shell_command|replace"
    r"|(?:read|write)_file|unknown tool",
    re.IGNORECASE,
)
_QUOTED_VALUE = re.compile(r"(?<= is )`[^`]*`|'[^']*'|(?<=format )`[^`]*`")
_QUOTED_NAME = re.compile(r"`([^`]*)`")
_CHANGE_OF_NAMES = re.compile(r"^((?:deployment|tool choice) changed) from .*", re.DOTALL)


def without_values(reason: str) -> str:
    """A rejection may quote a cell, and a row that is out of step has anything in any cell."""
    return _QUOTED_VALUE.sub("(redacted)", reason)


def redact_calls(db: Database, table: str, names: Pseudonyms) -> None:
    """Replaces the names in a table with the columns of `results.calls` or `records.Call`."""
    session, agent = partial(names, "session"), partial(names, "agent")
    request, sentence = partial(_request_id, names), partial(_sentence, names)
    by_tool = _in_json(lambda sizes: {tool_name(names, tool): n for tool, n in sizes.items()})
    findings = _in_json(lambda found: [_finding(each, sentence) for each in found])
    rules: dict[str, Rename] = {
        **{column: partial(names, column) for column in _PLAIN_COLUMNS},
        **dict.fromkeys(("session_id", "thread", "continues_thread"), session),
        **dict.fromkeys(("request_id", "previous_request_id"), request),
        **dict.fromkeys(("evidence", "root"), sentence),
        **dict.fromkeys(("findings", "rivals", "parts"), findings),
        **dict.fromkeys(("added_chars", "large_results"), by_tool),
        "deployment_name": partial(names, "deployment"),
        "source": partial(_format_name, names),
        "agent_id": agent,
        "launched_agents": _in_json(lambda agents: [*map(agent, agents)]),
        "spots": lambda _: "[]",
        "tool_names": _in_json(lambda tools: [tool_name(names, each) for each in tools]),
        "labels": _in_json(partial(_labels, names)),
    }
    replace_values(db, table, rules)


def redact_records(db: Database, names: Pseudonyms) -> None:
    """Replaces the names in the files, sums and readings that a report shows beside its calls."""
    session = partial(names, "session")
    of_files: dict[str, Rename] = {
        "path": partial(names, "file"),
        "format": partial(_format_name, names),
        "fault": without_values,
        "unknown_counts": _in_json(lambda found: [names("count", each) for each in found]),
        "rejections": _in_json(lambda found: [(line, without_values(why)) for line, why in found]),
    }
    reading = _in_json(lambda own: own | {"session_id": session(own["session_id"])})
    replace_values(db, "results.files", of_files)
    replace_values(db, "results.session_totals", {"session_id": session})
    replace_values(db, "results.limit_readings", {"session_id": session, "reading": reading})


def _request_id(names: Pseudonyms, request_id: str) -> str:
    return request_id if _PROVIDERS_ID.fullmatch(request_id) else names("request", request_id)


def tool_name(names: Pseudonyms, tool: str) -> str:
    """Also for the other keys of `Call.added_chars`. An MCP tool still names its server."""
    if tool.startswith(MCP_SERVER):
        return MCP_SERVER + names("server", tool.removeprefix(MCP_SERVER))
    if tool.startswith("mcp__"):
        server, _, own = tool.removeprefix("mcp__").partition("__")
        return f"mcp__{names('server', server[:80])}__{names('tool', own)}"
    is_ours = tool == PERSON or tool.startswith(CLIENT_MARK) or _BUILT_IN_TOOLS.fullmatch(tool)
    return tool if is_ours else names("tool", tool)


def _format_name(names: Pseudonyms, name: str) -> str:
    return name if name in _built_in_names() else names("format", name)


@cache
def _built_in_names() -> set[str]:
    return {*clients(), *(each.name for each in known_formats()), JOINED}


def _labels(names: Pseudonyms, labels: dict[str, str]) -> dict[str, str]:
    kinds = {label: column for column, label in ID_LABELS.items()}  # so that ids still match
    shown = {}
    for name, value in labels.items():
        if name == TAGS_LABEL:
            shown[name] = ",".join(sorted(names("tag", tag) for tag in value.split(",")))
        elif name in kinds:
            shown[name] = names(kinds[name], value)
        else:
            shown[names("label", name)] = names("label", value)
    return shown


def _sentence(names: Pseudonyms, evidence: str) -> str:
    named = _QUOTED_NAME.sub(lambda match: f"`{tool_name(names, match[1])}`", evidence)
    return _CHANGE_OF_NAMES.sub(r"\1", named)


def _finding(found: dict[str, Any], sentence: Rename) -> dict[str, Any]:
    return found | {part: sentence(found[part]) for part in ("evidence", "root") if found.get(part)}


def _in_json(change: Callable[[Any], object]) -> Rename:
    return lambda text: msgspec.json.encode(change(msgspec.json.decode(text))).decode()


def replace_values(db: Database, table: str, rules: Mapping[str, Rename]) -> None:
    """By column. One that the table lacks is passed over."""
    for column in [name for name, *_ in db.tuples(f"DESCRIBE {table}") if name in rules]:
        query = f'SELECT DISTINCT "{column}"::VARCHAR AS name FROM {table} WHERE name NOTNULL'
        if values := db.tuples(query):
            renamed = ({"before": name, "after": rules[column](name)} for (name,) in values)
            db.fill("results/sql/renamed", renamed)
            db.run(
                f'UPDATE {table} SET "{column}" = after FROM results.renamed '
                f'WHERE "{column}"::VARCHAR = before'
            )
