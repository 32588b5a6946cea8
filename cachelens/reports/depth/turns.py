"""Reads the user turns of logs, with the exchanges before each."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Set
from functools import partial
from heapq import nsmallest
from typing import Any, NamedTuple

from cachelens.core.records import digest
from cachelens.formats.base import Format
from cachelens.formats.dialogue import Origin, Utterance, spoken
from cachelens.formats.sightings import Sighted
from cachelens.formats.wire.requests.parts import as_message
from cachelens.inputs.remotes import Remotes
from cachelens.reading.rereading import reread

MAX_EXCHANGES = 20  # shown to the judge
MAX_MESSAGE_CHARS = 2000

CallId = tuple[int, float | None]  # its key and start, since two callers may use one id


class Exchange(NamedTuple):
    user: str
    assistant: str


class Turn(NamedTuple):
    key: int
    earlier: tuple[Exchange, ...]  # oldest first
    current: Exchange  # a gateway's request does not hold the reply


class _Record(NamedTuple):
    log_format: Format
    origin: Origin | None
    said: list[Utterance]
    requests: list[tuple[str | None, list[Utterance]]]  # that end with a person's message


def sample_turns(
    paths: Iterable[str],
    remotes: Remotes,
    formats: list[Format],
    project: str | None,
    own_calls: Set[CallId] | None,
    limit: int,
) -> tuple[list[Turn], int]:
    """The sample, and how many turns there are. A larger sample contains every smaller one.

    With `own_calls`, only their requests are taken.
    """
    seen: set[int] = set()
    extract = _extract if own_calls is None else partial(_extract_own, own_calls)

    def unique() -> Iterator[Turn]:
        for path in paths:
            for turn in _turns(reread(path, remotes, formats, extract), project):
                if turn.earlier and turn.key not in seen:
                    seen.add(turn.key)
                    yield turn

    return nsmallest(limit, unique(), key=lambda turn: turn.key), len(seen)


def _turns(records: Iterable[_Record], project: str | None) -> Iterator[Turn]:
    """One file may hold many projects. Text whose project is not known is not of this one."""

    def is_chosen(name: str | None) -> bool:
        return project is None or (name or "").lower() == project.lower()

    dialogues: dict[str, list[Utterance]] = defaultdict(list)
    projects: dict[str, str | None] = {}  # the latest of each session
    log_format, session = None, ""
    for record in records:
        if record.log_format is not log_format:
            log_format, session = record.log_format, ""
        if record.origin:
            session = str(record.origin.session_id)
            projects[session] = record.origin.project or projects.get(session)
        if is_chosen(projects.get(session)):
            dialogues[session] += [Utterance(role, _shortened(text)) for role, text in record.said]
        for name, request in record.requests:
            if is_chosen(name):
                *earlier, current = _exchanges(request)
                yield _turn(earlier, current)
    for dialogue in dialogues.values():
        earlier_ones: deque[Exchange] = deque(maxlen=MAX_EXCHANGES)
        for exchange in _exchanges(dialogue):
            yield _turn(list(earlier_ones), exchange)
            earlier_ones.append(exchange)


def _extract(log_format: Format, record: Any) -> _Record:
    requests = []
    for request in log_format.requests(record):
        said = [spoken(as_message(raw)) for raw in request.message_list()]
        if said and said[-1] and said[-1][0].role == "user":
            requests.append((request.project, [each for message in said for each in message]))
    return _Record(log_format, log_format.origin(record), log_format.utterances(record), requests)


def _extract_own(own_calls: Set[CallId], log_format: Format, record: Any) -> _Record:
    """Text is known to be a caller's only in a record that is one of their calls, and no more."""
    event = log_format.decode(record)
    if isinstance(event, Sighted) and (event.call.key, event.call.started_at) in own_calls:
        return _extract(log_format, record)
    return _Record(log_format, None, [], [])


def _exchanges(utterances: Iterable[Utterance]) -> list[Exchange]:
    sides: list[tuple[list[str], list[str]]] = []
    for role, text in utterances:
        if not sides or (role == "user" and sides[-1][1]):
            sides.append(([], []))
        sides[-1][role != "user"].append(text)
    return [Exchange(*(_shortened("\n".join(texts)) for texts in side)) for side in sides]


def _turn(earlier: list[Exchange], current: Exchange) -> Turn:
    shown = tuple(earlier[-MAX_EXCHANGES:])
    return Turn(digest(*shown, current.user), shown, current)


def _shortened(text: str) -> str:
    half = MAX_MESSAGE_CHARS // 2
    return (
        text if len(text) <= MAX_MESSAGE_CHARS else f"{text[: half - 4]} [...] {text[4 - half :]}"
    )
