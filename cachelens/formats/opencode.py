"""OpenCode 0.5 to 1.19: its database, exports, and the older `storage/` files, one per record.

Token semantics: `input` leaves out the cache, and `output` leaves out `reasoning`. `_counts` has
the versions that differ.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.additions import ATTACHMENTS, PERSON
from cachelens.core.errors import BadRecord
from cachelens.core.names import version_numbers
from cachelens.core.records import Call, Dollars, Finding, TokenCount, digest
from cachelens.core.run_totals import Counts
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.formats.base import Format, Reader
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.formats.findings import CLEARED, SUMMARIZED
from cachelens.formats.headings import Heading
from cachelens.formats.place import Place
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.nesting import nested
from cachelens.inputs.sqlite_layout import Tables

SOURCE = "opencode"
_LAUNCHED = re.compile(rb'"sessionId":\s*"([\w-]+)"')
_OWN_PROMPT = "the call that writes a summary has a system prompt of its own"
_SUMMARIZING = Finding("system_changed", "likely", _OWN_PROMPT, _OWN_PROMPT)

# Rows come out in the shape of an export. A message is not touched when only its parts change,
# but they matter only to a later call.
_TABLES = Tables(
    columns={
        "session": ("id", "parent_id", "directory", "title", "version", "time_created"),
        "message": ("id", "session_id", "time_created", "time_updated", "data"),
        "part": ("id", "message_id", "data"),
    },
    sessions="""SELECT session_id || '', count(*), CAST(total(time_updated) AS INTEGER)
        FROM message NOT INDEXED WHERE session_id NOTNULL GROUP BY session_id""",
    records=(
        """SELECT json_object('id', :session, 'parentID', parent_id, 'directory', directory,
            'title', title, 'version', version, 'time', json_object('created', time_created))
        FROM (SELECT 1) LEFT JOIN session ON id = :session""",
        """SELECT '{"id":' || json_quote(id) || ',"info":' || coalesce(data, '') || ',"parts":['
            || coalesce((SELECT group_concat(data) FROM part WHERE message_id = message.id), '')
            || ']}'
        FROM message WHERE session_id = :session ORDER BY time_created, id""",
    ),
    unknown={"session_v2": "the sessions that OpenCode 2 keeps in it cannot be read yet"},
)


class Cache(Struct, gc=False):
    read: TokenCount = 0
    write: TokenCount = 0


class Tokens(Struct, gc=False):
    input: TokenCount = 0
    output: TokenCount = 0
    reasoning: TokenCount = 0
    cache: Cache = field(default_factory=Cache)
    total: int | None = None

    @property
    def prompt_tokens(self) -> int:
        return self.input + self.cache.read + self.cache.write


class Times(Struct, gc=False, frozen=True):
    created: float | None = None  # before the request
    completed: float | None = None  # after its tools have run
    end: float | None = None
    compacted: float | None = None  # when a tool's result was pruned


class ToolState(Struct, gc=False):
    output: Raw = Raw()
    error: Raw = Raw()
    metadata: Raw = Raw()
    time: Times = Times()


class Part(Struct, gc=False):
    type: str = ""
    text: Raw = Raw()
    synthetic: bool | None = None
    tool: str = ""
    state: ToolState | None = None
    tokens: Tokens | None = None  # of a step's end
    cost: Dollars | None = None


class _Folders(Struct, gc=False):
    cwd: str | None = None


class Info(Part, gc=False):
    """A session or a message. A file of `storage/` may hold a part, too."""

    id: str | None = None
    time: Times = Times()
    parent_id: str | None = field(default=None, name="parentID")
    directory: str | None = None
    version: str | None = None
    title: str | None = None
    role: str = ""
    session_id: str | None = field(default=None, name="sessionID")
    model_id: str | None = field(default=None, name="modelID")
    provider_id: str | None = field(default=None, name="providerID")
    mode: str | None = None  # the agent
    variant: str | None = None
    summary: Raw = Raw()  # true on a compaction's reply
    path: _Folders | None = None

    @property
    def is_summary(self) -> bool:
        return bytes(memoryview(self.summary)[:4]) == b"true"

    @property
    def is_session(self) -> bool:
        return (self.id or "").startswith("ses") and not self.role


class Record(Info, gc=False):
    """A message with its parts, an export, or else one `Info`."""

    info: Info | None = None
    parts: list[Part] = field(default_factory=list)
    messages: list[Raw] = field(default_factory=list)


class _Session:
    """Turns the messages of one session into calls."""

    def __init__(self, info: Info) -> None:
        self.info, self.thread = info, Thread()
        self._version = version_numbers(info.version)
        self._created_at = epoch_seconds(info.time.created)
        self._pruned_at: set[float] = set()
        self._compaction_seconds: float | None = None

    def calls(self, message: Info, parts: list[Part], request_id: str | None) -> Iterator[Call]:
        """Old versions keep several steps in a message, and only the last one's tokens on it."""
        if message.role != "assistant":
            for part in parts:
                self.thread.added.add(ATTACHMENTS if part.synthetic else PERSON, len(part.text))
            return
        started_at, begin = epoch_seconds(message.time.created), 0
        ends = [n for n, part in enumerate(parts) if part.tokens and part.tokens.prompt_tokens]
        steps = [(parts[end], end) for end in ends] if ends[1:] else [(message, len(parts))]
        for number, (step, end) in enumerate(steps, 1):
            call = None
            if step.tokens and step.tokens.prompt_tokens:
                call = self._call(message, step.tokens, started_at)
                call.logged_cost_usd, is_last = step.cost, number == len(steps)
                call.request_id = request_id if is_last else f"{request_id}.{number}"
                self._link(call, message)
            for part in parts[begin:end]:
                if part.state:
                    self._add_result(part.tool, part.state, call)
                    started_at = epoch_seconds(part.state.time.end) or started_at
            begin = end
            if call:
                yield call

    def _call(self, message: Info, tokens: Tokens, started_at: float | None) -> Call:
        session, counts = self.info, _counts(tokens, message.provider_id or "", self._version)
        logged = tokens.input, tokens.cache.read, tokens.cache.write, tokens.output
        return Call(
            # A fork copies messages under new ids.
            key=digest(SOURCE, message.time.created or message.id, message.model_id, logged),
            source=SOURCE,
            vantage="client",
            kind="call",
            is_copy=bool(started_at and self._created_at and started_at < self._created_at),
            session_id=session.parent_id or session.id,
            agent_id=session.id if session.parent_id else None,
            thread=session.id,
            started_at=started_at,
            model=message.model_id,
            provider=message.provider_id,
            input_tokens=counts.input_tokens,
            cache_read_tokens=counts.cache_read_tokens,
            cache_write_tokens=counts.cache_write_tokens,
            output_tokens=counts.output_tokens,
            thinking_tokens=tokens.reasoning or None,
            settings={"variant": (message.variant or "default")[:80]},
            project=project_name(session.directory or (message.path and message.path.cwd)),
            client_version=session.version,
        )

    def _link(self, call: Call, message: Info) -> None:
        thread = self.thread
        if message.is_summary:
            call.kind, call.previous_key = "compaction", thread.last_key
            call.findings, call.settings = [_SUMMARIZING], None
            thread.note(SUMMARIZED)
            ended_at = epoch_seconds(message.time.completed)
            self._compaction_seconds = seconds_between(call.started_at, ended_at)
            return
        if pruned := {each for each in self._pruned_at if each <= (call.started_at or 0)}:
            thread.note(CLEARED)
            self._pruned_at -= pruned
        thread.enter_mode(message.mode, "agent")
        call.compaction_seconds, self._compaction_seconds = self._compaction_seconds, None
        thread.extend(call)

    def _add_result(self, tool: str, state: ToolState, call: Call | None) -> None:
        self.thread.added.add_result(tool, len(state.output) + len(state.error))
        if pruned_at := epoch_seconds(state.time.compacted):
            self._pruned_at.add(pruned_at // 1)  # one pass stamps each result anew
        if call and tool == "task" and (launched := _LAUNCHED.search(state.metadata)):
            call.launched_agents = [*(call.launched_agents or ()), launched[1].decode()]


def _counts(tokens: Tokens, provider: str, version: tuple[int, ...]) -> Counts:
    """A session may outlive its `version`, so the counts must bear that out."""
    uncached, read, written = tokens.input, tokens.cache.read, tokens.cache.write
    if written or "anthropic" in provider or "bedrock" in provider:
        holds_cache = version in ((1, 3, 4), (1, 3, 5))
    else:
        holds_cache = (0, 1) < version <= (1, 0, 61) and tokens.total is None
    if holds_cache and uncached >= read + written:
        uncached -= read + written
    whole_output = tokens.output + tokens.reasoning
    output = (tokens.total or 0) - tokens.prompt_tokens
    if output not in (tokens.output, whole_output):
        could_hold = tokens.reasoning <= tokens.output and "google" not in provider
        output = tokens.output if could_hold and version < (1, 3, 16) else whole_output
    return Counts(uncached, read, written, output)


class SessionReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._session = _Session(Info())

    def add(self, record: Record, line: int, /) -> None:
        message = record.info or record
        if message.is_session:
            self._session = _Session(message)
        elif not message.role:
            self.repeats += bool(record.tokens)  # a part by itself
        elif record.info:
            if message.session_id not in (None, self._session.info.id):
                self._session = _Session(Info(id=message.session_id))
            self._bill(message, record.parts, message.id or record.id, line)
        elif message.tokens:
            self._session = _stored_session(self.place, message)
            self._bill(message, _stored_parts(self.place, self.place.path.stem), message.id, line)

    def _bill(self, message: Info, parts: list[Part], request_id: str | None, line: int) -> None:
        if message.role == "assistant" and not message.tokens:
            raise BadRecord("a reply with no `tokens`")
        calls = list(self._session.calls(message, parts, request_id))
        self.unbilled += message.role == "assistant" and not calls
        self.records_within += len(calls[1:])
        for call in calls:
            call.line = line
            if call.previous_key is None:  # what came before may be in another file
                call.continues_thread = call.thread
        self.calls += calls


def _stored_session(place: Place, message: Info) -> _Session:
    """As it was before this file's message. `storage/` has had two layouts."""
    stored = _stored_info(Place(place.path.parent / "any"))
    session = _Session(stored or Info(id=message.session_id))
    names, earlier = place.names_in("."), []
    for number in reversed(range(bisect_left(names, place.path.name))):
        info = place.json_of(names[number], Info)
        if not info or info.session_id != message.session_id:
            break
        earlier.append((info, _stored_parts(place, names[number].removesuffix(".json"))))
        if info.tokens and info.tokens.prompt_tokens and not info.is_summary:
            break
    for info, parts in reversed(earlier):
        list(session.calls(info, parts, None))
    return session


@lru_cache(maxsize=16)
def _stored_info(place: Place) -> Info | None:
    folders = ["../../info", *(f"../../session/{each}" for each in place.names_in("../../session"))]
    found = (place.json_of(f"{folder}/{place.folder_name()}.json", Info) for folder in folders)
    return next(filter(None, found), None)


def _stored_parts(place: Place, message_id: str) -> list[Part]:
    folders = f"../../part/{message_id}", f"../../part/{place.folder_name()}/{message_id}"
    files = (f"{folder}/{name}" for folder in folders for name in place.names_in(folder))
    return [part for file in files if (part := place.json_of(file, Part))]


_decode = msgspec.json.Decoder(Record).decode


class OpenCode(Format):
    reader_class = SessionReader
    tables = _TABLES
    has_heading_first = True
    can_resume = False

    def claims(self, fields: Fields) -> bool:
        if "info" in fields and ("messages" in fields or "parts" in fields):
            return b'"ses_' in bytes(fields["info"])
        if "sessionID" in fields:
            return "messageID" in fields or ("role" in fields and "time" in fields)
        return text_field(fields, "id").startswith("ses_") and fields.keys() >= {"time", "version"}

    def decode(self, record: bytes) -> Any:
        found = _decode(record)
        if found.messages:
            listed, found.messages = found.messages, []
            return [found, *nested(record, listed, _decode)]
        return found if found.info or found.is_session or found.session_id else None

    def utterances(self, record: bytes) -> list[Utterance]:
        found = msgspec.json.decode(record, type=dict[str, Any])
        messages = found.get("messages")
        return [
            said
            for each in (messages if type(messages) is list else [found])
            for said in _said(each)
        ]

    def origin(self, record: bytes) -> Origin | None:
        session = _session_in(record)
        return origin(session.id, session.directory) if session else None

    def heading(self, record: bytes) -> Heading | None:
        session = _session_in(record)
        return Heading(session.id, session.title) if session else None


def _session_in(record: bytes) -> Info | None:
    found = _decode(record)
    return info if (info := found.info or found).is_session else None


def _said(message: Any) -> list[Utterance]:
    match message:
        case {"info": {"role": role}, "parts": list(parts)}:
            typed = [each for each in parts if type(each) is dict and not each.get("synthetic")]
            return spoken({"role": role, "content": typed})
    return []
