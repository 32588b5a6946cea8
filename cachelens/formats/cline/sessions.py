"""The `ID.messages.json` of a session of Cline's CLI 3 and extension 4.

Token semantics (@cline/core 0.2): `inputTokens` includes cache reads and writes.
"""

from typing import Any

from msgspec import Raw, Struct, field

from cachelens.core.additions import PERSON
from cachelens.core.records import Call, Dollars, Needed, TokenCount, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format, Reader
from cachelens.formats.cline.entries import charged_by_cline
from cachelens.formats.findings import SUMMARIZED
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread
from cachelens.formats.wire import openai_usage
from cachelens.inputs.json_scan import Fields, top_level_fields
from cachelens.inputs.lenient import decoder
from cachelens.inputs.nesting import nested

SOURCE = "cline"


class _Metrics(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    input_tokens: TokenCount | None = 0
    output_tokens: TokenCount | None = 0
    cache_read_tokens: TokenCount | None = 0
    cache_write_tokens: TokenCount | None = 0
    cost: Dollars | None = None


class _Model(Struct, gc=False):
    id: Needed[str | None] = None
    provider: str | None = None


class _Block(Struct, gc=False):
    type: str = ""
    id: str | None = None
    name: str | None = None
    tool_use_id: str | None = None
    text: Raw = Raw()
    content: Raw = Raw()


class Message(Struct, gc=False, rename="camel"):
    role: Needed[str] = ""
    id: Needed[str | None] = None
    ts: Needed[float | None] = None  # of a reply: when it ended
    content: list[_Block] | str = ""
    model_info: Needed[_Model | None] = None
    metrics: Needed[_Metrics | None] = None


class Document(Struct, gc=False, rename="camel"):
    session_id: Needed[str | None] = None
    agent: str | None = None
    messages: Needed[list[Raw]] = field(default_factory=list)


class _Manifest(Struct):
    cwd: str | None = None
    metadata: dict[str, Raw] | None = None


class _Compaction(Struct):
    """Only the latest is kept."""

    source_message_count: int | None = None


class SessionReader(Reader):
    """A document comes before its messages, so it needs no checkpoint."""

    _input_at: float | None

    def add(self, event: Document | Message, line: int, /) -> None:
        if isinstance(event, Document):
            self._open(event)
            return
        if self._messages == self._compaction.source_message_count:
            self._thread.note(SUMMARIZED)
        self._messages += 1
        if event.role == "assistant":
            self._add_reply(event, line)
        else:
            self._input_at = epoch_seconds(event.ts)
        if isinstance(event.content, str):
            event.content = [_Block("text", text=Raw(event.content))]
        for block in event.content:
            if block.name:
                self._tools[block.id] = block.name
            elif block.tool_use_id:
                tool = self._tools.pop(block.tool_use_id, "unknown tool")
                self._thread.added.add_result(tool, len(block.content))
            elif event.role == "user":
                self._thread.added.add(PERSON, len(block.text))

    def _open(self, document: Document) -> None:
        place, self._own_id = self.place, document.session_id
        self.repeats += not self._own_id  # the manifest, which sums the session
        is_subagent = document.agent not in (None, "lead")
        self._root_id = (is_subagent and place.folder_name()) or self._own_id
        self._agent_id = f"{self._own_id}/{place.path.name.partition('.')[0]}" * is_subagent
        self._manifest = place.json_of(f"{place.folder_name()}.json", _Manifest) or _Manifest()
        sidecar = place.path.name.replace(".messages.", ".compaction.")
        compaction = place.json_of(sidecar, _Compaction) if sidecar != place.path.name else None
        self._compaction = compaction or _Compaction()
        self._thread, self._messages, self._follows_uncounted = Thread(), 0, False
        self._tools: dict[str | None, str] = {}
        self._input_at = None

    def _add_reply(self, reply: Message, line: int) -> None:
        metrics, ended_at = reply.metrics, epoch_seconds(reply.ts)
        model = reply.model_info or _Model()
        is_sum, self._follows_uncounted = self._follows_uncounted, not metrics
        if not metrics:
            return
        if metrics.input_tokens == 0:
            self.unbilled += 1
            return
        if not ended_at and model.provider in (None, "unknown"):
            self.repeats += 1  # the totals of an older task that was resumed, and has its own file
            return
        is_imported = "importedFrom" in (self._manifest.metadata or ())
        is_in_another_log = is_imported or model.provider == "claude-code"
        call = Call(
            key=digest(SOURCE, reply.id, reply.ts or self._own_id),  # a fork keeps both
            line=line,
            source=SOURCE,
            vantage="echo" if is_sum else "app" if is_in_another_log else "client",
            # Early versions put the sum of a whole run on its last reply.
            kind="summary" if is_sum else "call",
            request_id=reply.id,
            session_id=self._root_id,
            agent_id=self._agent_id or None,
            thread=self._agent_id or self._own_id,
            started_at=min(filter(None, (self._input_at, ended_at)), default=None),
            answered_at=ended_at,
            model=model.id,
            provider=model.provider,
            input_tokens=0,
            output_tokens=metrics.output_tokens,
            charged_usd=charged_by_cline(model.provider, metrics.cost),
            logged_cost_usd=metrics.cost,
            project=project_name(self._manifest.cwd),
        )
        cached = metrics.cache_read_tokens, metrics.cache_write_tokens
        openai_usage.set_prompt(call, metrics.input_tokens, *cached)
        if is_sum:
            self._thread = Thread()
        else:
            self._thread.extend(call)
        self._input_at = None
        self.calls.append(call)


_decode = decoder(Document)
_decode_message = decoder(Message)


class Sessions(Format):
    reader_class = SessionReader

    def claims(self, fields: Fields) -> bool:
        is_manifest = fields.keys() >= {"session_id", "workspace_root", "pid"}
        return is_manifest or fields.keys() >= {"sessionId", "agent", "updated_at", "messages"}

    def decode(self, record: bytes) -> Any:
        document = _decode(record)
        if not (document.session_id and document.agent):
            return Document() if self.claims(top_level_fields(record)) else None
        listed, document.messages = document.messages, []
        return [document, *nested(record, listed, _decode_message)]
