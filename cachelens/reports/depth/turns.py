"""Reads the user turns of logs, with the exchanges before each."""

from collections import deque
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from pathlib import Path
from typing import Any, NamedTuple

from cachelens.core.records import digest
from cachelens.formats.base import Format
from cachelens.formats.dialogue import Utterance, spoken
from cachelens.formats.wire.requests.parts import as_message
from cachelens.reading.rereading import reread

MAX_EXCHANGES = 20  # shown to the judge
MAX_MESSAGE_CHARS = 2000


class Exchange(NamedTuple):
    user: str
    assistant: str


class Turn(NamedTuple):
    key: int
    earlier: tuple[Exchange, ...]  # oldest first
    current: Exchange  # a gateway's request does not hold the reply


def sample_turns(paths: Iterable[str], formats: list[Format], limit: int) -> tuple[list[Turn], int]:
    """The sample, and how many turns there are. A larger sample contains every smaller one."""
    seen: set[int] = set()

    def unique() -> Iterator[Turn]:
        for path in paths:
            for turn in _turns(Path(path), formats):
                if turn.earlier and turn.key not in seen:
                    seen.add(turn.key)
                    yield turn

    return nsmallest(limit, unique(), key=lambda turn: turn.key), len(seen)


def _turns(path: Path, formats: list[Format]) -> Iterator[Turn]:
    dialogue: list[Utterance] = []
    for said, requests in reread(path, formats, _extract):
        dialogue += [Utterance(role, _shortened(text)) for role, text in said]
        for request in requests:
            *earlier, current = _exchanges(request)
            yield _turn(earlier, current)
    earlier_ones: deque[Exchange] = deque(maxlen=MAX_EXCHANGES)
    for exchange in _exchanges(dialogue):
        yield _turn(list(earlier_ones), exchange)
        earlier_ones.append(exchange)


def _extract(log_format: Format, record: Any) -> tuple[list[Utterance], list[list[Utterance]]]:
    """What the record says, and its requests that end with a person's message."""
    requests = []
    for request in log_format.requests(record):
        said = [spoken(as_message(raw)) for raw in request.message_list()]
        if said and said[-1] and said[-1][0].role == "user":
            requests.append([each for message in said for each in message])
    return log_format.utterances(record), requests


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
