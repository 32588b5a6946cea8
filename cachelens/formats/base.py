"""What a log format provides.

Reading has two steps, so that one huge file can use every core. `Format.decode` turns one record
into an event and knows nothing of its neighbours. `Reader.add` takes the events in file order.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import msgspec

from cachelens.core.fingerprints import Fingerprint, Pieces
from cachelens.core.records import Call
from cachelens.formats.wire.requests import Request, fingerprint
from cachelens.formats.wire.requests.additions import added_chars
from cachelens.formats.wire.requests.parts import block_text, message_blocks

Fields = Mapping[str, msgspec.Raw]
Row = dict[str, str]  # of a CSV file, by column name in lower case

_WRAPPED = re.compile(r"\s*<[a-z]+[-_][a-z_-]+>")


class NeedsFullRead(Exception):
    """A resumed read met a reference to a line that its checkpoint does not cover."""


class Unbilled:
    """The event for a call that the provider did not charge for."""


class Sighted(msgspec.Struct, array_like=True, gc=False):
    """The event for a call, with the pieces that its fingerprints refer to."""

    call: Call
    pieces: Pieces


def sighted(call: Call, request: Request | None) -> Sighted:
    pieces: Pieces = {}
    if request:
        messages = request.message_list()
        attach(call, fingerprint(request, pieces, messages))
        if added := added_chars(messages):
            call.added_chars, call.starts_turn = added, added.keys() == {""}
    return Sighted(call, pieces)


def attach(call: Call, found: Fingerprint) -> None:
    call.fingerprints = [found]
    is_known = found.breakpoints or (found.system is not None and found.blindness != "span")
    if call.caching is None and is_known:
        call.caching = bool(found.breakpoints)


class Utterance(NamedTuple):
    role: str  # user or assistant
    text: str


class Reader:
    """Turns the events of one file into calls. This default suits `Sighted` events."""

    def __init__(self, checkpoint: bytes | None = None) -> None:
        self.calls: list[Call] = []
        self.pieces: Pieces = {}
        self.repeats = 0  # records that restate a call
        self.unbilled = 0

    def add(self, event: Any, line: int, /) -> None:
        if isinstance(event, Unbilled):
            self.unbilled += 1
        else:
            event.call.line = line
            self.calls.append(event.call)
            self.pieces |= event.pieces

    def take_settled(self) -> list[Call]:
        """Hand over the calls that no later record can change."""
        calls, self.calls = self.calls, []
        return calls

    def take_rest(self) -> list[Call]:
        return self.take_settled()

    def checkpoint(self) -> tuple[bytes, list[int]]:
        """State to resume from, and the lines of the calls that a resumed read yields again."""
        return b"", []


class Format:
    """A log format. A claim is made on content alone, never on a file's name."""

    name: str
    version: int = 1  # raise it when the result changes: files still on disk are read again
    reader_class: ClassVar[type[Reader]] = Reader
    is_users_own = False
    has_requests_with_ids = False  # a request stands in the same record as its call's id

    def claims(self, fields: Fields) -> bool:
        """Whether a JSON object with these top-level fields is a record of this format."""
        return False

    def claims_columns(self, names: Collection[str]) -> bool:
        """Whether a CSV file with these columns, in lower case, is in this format."""
        return False

    def claims_text(self, text: bytes) -> bool:
        """Whether these whole lines, among other output, hold a record of this format."""
        return False

    def text_markers(self) -> list[bytes]:
        """For text logs: a line without any of these is other output."""
        return []

    def decode(self, record: Any) -> Any:
        """From bytes or a `Row`: an event, a list of events, or None if it is of no interest."""
        raise NotImplementedError

    def requests(self, record: Any) -> list[Request]:
        """The requests that a record holds, for the commands that read their text."""
        return []

    def texts(self, record: Any) -> dict[int, str]:
        """The text behind the hashes of fingerprints."""
        return {key: text for each in self.requests(record) for key, text in each.texts().items()}

    def utterances(self, record: Any) -> list[Utterance]:
        """What a record adds to the dialogue, in logs that hold each message once."""
        return []

    def reader(self, checkpoint: bytes | None) -> Reader:
        return self.reader_class(checkpoint)


def text_field(fields: Fields, name: str) -> str:
    """A short string field, undecoded, for telling formats apart."""
    return bytes(memoryview(fields.get(name, b""))[:64]).decode("ascii", "replace").strip('"')


@lru_cache(maxsize=256)
def project_name(folder: str | None) -> str | None:
    return folder.replace("\\", "/").rstrip("/").rpartition("/")[2] or None if folder else None


def spoken(message: Any) -> list[Utterance]:
    """The prose of a person's or a model's message. Tool calls and results are none."""
    if not isinstance(message, dict) or message.get("role") not in ("user", "assistant"):
        return []
    blocks = message_blocks(message)
    if any(block.get("type") == "tool_result" for block in blocks):
        return []
    texts = [block_text(each) for each in blocks if str(each.get("type")).endswith("text")]
    # Clients send their own context as a user's message, wrapped in a tag.
    text = "\n".join(each for each in texts if not _WRAPPED.match(each)).strip()
    return [Utterance(message["role"], text)] if text else []
