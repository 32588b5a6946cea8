"""Pairs the lines of an application's own log into calls and threads."""

import re
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import Fingerprint, Pieces
from cachelens.core.records import MAX_TOKENS, Call, digest, dollars
from cachelens.core.timestamps import Moment
from cachelens.core.turns import follows, history_change, starts_anew
from cachelens.formats.base import Format, Reader
from cachelens.formats.defined.definition import Definition
from cachelens.formats.equal_records import EqualRecords
from cachelens.formats.sightings import attach

_COUNT = re.compile(r"(\d{1,12}|\d{1,3}(?:[,_]\d{3}){1,3})(?:\.0{1,2})?", re.ASCII)
_SWITCH = {
    **dict.fromkeys(("on", "true", "yes", "1", "enabled", "5m", "1h"), True),
    **dict.fromkeys(("off", "false", "no", "0", "disabled", "none"), False),
}
# A label is one short word. From Thai on, scripts leave no space between the words of a sentence.
_LABEL = re.compile(r"[^\s\u0e00-\U0010ffff]{0,64}")
_PRIVATE_NAME = re.compile(
    r"(?:^|[_.-])(?:said|text|message|msg|prompt|content|query|reply|utterance|transcript"
    r"|key|apikey|token|secret|password|passwd|pwd|auth|authorization|cookie)$"
)


class Entry(NamedTuple):
    is_usage: bool  # else it announces the call
    tag: str | None
    moment: Moment | None
    values: dict[str, str]
    is_whole: bool = True  # the line ended in a newline
    request: tuple[Fingerprint, Pieces] | None = None
    record_digest: int | None = None


class Conversation(Struct):
    name: str
    last_key: int
    turns: int | None


class State(Struct):
    announced: dict[str, Entry] = field(default_factory=dict)
    conversations: dict[str, Conversation] = field(default_factory=dict)
    history_digest: int = 0  # of all entries so far: the identity of a call with no time
    equal_records: EqualRecords = field(default_factory=EqualRecords)
    usage_field_count: int = 0


class DefinedFormat(Format):
    def __init__(self, definition: Definition) -> None:
        self.definition = definition

    def reader(self, checkpoint: bytes | None) -> Reader:
        return AppLogReader(self.definition, checkpoint)


class AppLogReader(Reader):
    def __init__(self, definition: Definition, checkpoint: bytes | None) -> None:
        super().__init__()
        self._definition = definition
        self._names = names = definition.fields
        named = [value for value in msgspec.structs.astuple(names) if isinstance(value, str)]
        self._known = {*named, *names.other_estimates}
        self._state = msgspec.msgpack.decode(checkpoint, type=State) if checkpoint else State()

    def checkpoint(self) -> tuple[bytes, list[int]]:
        return msgspec.msgpack.encode(self._state), []

    def add(self, entry: Entry, line: int) -> None:
        state = self._state
        state.history_digest = digest(state.history_digest, entry.tag, sorted(entry.values.items()))
        if not entry.is_usage:
            # It may wait in a checkpoint, and so in the ledger.
            kept = {name: value for name, value in entry.values.items() if name in self._known}
            kept |= self._labels(entry.values)
            state.announced[self._stream(entry.tag, kept)] = entry._replace(values=kept)
            return
        before = self._take_announcement(entry)
        if not entry.is_whole and len(entry.values) < state.usage_field_count:
            raise BadRecord("the line is cut off")
        state.usage_field_count = len(entry.values)
        values = {**before.values, **entry.values} if before else entry.values
        call = self._call(entry, values, (before and before.moment) or entry.moment)
        call.line, call.record_digest = line, entry.record_digest
        if entry.request:
            attach(call, entry.request[0])
            self.pieces |= entry.request[1]
        self._thread(call, self._stream(entry.tag, values))
        self.calls.append(call)

    def _stream(self, tag: str | None, values: dict[str, str]) -> str:
        parts = tag, values.get(self._names.policy or ""), values.get(self._names.session or "")
        return "/".join(part for part in parts if part)

    def _take_announcement(self, usage: Entry) -> Entry | None:
        announced = self._state.announced
        stream = self._stream(usage.tag, usage.values)
        if stream not in announced:
            # Either line may leave out the policy or the session.
            recent = zip(range(64), reversed(announced.items()), strict=False)
            fitting = [
                name
                for _, (name, before) in recent
                if before.tag == usage.tag
                and self._stream(usage.tag, {**before.values, **usage.values})
                == self._stream(usage.tag, {**usage.values, **before.values})
            ]
            stream = fitting[0] if fitting else stream
        return announced.pop(stream, None)

    def _call(self, usage: Entry, values: dict[str, str], started: Moment | None) -> Call:
        names = self._names

        def text(name: str | None) -> str | None:
            return values.get(name or "") or None

        read = _count(values, names.cache_read_tokens)
        written = _count(values, names.cache_write_tokens)
        long_write = _count(values, names.cache_write_1h_tokens)
        estimates = [_estimate(values, name) for name in names.other_estimates]
        system_estimate = _estimate(values, names.system_estimate)
        is_estimated = bool(estimates) and None not in estimates
        switch = (text(names.caching) or "").lower()
        return Call(
            key=self._key(usage, text(names.request_id)),
            source=self._definition.name,
            vantage="app",
            kind="call",
            request_id=text(names.request_id),
            session_id=text(names.session),
            started_at=started.seconds if started else None,
            answered_at=usage.moment.seconds if usage.moment else None,
            is_local_time=bool(started and not started.has_zone),
            model=text(names.model),
            provider=text(names.provider),
            deployment=text(names.deployment),
            input_tokens=self._uncached(values, (read or 0) + (written or 0)),
            cache_read_tokens=read,
            cache_write_tokens=written,
            long_write_tokens=long_write and min(long_write, written or 0),
            output_tokens=_count(values, names.output_tokens),
            logged_cost_usd=dollars(text(names.cost_usd)),
            estimated_tokens=sum(filter(None, (system_estimate, *estimates)))
            if is_estimated
            else None,
            base_tokens=system_estimate,
            caching=_SWITCH.get(switch),
            turns=_count(values, names.turns),
            starts_turn=True,
            project=text(names.project),
            policy=text(names.policy),
            user=text(names.user),
            team=text(names.team),
            labels=self._labels(values) or None,
        )

    def _labels(self, values: dict[str, str]) -> dict[str, str]:
        return {
            name: value
            for name, value in values.items()
            if name not in self._known
            and name not in self._names.ignore
            and _LABEL.fullmatch(value)
            and not _PRIVATE_NAME.search(name)
        }

    def _uncached(self, values: dict[str, str], cached: int) -> int:
        names = self._names
        uncached, prompt = _count(values, names.input_tokens), _count(values, names.prompt_tokens)
        if prompt is None:
            if uncached is None:
                raise BadRecord(f"`{names.input_tokens or names.prompt_tokens}` is missing")
            return uncached
        if prompt < cached or uncached not in (None, prompt - cached):
            raise BadRecord(f"`{names.prompt_tokens}` is not the sum of input, reads and writes")
        return prompt - cached

    def _key(self, usage: Entry, request_id: str | None) -> int:
        state = self._state
        if request_id:
            return digest(request_id)
        if usage.moment is None:
            return state.history_digest
        key = digest(usage.moment.seconds, usage.tag, sorted(usage.values.items()))
        return state.equal_records.own_key(key, usage.moment.seconds)

    def _thread(self, call: Call, stream: str) -> None:
        if call.turns is None:
            call.session_id = call.session_id or stream or None
            return
        last = self._state.conversations.get(stream)
        turns, last_turns = call.turns, (last and last.turns) or 0
        if last is None or starts_anew(last_turns, turns):
            name = f"{stream or self._definition.name}-{call.key >> 40:06x}"
        else:
            name = last.name
            if follows(last_turns, turns):
                call.previous_key = last.last_key
                call.findings = history_change(last_turns, turns)
        call.thread = name
        call.session_id = call.session_id or name
        self._state.conversations[stream] = Conversation(name, call.key, turns)


def _count(values: dict[str, str], name: str | None) -> int | None:
    text = values.get(name or "")
    if text is None or text.lower() in ("none", "null"):
        return None
    match = _COUNT.fullmatch(text)
    if not match or (count := int(match[1].replace(",", ""))) > MAX_TOKENS:
        raise BadRecord(f"`{name}` is `{text[:20]}`; expected a count from 0 to {MAX_TOKENS:,}")
    return count


def _estimate(values: dict[str, str], name: str | None) -> int | None:
    """A guess that cannot be read costs only the guess, not the call."""
    try:
        return _count(values, name)
    except BadRecord:
        return None
