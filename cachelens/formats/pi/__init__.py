"""Pi sessions, legacy (a list) and version 3 (a tree), and OpenClaw's, which have the same lines.

Token semantics (Pi 1.10, December 2026): `input` excludes cache reads and writes, for every
provider.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from cachelens.core.additions import PERSON, Additions
from cachelens.core.records import Call, Finding, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format, NeedsFullRead, Reader
from cachelens.formats.dialogue import Origin, Utterance, origin, spoken
from cachelens.formats.findings import REWOUND, SUMMARIZED
from cachelens.formats.headings import Heading
from cachelens.formats.pi import openclaw
from cachelens.formats.pi.entries import Entry, Message, Usage
from cachelens.formats.projects import project_name
from cachelens.formats.wire.totals import adding_up
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.lenient import decoder

SOURCE = "pi"
_CHECKPOINT_ENTRIES = 16
_LEGACY_KINDS = ("session", "message", "compaction", "model_change", "thinking_level_change")
_CONTEXT_EDITED = Finding("history_edit", "likely", "an extension edited the history")


class Context(Struct, gc=False):
    """What a request that continues from an entry inherits."""

    previous_key: int | None = None
    provider: str | None = None
    model: str | None = None
    thinking: str | None = None
    findings: tuple[Finding, ...] = ()
    added: Additions = field(default_factory=Additions)


class State(Struct):
    session_id: str | None = None
    project: str | None = None
    forked_at: float | None = None
    last: Context = field(default_factory=Context)
    contexts: dict[str, Context] = field(default_factory=dict)
    last_key: int | None = None
    is_partial: bool = False
    is_openclaws: bool = False  # a line has shown it
    is_subagent: bool = False


class SessionReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._state = msgspec.msgpack.decode(checkpoint, type=State) if checkpoint else State()

    def add(self, entry: Entry, line: int) -> None:
        if entry.type == "session":
            is_fork = entry.parent_session or entry.branched_from
            self._state = State(
                entry.id,
                project_name(entry.cwd),
                epoch_seconds(entry.timestamp) if is_fork else None,
                Context(thinking=entry.thinking_level),
            )
            return
        state = self._state
        state.is_openclaws = state.is_openclaws or openclaw.is_marked(entry)
        state.is_subagent = state.is_subagent or openclaw.briefs_subagent(entry.message)
        state.last = self._after(entry, line, self._parent(entry))
        if entry.id:
            state.contexts[entry.id] = state.last

    def checkpoint(self) -> tuple[bytes, list[int]]:
        state = self._state
        recent = list(islice(reversed(state.contexts.items()), _CHECKPOINT_ENTRIES))
        is_partial = state.is_partial or len(recent) < len(state.contexts)
        kept = replace(state, contexts=dict(reversed(recent)), is_partial=is_partial)
        return msgspec.msgpack.encode(kept), []

    def _source(self) -> str:
        is_openclaws = self._state.is_openclaws or openclaw.is_own_place(self.place)
        return openclaw.SOURCE if is_openclaws else SOURCE

    def _parent(self, entry: Entry) -> Context:
        state = self._state
        if entry.parent_id is None:
            return Context()
        if entry.parent_id and entry.parent_id not in state.contexts and state.is_partial:
            raise NeedsFullRead
        return state.contexts.get(entry.parent_id, state.last)

    def _after(self, entry: Entry, line: int, context: Context) -> Context:
        match entry.type:
            case "message" if entry.message:
                return self._after_message(entry, entry.message, line, context)
            case "thinking_level_change":
                return replace(context, thinking=entry.thinking_level)
            case "model_change":
                return replace(context, provider=entry.provider, model=entry.model_id)
            case "context_edit":
                return _noting(context, _CONTEXT_EDITED)
            case "reset":  # OpenClaw begins a new conversation in the same session
                return Context(None, context.provider, context.model, context.thinking)
        # Pi logs the calls of a compaction as one sum, which is billed and not diagnosed.
        call = entry.usage and self._bill(entry, entry.usage, line, context)
        if call and entry.kind == "cache_warm":
            call.kind = "keepalive"
            call.previous_key = context.previous_key
            self._state.last_key = call.key
            context = replace(context, previous_key=call.key)
        return _noting(context, SUMMARIZED) if entry.type == "compaction" else context

    def _after_message(
        self, entry: Entry, message: Message, line: int, context: Context
    ) -> Context:
        call = message.usage and self._bill(entry, message.usage, line, context)
        if message.role == "system":
            return reduce(_noting, _patch_findings(message), context)
        if message.role != "assistant":
            added, chars = context.added.copy(), _content_chars(message.content)
            if message.tool_name or message.role == "bashExecution":
                added.add_result(message.tool_name or "bash", chars)
            else:
                added.add(PERSON, chars)
            return replace(context, added=added)
        if not call:
            return context
        if openclaw.is_mirrored(message):
            openclaw.make_sum_of_turn(call, message)
            return Context(None, call.provider, call.model, context.thinking)
        thinking = message.thinking_level or context.thinking
        is_rewind = context.previous_key not in (None, self._state.last_key)
        call.kind = "call"
        call.previous_key = context.previous_key
        call.settings = {"thinking": thinking} if thinking else None
        call.findings = [*context.findings, *[REWOUND] * is_rewind] or None
        context.added.put_on(call)
        call.starts_turn = PERSON in context.added.chars
        self._state.last_key = call.key
        return Context(call.key, call.provider, call.model, thinking)

    def _bill(self, entry: Entry, usage: Usage, line: int, context: Context) -> Call | None:
        cached = (usage.cache_read or 0) + (usage.cache_write or 0)
        if not (usage.input or cached or (usage.input is None and usage.output)):
            self.unbilled += 1  # aborted before the provider counted anything
            return None
        state = self._state
        message = entry.message or Message(provider=entry.provider, model=entry.model)
        ended_at = epoch_seconds(entry.timestamp)
        started_at = epoch_seconds(message.timestamp) or ended_at
        counts = (usage.input, usage.cache_read, usage.cache_write, usage.output)
        prompt_tokens = None if usage.input is None else usage.input + cached
        _, output_tokens = adding_up(
            usage.total_tokens, prompt_tokens, usage.output, of_prompt=[cached]
        )
        call = Call(
            key=digest(message.response_id or (started_at or line, message.model, counts)),
            line=line,
            source=self._source(),
            vantage="client",
            kind="summary",
            is_copy=bool(state.forked_at and ended_at and ended_at < state.forked_at),
            request_id=message.response_id,
            session_id=state.session_id,
            # A subagent's transcript does not name its parent, so it is a session of its own.
            agent_id=state.session_id if state.is_subagent else None,
            thread=str(state.session_id),
            started_at=started_at,
            answered_at=ended_at,
            model=message.model or context.model,
            provider=message.provider or context.provider,
            input_tokens=usage.input or 0,
            lacks_input_count=usage.input is None,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            long_write_tokens=usage.long_write and min(usage.long_write, usage.cache_write or 0),
            output_tokens=output_tokens,
            thinking_tokens=usage.reasoning or usage.reasoning_tokens or None,
            logged_cost_usd=usage.cost.total if usage.cost else None,
            logged_write_usd=usage.cost.cache_write if usage.cost else None,
            project=state.project,
        )
        self.calls.append(call)
        return call


def _patch_findings(patch: Message) -> Iterator[Finding]:
    """Only likely: newer models take such patches without losing the cache."""
    for tools, verb in ((patch.tools_added, "added"), (patch.tools_removed, "removed")):
        if tools:
            evidence = f"tool `{tools[0].name[:80]}` {verb}"
            more = f", with {len(tools) - 1} more" if tools[1:] else ""
            yield Finding("tools_changed", "likely", evidence + more, evidence)
    if patch.sections:
        evidence = f"the system prompt's section `{next(iter(patch.sections))[:80]}` changed"
        yield Finding("system_changed", "likely", evidence, evidence)


def _content_chars(content: Raw) -> int:
    # An image costs about 1,500 tokens, whatever the size of its base64.
    return min(len(content), 6000) if b'"type":"image"' in bytes(content) else len(content)


def _noting(context: Context, finding: Finding) -> Context:
    if finding in context.findings:
        return context
    return replace(context, findings=(*context.findings, finding))


_decode = decoder(Entry)


class _Naming(Struct):
    type: str
    name: str | None = None


class Pi(Format):
    reader_class = SessionReader
    heading_markers = (b'"session_info"',)

    def claims(self, fields: Fields) -> bool:
        kind = text_field(fields, "type")
        if kind == "session":
            return "cwd" in fields and "id" in fields
        kinds = ("message", "compaction", "branch_summary", "model_change", "usage")
        is_entry = (kind in kinds and "parentId" in fields) or kind == "thinking_level_change"
        is_legacy = kind in kinds and ("message" in fields or "tokensBefore" in fields)
        return "timestamp" in fields and (is_entry or is_legacy)

    def decode(self, record: bytes) -> Entry | None:
        entry = _decode(record)
        is_own = entry.parent_id != "" or entry.usage or entry.type in _LEGACY_KINDS
        return entry if is_own and entry.type else None

    def utterances(self, record: bytes) -> list[Utterance]:
        return spoken(msgspec.json.decode(record, type=dict[str, Any]).get("message"))

    def origin(self, record: bytes) -> Origin | None:
        entry = _decode(record)
        return origin(entry.id, entry.cwd) if entry.type == "session" else None

    def heading(self, record: bytes) -> Heading | None:
        naming = msgspec.json.decode(record, type=_Naming)
        return Heading(None, naming.name) if naming.type == "session_info" else None
