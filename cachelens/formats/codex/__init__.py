"""Codex CLI rollouts.

Token semantics (Codex 0.118 to 0.154): OpenAI's, under flat names. Amounts come from
`last_token_usage`; the running total only shows repeats. From 0.154 a `token_usage_record` comes
before each, and a compaction has only that.
"""

from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.additions import ATTACHMENTS, INSTRUCTIONS, PERSON, SKILLS, Additions
from cachelens.core.records import Call, Needed, TokenCount, TotalTokens, digest
from cachelens.core.timestamps import epoch_seconds, seconds_between
from cachelens.formats.base import Format, Reader
from cachelens.formats.codex.limits import readings
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.formats.findings import SUMMARIZED
from cachelens.formats.headings import Heading
from cachelens.formats.limits import Reading, limit_total
from cachelens.formats.pi import openclaw
from cachelens.formats.projects import project_name
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.totals import adding_up
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.lenient import decoder

SOURCE = "codex"
_TOO_MUCH_CACHED = "`cached_input_tokens` is larger than `input_tokens`"
_KINDS = (
    *("session_meta", "turn_context", "response_item", "event_msg"),
    *("compacted", "token_usage_record"),
)
# A fork writes its parent's history in one burst. No model answers this fast.
_MAX_REPLAY_STEP_SECONDS = 0.5
_MAX_OPEN_TOOL_CALLS = 64
# What the client sends in a message of its own, by how that begins.
_OPENINGS = {
    b'"# AGENTS.md instructions': INSTRUCTIONS,
    b'"<skill': SKILLS,
    b'"<environment_context>': ATTACHMENTS,
}


class Usage(Struct, gc=False, forbid_unknown_fields=True):
    input_tokens: TokenCount = 0
    cached_input_tokens: TokenCount | None = 0
    cache_write_input_tokens: TokenCount | None = 0
    output_tokens: TokenCount | None = 0
    reasoning_output_tokens: TokenCount | None = None
    total_tokens: TotalTokens | None = None

    def identity(self) -> str:
        """Part of a key, so it must not change when a field is added."""
        counts = (f"{name}={getattr(self, name)}" for name in self.__struct_fields__[:4])
        return f"Usage({', '.join(counts)})"


class Info(Struct, gc=False):
    total_token_usage: Needed[dict[str, Any]] = field(default_factory=dict)
    last_token_usage: Needed[Usage | None] = None


class ThreadSettings(Struct, gc=False):
    service_tier: str | None = None


class Payload(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    forked_from_id: str | None = None
    cwd: str | None = None
    originator: str | None = None
    cli_version: str | None = None
    model_provider: str | None = None
    git: dict[str, Any] | None = None
    model: Needed[str | None] = None
    effort: str | None = None
    thread_settings: ThreadSettings | None = None
    info: Needed[Info | None] = None
    response_id: Needed[str | None] = None
    usage: Needed[Usage | None] = None
    role: str | None = None
    name: str | None = None
    call_id: str | None = None
    content: Raw = Raw()
    output: Raw = Raw()
    rate_limits: Raw = Raw()


class Line(Struct, gc=False):
    type: Needed[str] = ""
    timestamp: Needed[str | None] = None
    payload: Needed[Payload] = field(default_factory=Payload)


class State(Struct):
    session: Payload | None = None
    family: str | None = None  # the session that all forks descend from
    replayed_until: float | None = None
    model: str | None = None
    effort: str | None = None
    service_tier: str | None = None
    last_total: int | None = None
    last_key: int | None = None
    last_limits: int | None = None  # a digest: nearly every token count repeats them
    recorded: Call | None = None  # from a usage record, while its token count may still follow
    last_usage: Usage | None = None  # of that, or of a token count whose record may still follow
    own_thread: str | None = None  # in a file that has lost its first line
    is_compacted: bool = False
    compaction_seconds: float | None = None
    active_at: float | None = None  # when a task last began, or the conversation last grew
    tool_names: dict[str, str] = field(default_factory=dict)
    # Input since the last response began; and the same, frozen when this one began.
    input_at: float | None = None
    added: Additions = field(default_factory=Additions)
    response: tuple[float | None, float | None, Additions] | None = None

    @property
    def source(self) -> str:
        """OpenClaw runs Codex with settings of its own, so advice for Codex would not reach it."""
        is_openclaws = self.session and self.session.originator == openclaw.SOURCE
        return openclaw.SOURCE if is_openclaws else SOURCE


class RolloutReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._state = msgspec.json.decode(checkpoint, type=State) if checkpoint else State()

    def checkpoint(self) -> tuple[bytes, list[int]]:
        recorded = self._state.recorded
        return msgspec.json.encode(self._state), [recorded.line] if recorded else []

    def take_rest(self) -> list[Call]:
        if (recorded := self._state.recorded) and recorded.kind == "call":
            recorded.vantage = "echo"  # a longer copy of the file has it under its lasting key
        self._settle_recorded()
        return self.take_settled()

    def add(self, line: Line, number: int, /) -> None:
        state, payload, at = self._state, line.payload, epoch_seconds(line.timestamp)
        if state.replayed_until and at:
            is_burst = at - state.replayed_until < _MAX_REPLAY_STEP_SECONDS
            state.replayed_until = at if is_burst else None
        if line.type == "session_meta":
            self._add_header(payload, at)
        elif line.type == "turn_context":
            state.model, state.effort = payload.model or state.model, payload.effort
        elif line.type == "compacted":
            state.is_compacted = True
            state.compaction_seconds = seconds_between(state.active_at, at)
            if state.recorded:
                state.recorded.kind = "compaction"
        elif line.type == "token_usage_record" and payload.usage:
            self._add_record(payload.response_id, payload.usage, at, number)
        elif line.type == "response_item":
            self._add_item(payload, at)
            state.active_at = at
        elif payload.type == "task_started":
            state.active_at = at
        elif payload.thread_settings:
            state.service_tier = payload.thread_settings.service_tier
        elif payload.info and payload.info.last_token_usage:
            self._add_usage(payload.info, payload.info.last_token_usage, at, number)
        if len(payload.rate_limits) and at and not state.replayed_until:
            self._add_limits(payload.rate_limits, at, number)

    def _add_limits(self, logged: Raw, at: float, number: int) -> None:
        state, seen = self._state, digest(bytes(logged))
        if seen != state.last_limits and state.session and state.session.id:
            state.last_limits = seen
            found = readings(logged, Reading(state.source, state.session.id, at))
            self.calls += (limit_total(each, number) for each in found)

    def _add_header(self, header: Payload, at: float | None) -> None:
        state = self._state
        has_calls = state.last_key is not None or state.recorded is not None
        if has_calls and not state.replayed_until and header.id != (state.session or Payload()).id:
            self._settle_recorded()
            state = self._state = State()  # another rollout, joined to this one
        if state.session is None:
            header.content = header.output = header.rate_limits = Raw(b"null")
            header.git = {"branch": (header.git or {}).get("branch")}
            state.session = header
            state.replayed_until = at if header.forked_from_id else None
        if state.last_total is None:
            state.family = header.forked_from_id or header.id

    def _add_item(self, item: Payload, at: float | None) -> None:
        state = self._state
        if len(item.output) or item.role in ("user", "developer"):
            chars = len(item.output) + len(item.content)
            if item.call_id:
                state.added.add_result(state.tool_names.pop(item.call_id, "unknown tool"), chars)
            else:
                state.added.add(PERSON, 0)  # whoever wrote it, it starts a turn
                state.added.add(_sender(item), chars)
            state.input_at = at
            return
        if state.response is None or PERSON in state.added.chars:  # the last one was interrupted
            state.response = state.input_at, at, state.added
            state.input_at, state.added = None, Additions()
        if item.call_id and item.name and len(state.tool_names) < _MAX_OPEN_TOOL_CALLS:
            state.tool_names[item.call_id] = item.name

    def _add_record(
        self, response_id: str | None, usage: Usage, at: float | None, number: int
    ) -> None:
        state, recorded = self._state, self._state.recorded
        is_known = _is_same(usage, state.last_usage) and (
            not recorded or recorded.request_id == response_id
        )
        if is_known or not usage.input_tokens:
            self.repeats += 1
            return
        self._settle_recorded()
        state.recorded = self._call(
            digest(response_id or f"({at}, {usage.identity()})"), usage, at, number
        )
        state.recorded.request_id, state.last_usage = response_id, usage

    def _add_usage(self, info: Info, usage: Usage, at: float | None, number: int) -> None:
        state = self._state
        counts = ("input_tokens", "cached_input_tokens", "output_tokens")
        total = digest(*(info.total_token_usage.get(name) for name in counts))
        if total == state.last_total or not usage.input_tokens:
            self.repeats += 1
            return
        key = digest(state.family, total, usage.input_tokens, usage.output_tokens)
        if (call := state.recorded) and _is_same(usage, state.last_usage):
            self.repeats += 1
            call.key, call.line, state.recorded, state.last_usage = key, number, None, None
        else:
            self._settle_recorded()
            call, state.last_usage = self._call(key, usage, at, number), usage
        self.calls.append(call)
        state.last_total, state.last_key = total, key

    def _settle_recorded(self) -> None:
        state = self._state
        if state.recorded:
            self.calls.append(state.recorded)
            state.last_key, state.recorded = state.recorded.key, None

    def _call(self, key: int, usage: Usage, at: float | None, number: int) -> Call:
        state = self._state
        state.own_thread = state.own_thread or f"{SOURCE}-{key >> 32:08x}"
        session, is_copy = state.session or Payload(), state.replayed_until is not None
        started_at, answered_at, added = state.response or (state.input_at, at, Additions())
        session_id = session.forked_from_id if is_copy else session.id
        branch = (session.git or {}).get("branch")
        call = Call(
            key=key,
            line=number,
            source=state.source,
            # Without the session's id, the key is not the one that a whole copy gives.
            vantage="client" if state.session else "echo",
            kind="call",
            is_copy=is_copy,
            session_id=session_id,
            thread=session_id or state.own_thread,
            previous_key=state.last_key,
            # Replayed events carry the time of the fork.
            started_at=None if is_copy else started_at or answered_at,
            answered_at=None if is_copy else answered_at,
            model=state.model,
            provider=session.model_provider,
            service_tier=state.service_tier,
            input_tokens=0,
            output_tokens=adding_up(usage.total_tokens, usage.input_tokens, usage.output_tokens)[1],
            thinking_tokens=usage.reasoning_output_tokens or None,
            settings={"effort": state.effort} if state.effort else None,
            findings=[SUMMARIZED] if state.is_compacted else None,
            compaction_seconds=None if is_copy else state.compaction_seconds,
            starts_turn=PERSON in added.chars,
            project=project_name(session.cwd),
            branch=str(branch) if branch else None,
            client_version=session.cli_version,
        )
        read, written = usage.cached_input_tokens, usage.cache_write_input_tokens
        openai_usage.set_prompt(call, usage.input_tokens, read, written, _TOO_MUCH_CACHED)
        added.put_on(call)
        state.is_compacted, state.compaction_seconds, state.response = False, None, None
        return call


def _sender(message: Payload) -> str:
    head = bytes(memoryview(message.content)[:80])
    other = PERSON if message.role == "user" else ATTACHMENTS
    return next((source for opening, source in _OPENINGS.items() if opening in head), other)


def _is_same(usage: Usage, other: Usage | None) -> bool:
    counts = usage.input_tokens, usage.output_tokens
    return other is not None and counts == (other.input_tokens, other.output_tokens)


_decode = decoder(Line)


class _Naming(Struct):
    thread_id: str | None = None
    thread_name: str | None = None


class _NamingLine(Struct):
    payload: _Naming


class Codex(Format):
    reader_class = RolloutReader
    heading_markers = (b'"thread_name_updated"',)

    def claims(self, fields: Fields) -> bool:
        return "payload" in fields and text_field(fields, "type") in _KINDS

    def decode(self, record: bytes) -> Line | None:
        line = _decode(record)
        return line if line.type in _KINDS else None

    def utterances(self, record: bytes) -> list[Utterance]:
        return spoken(msgspec.json.decode(record, type=dict[str, Any]).get("payload"))

    def origin(self, record: bytes) -> Origin | None:
        line = self.decode(record)
        is_header = line and line.type == "session_meta"
        return origin(line.payload.id, line.payload.cwd) if line and is_header else None

    def heading(self, record: bytes) -> Heading:
        naming = msgspec.json.decode(record, type=_NamingLine).payload
        return Heading(naming.thread_id, naming.thread_name)
