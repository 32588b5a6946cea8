"""Gemini CLI chats: one JSON document, or lines that build one up.

Token semantics (0.27 to 0.72): `input` includes `cached`, and `output` leaves out `thoughts`.
The lines are not replayed, since a rewind or a compression discards billed messages.
A subagent's session, and the project, are known only from the folders.
"""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.additions import PERSON
from cachelens.core.records import Call, Finding, Needed, TokenCount, TotalTokens, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format, Reader
from cachelens.formats.dialogue import Origin, Utterance, spoken
from cachelens.formats.findings import CLEARED, RESUMED, REWOUND, SUMMARIZED
from cachelens.formats.headings import Heading
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.totals import adding_up
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.lenient import decoder
from cachelens.inputs.nesting import nested

SOURCE = "gemini-cli"
_CHATS = "chats"  # a project's folder holds it, and it a folder for each session's subagents
_MASKS = b"<tool_output_masked>", b"[Tool output collapsed"
_REWRITTEN = Finding("history_edit", "likely", "the client rewrote the history")
_HASH = re.compile("[0-9a-f]{64}")


class Tokens(Struct, gc=False, forbid_unknown_fields=True):
    input: TokenCount | None = 0
    output: TokenCount | None = 0
    cached: TokenCount | None = 0
    thoughts: TokenCount | None = None
    tool: TokenCount | None = None  # fetched by the provider's own tools
    total: TotalTokens | None = None

    def sums(self) -> tuple[int | None, int | None]:
        """The whole prompt and the whole output."""
        prompt = None if self.input is None else self.input + (self.tool or 0)
        output = None if self.output is None else self.output + (self.thoughts or 0)
        return adding_up(self.total, prompt, output)


class ToolCall(Struct, gc=False, rename="camel"):
    id: str = ""
    name: str = ""
    result: Raw = Raw()
    timestamp: str | None = None  # of its end
    agent_id: str | None = None


class Patch(Struct, gc=False, rename="camel"):
    session_id: str | None = None
    messages: Needed[list[Raw] | None] = None


class Edits(Struct, gc=False, rename="camel"):
    remove_ids: list[str] = field(default_factory=list)


class Entry(Struct, gc=False, rename="camel"):
    """A header, a message, or a change to the chat."""

    session_id: str | None = None
    start_time: str | None = None
    kind: str | None = None
    messages: Needed[list[Raw] | None] = None
    id: Needed[str] = ""
    type: Needed[str] = ""
    timestamp: Needed[str | None] = None  # of a reply: when it ended
    content: Raw = Raw()
    model: Needed[str | None] = None
    tokens: Needed[Tokens | None] = None
    tool_calls: list[ToolCall] | None = None
    patch: Patch | None = field(default=None, name="$set")
    edits: Edits | None = field(default=None, name="$patch")  # from 0.72, for `messages`
    rewind_to: str | None = field(default=None, name="$rewindTo")


class Rewrite(Struct, gc=False):
    """The client changed its history."""

    has_masks: bool  # in place of old tool results
    kept: set[int] | None = None  # None if only the `removed` are known
    removed: set[int] = field(default_factory=set)

    def drops(self, key: int) -> bool:
        return key in self.removed if self.kept is None else key not in self.kept


class State(Struct):
    session_id: str | None = None
    agent_id: str | None = None
    thread_name: str | None = None
    project: str | None = None
    created_at: float | None = None
    model: str | None = None  # an empty reply names none
    thread: Thread = field(default_factory=Thread)
    calls_before: dict[int, int | None] = field(default_factory=dict)  # each message's latest call
    billed: set[int] = field(default_factory=set)
    tool_ids: set[str] = field(default_factory=set)  # of the latest call, whose results were added
    launched: list[str] = field(default_factory=list)
    input_at: float | None = None


class ChatReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._state = msgspec.msgpack.decode(checkpoint, type=State) if checkpoint else State()

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.msgpack.encode(self._state), []

    def add(self, entry: Entry | Rewrite, line: int, /) -> None:
        state, thread = self._state, self._state.thread
        if isinstance(entry, Rewrite):
            self._rewrite(entry)
        elif entry.type:
            self._add_message(entry, line)
        elif entry.session_id:
            self._state = self._opened(entry)
        elif entry.patch and entry.patch.session_id:
            thread.note(RESUMED)
        elif entry.rewind_to:
            kept_key = state.calls_before.get(digest(entry.rewind_to), thread.last_key)
            if kept_key != thread.last_key:
                state.thread, state.tool_ids = Thread(kept_key, [REWOUND]), set()

    def _rewrite(self, rewrite: Rewrite) -> None:
        state, thread = self._state, self._state.thread
        if thread.last_key is not None and rewrite.drops(thread.last_key):
            # A compression restarts the chat as a resume does, and gives what it keeps new ids.
            other = CLEARED if rewrite.has_masks else _REWRITTEN
            is_compressed = RESUMED in thread.findings or SUMMARIZED in thread.findings
            state.thread = Thread(thread.last_key, [SUMMARIZED if is_compressed else other])
        elif rewrite.has_masks and rewrite.kept is None:  # a whole history shows old masks too
            thread.note(CLEARED)

    def _opened(self, header: Entry) -> State:
        place, own_id = self.place, header.session_id
        is_nested = header.kind == "subagent" and place.folder_name(1) == _CHATS
        # Older versions start a file under the same id for a subagent, and after a compression.
        state = State(own_id, None, f"{own_id} {header.start_time}")
        state.created_at = epoch_seconds(header.start_time)
        if is_nested:
            state.session_id, state.agent_id = place.folder_name(), own_id
        elif header.kind == "subagent":
            state.agent_id = state.thread_name
        if place.folder_name(is_nested) == _CHATS:
            root = place.data_of(f"{'../' * is_nested}../.project_root") or b""
            folder = place.folder_name(1 + is_nested) or ""
            name = folder[:8] if _HASH.fullmatch(folder) else folder
            state.project = project_name(root[:4096].decode(errors="replace").strip()) or name
        return state

    def _add_message(self, message: Entry, line: int) -> None:
        state = self._state
        key = digest(message.id or (message.timestamp, message.tokens and message.tokens.sums()))
        if key not in state.calls_before:
            state.calls_before[key] = state.thread.last_key
            if message.type == "user":
                state.input_at = epoch_seconds(message.timestamp)
                if not _is_tool_result(message.content):  # the tool call holds that too
                    state.thread.added.add(PERSON, len(message.content))
        if key in state.billed:
            self.repeats += 1
        elif message.tokens and message.tokens.input != 0:
            self._bill(key, message, message.tokens, line)
        elif message.tokens:
            self.unbilled += 1
        for tool in message.tool_calls or () if key == state.thread.last_key else ():
            if len(tool.result) > len("null") and tool.id not in state.tool_ids:
                state.tool_ids.add(tool.id)
                state.thread.added.add_result(tool.name, len(tool.result))
                state.input_at = epoch_seconds(tool.timestamp)
                state.launched += [tool.agent_id] if tool.agent_id else []

    def _bill(self, key: int, reply: Entry, tokens: Tokens, line: int) -> None:
        state, ended_at = self._state, epoch_seconds(reply.timestamp)
        state.thread_name = state.thread_name or f"{SOURCE}-{key >> 32:08x}"
        state.model = reply.model or state.model
        prompt_tokens, output_tokens = tokens.sums()
        call = Call(
            key=key,
            line=line,
            source=SOURCE,
            vantage="client",
            kind="call",
            is_copy=bool(ended_at and state.created_at and ended_at < state.created_at),
            request_id=reply.id or None,
            session_id=state.session_id,
            agent_id=state.agent_id,
            thread=state.thread_name,
            started_at=min(filter(None, (state.input_at, ended_at)), default=None),
            answered_at=ended_at,
            model=state.model,
            input_tokens=0,
            output_tokens=output_tokens,
            thinking_tokens=tokens.thoughts or None,
            launched_agents=state.launched or None,  # they are logged only after their own call
            project=state.project,
        )
        openai_usage.set_prompt(call, prompt_tokens, tokens.cached, 0, "`cached` is above `input`")
        state.thread.extend(call)
        state.billed.add(key)
        state.tool_ids, state.launched, state.input_at = set(), [], None
        self.calls.append(call)


def _is_tool_result(content: Raw) -> bool:
    return b'"functionResponse"' in bytes(memoryview(content)[:80])


def _has_masks(record: bytes) -> bool:
    return any(mask in record for mask in _MASKS)


_decode = decoder(Entry)


class _Summary(Struct):
    summary: str | None = None


class _SummaryLine(Struct):
    patch: _Summary = field(name="$set")


class GeminiCli(Format):
    reader_class = ChatReader
    heading_markers = (b'{"$set":{"summary"',)

    def claims(self, fields: Fields) -> bool:
        is_reply = text_field(fields, "type") == "gemini" and "id" in fields
        return is_reply or ("sessionId" in fields and "projectHash" in fields)

    def decode(self, record: bytes) -> Any:
        entry = _decode(record)
        if entry.edits:
            return Rewrite(_has_masks(record), removed=set(map(digest, entry.edits.remove_ids)))
        if not (patch := entry.patch):
            if entry.messages and entry.session_id:
                listed, entry.messages = entry.messages, None
                return [entry, *nested(record, listed, _decode)]
            return (
                entry if (entry.type and entry.id) or entry.session_id or entry.rewind_to else None
            )
        if patch.messages is None:
            return entry
        found = list(nested(record, patch.messages, _decode))
        keys = {digest(each.id) for _, each in found if isinstance(each, Entry)}
        return [*found, Rewrite(_has_masks(record), keys)]

    def utterances(self, record: bytes) -> list[Utterance]:
        entry = msgspec.json.decode(record, type=dict[str, Any])
        if type(messages := entry.get("messages")) is list:
            return [said for each in messages for said in _said(each)]
        return [] if entry.get("toolCalls") else _said(entry)  # it has a line without them, too

    def origin(self, record: bytes) -> Origin | None:
        session_id = _decode(record).session_id
        return Origin(session_id, None) if session_id else None

    def heading(self, record: bytes) -> Heading:
        return Heading(None, msgspec.json.decode(record, type=_SummaryLine).patch.summary)


def _said(message: Any) -> list[Utterance]:
    match message:
        case {"type": "user" | "gemini" as kind, "content": str() | list() as content}:
            parts = [{"text": content}] if isinstance(content, str) else content
            blocks = [
                each | {"type": "text"} for each in parts if type(each) is dict and "text" in each
            ]
            return spoken({"role": "user" if kind == "user" else "assistant", "content": blocks})
    return []
