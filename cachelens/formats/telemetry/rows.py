"""What the rows of all agents' telemetry share.

Batches come twice, out of order, and spread over files. So each event is a row by itself, under a
key that follows from its content, and ledger/events.py puts a thread's rows together.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache

from cachelens.core.additions import PERSON, Additions
from cachelens.core.callers import ID_LABELS
from cachelens.core.records import Call, Finding, digest
from cachelens.formats.otel.events import Event
from cachelens.formats.sightings import Unbilled
from cachelens.inputs.unknown_counts import note_unknown

Handler = Callable[[Event], Call | Unbilled | None]

_MAX_TOOL_CHARS = 80
_GIVEN_ID = "enduser.id"
# With no login and no name from the company, only an account, installation or machine is known.
_ANONYMOUS_IDS = ("user.account_uuid", "user.account_id", "user.id", "installation.id", "host.name")
_HASH = re.compile("[0-9a-f]{32,}")
_SHOWN_HASH_CHARS = 12
_COUNT_NAME = re.compile(r"tokens$|token_count$")


def new_call(event: Event, source: str, session_id: str | None) -> Call:
    """Returns a call that ended with this event, with who made it but no key and no counts."""
    email, given_id, at = event.text("user.email"), event.text(_GIVEN_ID), event.at
    return Call(
        key=0,
        source=source,
        vantage="telemetry",
        kind="call",
        session_id=session_id,
        started_at=at,
        answered_at=at,
        model=event.text("model"),
        input_tokens=0,
        project=event.text("vcs.repository.name", "project.name", "project"),
        user=email.lower() if email else given_id or _shortened(event.text(*_ANONYMOUS_IDS)),
        team=event.text("team.name", "team.id", "team", "department"),
        # An agent that has no login then gets the address that another one has for this person.
        labels={ID_LABELS["user"]: given_id} if email and given_id else None,
    )


@lru_cache(maxsize=1024)
def _shortened(name: str | None) -> str | None:
    return name[:_SHOWN_HASH_CHARS] if name and _HASH.fullmatch(name) else name


def set_start(call: Call, event: Event) -> None:
    if call.answered_at and (milliseconds := event.size("duration_ms")):
        call.started_at = call.answered_at - milliseconds / 1e3


def content_key(call: Call) -> int:
    """For a call that has no id. Its end is logged to the millisecond."""
    counts = call.input_tokens, call.cache_read_tokens, call.cache_write_tokens, call.output_tokens
    return digest(call.source, call.session_id, call.answered_at, *counts)


def thread_name(session_id: str | None, agent_id: str | None = None) -> str | None:
    """As the agent's own log names it, so that a thread goes on from one log to the other."""
    return f"{session_id}/{agent_id}" if session_id and agent_id else session_id


def join_thread(call: Call) -> None:
    """The call follows the one that began last before it in its thread."""
    call.thread = call.continues_thread = thread_name(call.session_id, call.agent_id)


def set_apart(call: Call) -> None:
    """The call is no part of a conversation, as one that finds a title is not."""
    call.thread = f"{call.session_id}/{call.key:016x}"


def event_row(
    event: Event, source: str, session_id: str | None, agent_id: str | None = None, *marks: object
) -> Call:
    """`marks` tell it from other events of its name in the same millisecond."""
    at, thread = event.at, thread_name(session_id, agent_id)
    return Call(
        key=digest(event.name, thread, at, *marks),
        source=source,
        vantage="telemetry",
        kind="event",
        session_id=session_id,
        thread=thread,
        started_at=at,
        input_tokens=0,
    )


def with_prompt(row: Call, chars: int | None) -> Call:
    row.added_chars, row.starts_turn = {PERSON: chars or 0}, True
    return row


def with_result(row: Call, tool: str | None, chars: int | None) -> Call:
    added = Additions()
    added.add_result((tool or "unknown tool")[:_MAX_TOOL_CHARS], chars or 0)
    added.put_on(row)
    return row


def with_finding(row: Call, finding: Finding) -> Call:
    row.findings = [finding]
    return row


def note_unknown_counts(event: Event, known: Collection[str] = ()) -> None:
    for name in _count_names(tuple(event.attributes)):
        if name not in known:
            note_unknown(f"{event.name}.{name}", event.attributes[name])


@lru_cache(maxsize=256)
def _count_names(names: tuple[str, ...]) -> list[str]:
    """By the GenAI conventions, an event restates the counts of its span."""
    return [each for each in names if _COUNT_NAME.search(each) and not each.startswith("gen_ai.")]
