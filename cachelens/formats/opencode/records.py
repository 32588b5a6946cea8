"""What OpenCode keeps of a session, a message and a part, in each of its forms."""

from msgspec import Raw, Struct, field

from cachelens.core.records import Dollars, Needed, TokenCount


class Cache(Struct, gc=False):
    read: TokenCount = 0
    write: TokenCount = 0


class Tokens(Struct, gc=False):
    input: TokenCount = 0
    output: TokenCount = 0
    reasoning: TokenCount = 0
    cache: Needed[Cache] = field(default_factory=Cache)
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
    tokens: Needed[Tokens | None] = None  # of a step's end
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
    role: Needed[str] = ""
    session_id: str | None = field(default=None, name="sessionID")
    model_id: Needed[str | None] = field(default=None, name="modelID")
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

    info: Needed[Info | None] = None
    parts: list[Part] = field(default_factory=list)
    messages: Needed[list[Raw]] = field(default_factory=list)
