"""The records in which Claude Code logs its own requests and totals. They are undocumented."""

from contextlib import suppress
from typing import Annotated, Any, final

import msgspec
from msgspec import Meta, Raw, Struct, field

from cachelens.core.fingerprints import (
    SYSTEM_END,
    TOOLS_END,
    Breakpoint,
    Fingerprint,
    Part,
    Pieces,
    pack,
)
from cachelens.core.records import Call, Needed, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.wire.requests import (
    Request,
    form_name,
    parts,
    system_section,
    tools_section,
)
from cachelens.formats.wire.requests.bodies import Body, Parameters
from cachelens.inputs.lenient import decoder

BOOKKEEPING_TYPES = frozenset(("api-request", "api-request-shape", "cost-state"))
_FORM = "api-request"
_RECENT_REQUESTS = 4  # a request builds on the last one, or on a retry's
Total = Needed[Annotated[int, Meta(ge=0, le=10**13)]]


class ModelUsage(Struct, gc=False, rename="camel"):
    input_tokens: Total = 0
    output_tokens: Total = 0
    cache_read_input_tokens: Total = 0
    cache_creation_input_tokens: Total = 0


class Marker(Struct, gc=False):
    path: list[str | int] = field(default_factory=list)

    @property
    def place(self) -> int:
        match self.path:
            case ["messages", int(index), *_]:
                return index
            case ["system", *_]:
                return SYSTEM_END
        return TOOLS_END


@final
class Bookkeeping(Struct, gc=False, rename="camel"):
    type: str = ""
    session_id: str | None = None
    id: str | None = None
    timestamp: str | None = None
    shape_hash: str | None = None
    shape: Body | None = None
    params: Parameters = field(default_factory=Parameters)
    cache_control: list[Marker] | None = None
    # The hashes of the messages are hashes(base)[:keep] + tail.
    base: str | None = None
    keep: int = 0
    tail: list[str] = field(default_factory=list)
    model_usage: dict[str, ModelUsage] = field(default_factory=dict)


decode_bookkeeping = decoder(Bookkeeping)


class SentRequest(Struct, gc=False, array_like=True):
    started_at: float | None
    fingerprint: Fingerprint
    message_hashes: list[int] | None
    tool_chars: dict[str, int]


class _Tool(Struct):
    name: str = ""
    description: Raw = Raw()
    input_schema: Raw = Raw()
    defer_loading: bool = False


def _mcp_tool_chars(tools: Raw) -> dict[str, int]:
    """Of the MCP tools that are sent in full, by name."""
    with suppress(msgspec.DecodeError):
        return {
            tool.name: len(tool.description) + len(tool.input_schema)
            for tool in msgspec.json.decode(tools, type=list[_Tool])
            if tool.name.startswith("mcp__") and not tool.defer_loading
        }
    return {}


class RequestLog(Struct):
    shapes: dict[str, tuple[int, int]] = field(default_factory=dict)  # roots: tools, system
    tool_chars: dict[str, int] = field(default_factory=dict)  # of the latest shape
    recent: dict[str, SentRequest] = field(default_factory=dict)

    def add(self, record: Bookkeeping, pieces: Pieces) -> None:
        if record.shape:
            tools = tools_section(bytes(record.shape.tools))
            system = system_section(bytes(record.shape.system))
            pieces |= tools.pieces | system.pieces
            self.shapes[record.shape_hash or ""] = tools.root, system.root
            self.tool_chars = _mcp_tool_chars(record.shape.tools)
        elif record.id:
            hashes = self._message_hashes(record)
            found = Fingerprint(form_name(_FORM), *self.shapes.get(record.shape_hash or "", ()))
            found.parameters = record.params.settings()
            if hashes is not None:
                found.messages = pack([Part(each, "message", 0) for each in hashes], pieces)
            if record.cache_control is not None:
                places = sorted({marker.place for marker in record.cache_control})
                found.breakpoints = [Breakpoint(place, 0, 0) for place in places]
            sent_at = epoch_seconds(record.timestamp)
            self.recent[record.id] = SentRequest(sent_at, found, hashes, self.tool_chars)
            if len(self.recent) > _RECENT_REQUESTS:
                del self.recent[next(iter(self.recent))]

    def _message_hashes(self, record: Bookkeeping) -> list[int] | None:
        base = self.recent.get(record.base or "")
        known = (base and base.message_hashes) or []
        if not 0 <= record.keep <= len(known):
            return None
        return known[: record.keep] + [digest(each) for each in record.tail]


def session_totals(record: Bookkeeping, source: str, line: int) -> list[Call]:
    return [
        Call(
            key=digest(record.session_id, model, usage),
            line=line,
            source=source,
            vantage="client",
            kind="session_total",
            session_id=record.session_id,
            model=model,
            input_tokens=0,
            labels={name: str(count) for name, count in msgspec.structs.asdict(usage).items()},
        )
        for model, usage in record.model_usage.items()
    ]


class _TextRecord(Struct):
    shape: Body | None = None
    hash: Any = None
    message: Raw = Raw()


def texts(record: bytes) -> dict[int, str]:
    if b'"api-request-' not in record[:40]:
        return {}
    found = msgspec.json.decode(record, type=_TextRecord)
    if found.hash and len(found.message):
        return {digest(found.hash): parts.message_text(parts.as_message(found.message))}
    return Request(_FORM, found.shape).texts() if found.shape else {}
