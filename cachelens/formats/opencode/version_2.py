"""The messages of OpenCode 2, each brought to the shape of a message of OpenCode 1."""

from msgspec import Raw, Struct, field

from cachelens.core.records import Dollars, Needed
from cachelens.formats.opencode.records import Info, Part, Record, Times, Tokens, ToolState
from cachelens.inputs.lenient import decoder

_BILLED_KINDS = ("assistant", "compaction")
KINDS = (*_BILLED_KINDS, "user", "synthetic", "system", "skill")


class _Model(Struct, gc=False):
    id: Needed[str | None] = None
    provider_id: str | None = field(default=None, name="providerID")
    variant: str | None = None


class _State(Struct, gc=False):
    content: Raw = Raw()
    error: Raw = Raw()
    metadata: Raw = Raw()


class _Content(Struct, gc=False):
    name: str = ""
    state: _State | None = None
    time: Times = Times()


class _Message(Struct, gc=False):
    id: str | None = None
    type: str = ""
    time: Times = Times()
    agent: str | None = None
    model: Needed[_Model | None] = None
    content: list[_Content] = field(default_factory=list)
    text: Raw = Raw()
    status: str | None = None
    cost: Dollars | None = None
    tokens: Needed[Tokens | None] = None  # absent until a reply is whole


_decode = decoder(_Message)


def as_record(data: bytes | Raw) -> Record:
    found = _decode(data)
    if found.type not in _BILLED_KINDS:
        parts = [Part(text=found.text, synthetic=found.type != "user")]
        return Record(info=Info(id=found.id, role="user"), parts=parts)
    model = found.model or _Model()
    info = Info(
        id=found.id,
        role="assistant",
        is_of_version_2=True,
        time=found.time,
        model_id=model.id,
        provider_id=model.provider_id,
        variant=model.variant,
        mode=found.agent,
        cost=found.cost,
        tokens=found.tokens or Tokens(),
        compaction_status=found.status or "completed" if found.type == "compaction" else None,
    )
    parts = [
        Part(tool=each.name, state=_tool_state(each.state, each.time))
        for each in found.content
        if each.state
    ]
    return Record(info=info, parts=parts)


def _tool_state(state: _State, time: Times) -> ToolState:
    ended = Times(end=time.completed, compacted=time.pruned)
    return ToolState(state.content, state.error, state.metadata, ended)
