"""What a log format provides.

Reading has two steps, so that one huge file can use every core. `Format.decode` turns one record
into an event and knows nothing of its neighbours. `Reader.add` takes the events in file order.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:  # a run with nothing to read needs none of these
    from cachelens.core.fingerprints import Pieces
    from cachelens.core.records import Call
    from cachelens.formats.dialogue import Origin, Utterance
    from cachelens.formats.headings import Heading
    from cachelens.formats.place import Place
    from cachelens.formats.wire.requests import Request
    from cachelens.inputs.json_scan import Fields
    from cachelens.inputs.sqlite_layout import Tables


class NeedsFullRead(Exception):
    """A resumed read met a reference to a line that its checkpoint does not cover."""


class Reader:
    """Turns the events of one file into calls."""

    place: Place  # set before the first event

    def __init__(self, checkpoint: bytes | None = None) -> None:
        self.calls: list[Call] = []
        self.pieces: Pieces = {}
        self.repeats = 0  # records that restate a call
        self.unbilled = 0
        self.records_within = 0  # that only the reader found, in another record
        self.fields: dict[str, str] = {}  # that were found and not given: the first path of each

    def add(self, event: Any, line: int, /) -> None:
        raise NotImplementedError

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

    name: str  # the registry gives both
    version: int
    reader_class: ClassVar[type[Reader]]
    is_users_own = False
    is_fallback = False  # it claims by a loose shape, so only what no other format claims
    can_resume = True  # its reader keeps a checkpoint, or needs none
    can_be_joined = True  # to another log, by `cat`
    has_requests_with_ids = False  # a request stands in the same record as its call's id
    heading_markers: ClassVar[tuple[bytes, ...]] = ()  # one is early in each line with a heading
    has_heading_first = False  # in its first record, in place of such lines
    tables: ClassVar[tuple[Tables, ...]] = ()  # if the client keeps a SQLite database

    def loaded(self) -> Format:
        """The format that does the work. See `formats.Listed`."""
        return self

    def claims(self, fields: Fields) -> bool:
        """Whether a JSON object with these top-level fields is a record of this format."""
        return False

    def claims_columns(self, names: Collection[str]) -> bool:
        """Whether a CSV file with these columns, in lower case, is in this format."""
        return False

    def claims_list(self, name: str) -> bool:
        """Whether a YAML file whose records stand in a list of this name is in this format."""
        return False

    def claims_text(self, text: bytes) -> bool:
        """Whether these whole lines, among other output, hold a record of this format."""
        return False

    def reads(self, other: Format) -> bool:
        """Whether `decode` understands the records that `other` claims."""
        return other is self

    def text_markers(self) -> list[bytes]:
        """For text logs: a line without any of these is other output."""
        return []

    def decode(self, record: Any) -> Any:
        """From bytes or a `Row`: an event, a list of events, or None if it is of no interest.

        A document gives the records in its list through `inputs.nesting.nested`.
        """
        raise NotImplementedError

    def plain_rows(self, names: Sequence[str]) -> str | None:
        """For a CSV file with these columns, the query that `reading/bulk.py` describes.

        It reads `cells`, with `line` and `cell_0` and so on, and gives one row for each: `line`,
        `context` (null unless it is plain), `request_id` (without spaces) and fields of its call.
        """
        return None

    def requests(self, record: Any) -> list[Request]:
        """The requests that a record holds, for the commands that read their text."""
        return []

    def texts(self, record: Any) -> dict[int, str]:
        """The text behind the hashes of fingerprints."""
        return {key: text for each in self.requests(record) for key, text in each.texts().items()}

    def utterances(self, record: Any) -> list[Utterance]:
        """What a record adds to the dialogue, in logs that hold each message once."""
        return []

    def origin(self, record: Any) -> Origin | None:
        """None if the record does not say."""
        return None

    def heading(self, record: bytes) -> Heading | None:
        return None

    def reader(self, checkpoint: bytes | None) -> Reader:
        return self.reader_class(checkpoint)
