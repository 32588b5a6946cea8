"""GitHub Copilot CLI's `events.jsonl`.

It saves no call's input: only sums by model at each exit, and each compaction's own counts.
Token semantics (0.0.422 to 1.0.102): input includes cache reads and writes, and output reasoning.
"""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from cachelens.core.names import version_numbers
from cachelens.core.records import MAX_SUM_TOKENS, Call, Needed, digest
from cachelens.core.run_totals import Counts
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format, Reader
from cachelens.formats.projects import project_name
from cachelens.inputs.json_scan import Fields, text_field
from cachelens.inputs.lenient import decoder

SOURCE, PROVIDER = "copilot-cli", "github-copilot"
# Before this release, the sums began again at zero on each resume.
_CARRIES_SUMS_FROM = (1, 0, 66), datetime(2026, 6, 30, tzinfo=UTC).timestamp()
_READ_KINDS = (
    *("session.start", "session.model_change", "session.compaction_complete"),
    *("session.shutdown", "assistant.message"),
)
_Sum = Needed[Annotated[int, Meta(ge=0, le=MAX_SUM_TOKENS)]]


class Usage(Struct, gc=False, rename="camel"):
    input_tokens: _Sum = 0
    output_tokens: _Sum = 0
    cache_read_tokens: _Sum = 0
    cache_write_tokens: _Sum = 0
    model: str | None = None
    # A compaction's names, before 1.0.35.
    input: _Sum = 0
    output: _Sum = 0
    cached_input: _Sum = 0

    def counts(self) -> Counts:
        prompt, read = self.input_tokens or self.input, self.cache_read_tokens or self.cached_input
        cached = read + self.cache_write_tokens
        uncached = prompt - cached if prompt >= cached else prompt
        return Counts(uncached, read, self.cache_write_tokens, self.output_tokens or self.output)


class _Metrics(Struct, gc=False):
    usage: Needed[Usage] = field(default_factory=Usage)


class _Context(Struct, gc=False):
    cwd: str | None = None
    branch: str | None = None


class Data(Struct, gc=False, rename="camel"):
    session_id: str | None = None
    copilot_version: str | None = None
    context: _Context | None = None
    selected_model: str | None = None
    new_model: str | None = None
    model: str | None = None
    output_tokens: _Sum | None = None
    model_metrics: Needed[dict[str, Needed[_Metrics]]] = field(default_factory=dict)
    compaction_tokens_used: Needed[Usage | None] = None


class _Envelope(Struct, gc=False):
    type: Needed[str] = ""
    id: Needed[str | None] = None
    timestamp: Needed[str | None] = None
    data: Raw = Raw(b"{}")


Event = tuple[str, str | None, float | None, Data]  # its type, id and time


class EventReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._start = Data()
        self._model: str | None = None
        self._stated: dict[str, Counts] = {}
        self._open_outputs: Counter[str | None] = Counter()  # since the last exit, by model
        self._open_event: tuple[Event, int] | None = None

    def add(self, event: Event, line: int, /) -> None:
        kind, _, at, data = event
        if kind == "session.start":
            self._bill_open_outputs()
            self._start, self._stated = data, {}
        elif kind == "session.shutdown":
            stated = {model: each.usage.counts() for model, each in data.model_metrics.items()}
            earlier = self._stated if self._carries_on(stated, at) else {}
            added = {name: each.above(earlier.get(name, Counts())) for name, each in stated.items()}
            sums = [self._sum(event, line, *each) for each in added.items() if any(each[1])]
            self.calls += sums
            self.records_within += len(sums[1:])
            self.repeats += not sums
            self._stated = stated or self._stated
            self._open_outputs.clear()
        elif used := data.compaction_tokens_used:  # the sums leave it out
            call = self._sum(event, line, used.model or self._model, used.counts())
            call.kind = "compaction"
            self.calls.append(call)
        elif data.output_tokens:
            self._open_outputs[data.model or self._model] += data.output_tokens
            self._open_event = event, line
        self._model = data.new_model or data.selected_model or self._model or data.model

    def take_rest(self) -> list[Call]:
        self._bill_open_outputs()
        return self.take_settled()

    def _carries_on(self, stated: dict[str, Counts], at: float | None) -> bool:
        """Whether the sums include those from before a resume.

        The log has only the version that began the session. If that is an older one, the date and
        the counts decide.
        """
        version, released_at = _CARRIES_SUMS_FROM
        own = version_numbers(self._start.copilot_version)
        has_fallen = any(
            any(counts.above(stated.get(model, Counts()))) for model, counts in self._stated.items()
        )
        return not has_fallen and (own >= version or (at or 0) >= released_at)

    def _bill_open_outputs(self) -> None:
        """Of a session that still runs, or was killed."""
        if not self._open_event:
            return
        for model, tokens in self._open_outputs.items():
            counts = Counts(output_tokens=min(tokens, MAX_SUM_TOKENS))
            call = self._sum(*self._open_event, model, counts)
            call.lacks_cache_counts, call.cache_read_tokens = True, None
            self.calls.append(call)
        self._open_outputs.clear()

    def _sum(self, event: Event, line: int, model: str | None, counts: Counts) -> Call:
        _, event_id, at, _ = event
        start, context = self._start, self._start.context or _Context()
        session_id = start.session_id or self.place.folder_name()
        return Call(
            key=digest(SOURCE, event_id or at, model),
            line=line,
            source=SOURCE,
            vantage="echo",
            kind="summary",
            session_id=session_id,
            thread=session_id or SOURCE,
            started_at=at,
            model=public_model(model),
            provider=PROVIDER,
            input_tokens=counts.input_tokens,
            cache_read_tokens=counts.cache_read_tokens,
            cache_write_tokens=counts.cache_write_tokens,
            output_tokens=counts.output_tokens,
            project=project_name(context.cwd),
            branch=context.branch,
            client_version=start.copilot_version,
        )


def public_model(model: str | None) -> str | None:
    return model and model.removesuffix("-internal").removesuffix("-1m")


_NO_DATA = Data()
_decode = decoder(_Envelope)
_decode_data = decoder(Data)


class CopilotCli(Format):
    reader_class = EventReader
    can_resume = False

    def claims(self, fields: Fields) -> bool:
        return text_field(fields, "type") in _READ_KINDS and fields.keys() >= {"data", "timestamp"}

    def decode(self, record: bytes) -> Any:
        found = _decode(record)
        if found.type not in _READ_KINDS:
            # An event, and not None, spares the other formats a look at most of the file.
            return (found.type, None, None, _NO_DATA) if "." in found.type and found.id else None
        return found.type, found.id, epoch_seconds(found.timestamp), _decode_data(found.data)
