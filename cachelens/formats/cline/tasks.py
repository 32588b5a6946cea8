"""The `ui_messages.json` of a task of Cline or Roo Code: what their panel shows, as one array."""

import re

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_SUM_TOKENS, MAX_TOKENS, Call
from cachelens.formats.base import Format, Reader
from cachelens.formats.cline.calls import Task
from cachelens.formats.cline.entries import (
    OLD_END,
    REQUEST,
    SUMS,
    Counted,
    Entry,
    Event,
    model_in,
)
from cachelens.inputs.json_scan import Fields, repaired, text_field
from cachelens.inputs.lenient import decoder

_FOLDER = re.compile(r"# Current Work\w+ Directory \((.{1,500}?)\) Files")


class TaskReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._tasks: list[list[Event]] = [[]]  # several where files were joined
        self._request: Event | None = None
        self._summed_tokens = 0

    def add(self, event: Event, line: int, /) -> None:
        event.line, kind, counted = line, event.entry.say, event.counted
        if kind in SUMS and counted:
            tokens = counted.tokens_in + counted.cached_tokens + (counted.tokens_out or 0)
            if self._summed_tokens + tokens > MAX_SUM_TOKENS:
                raise BadRecord(f"the task's sums hold over {MAX_SUM_TOKENS:,} tokens")
            self._summed_tokens += tokens
        if kind == "task":
            self._tasks.append([])
        if kind == OLD_END and self._request:
            self._request.counted = counted
            return
        self._request = event if kind == REQUEST else self._request
        self._tasks[-1].append(event)

    def take_rest(self) -> list[Call]:
        return [call for task in self._tasks if task for call in Task(task, self.place).calls()]


_decode = decoder(Entry)
_decode_counted = decoder(Counted)
_TOOL = re.compile(r'\{"tool":"(\w{1,80})"')


class Tasks(Format):
    reader_class = TaskReader
    can_resume = False

    def claims(self, fields: Fields) -> bool:
        kind = text_field(fields, "type")
        return kind in ("say", "ask") and kind in fields and "ts" in fields

    def decode(self, record: bytes) -> Event | None:
        entry = _decode(record)
        text, entry.text, kind = entry.text or "", None, entry.say or entry.ask
        if not kind:
            return None
        if not entry.ts:
            raise BadRecord("an entry with no `ts`")
        event = Event(entry, chars=0)
        if kind in (REQUEST, OLD_END, *SUMS):
            event.counted = counted = _counted(text, MAX_SUM_TOKENS if kind in SUMS else MAX_TOKENS)
            request, counted.request = counted.request or "", None
            event.chars, event.model = len(request), model_in(request)
            event.folder = (folder := _FOLDER.search(request)) and folder[1]
        elif tool := _TOOL.match(text) if kind == "tool" else None:
            event.tool = tool[1]
        elif kind in ("command", "use_mcp_server", "browser_action", "condense"):
            event.tool = kind
        return event


def _counted(text: str, most_tokens: int) -> Counted:
    try:
        counted = _decode_counted(repaired(text.encode()) or b"{}")
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        raise BadRecord("the `text` of a request is not JSON") from None
    counts = counted.tokens_in, counted.tokens_out, counted.cache_reads, counted.cache_writes
    if not all(0 <= (each or 0) <= most_tokens for each in counts):
        raise BadRecord(f"a count is negative, or above {most_tokens:,}")
    return counted
