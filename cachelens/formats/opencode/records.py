"""What OpenCode keeps of a session, a message and a part, in each of its forms."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from cachelens.core.records import MAX_TOKENS, Dollars, Needed, TokenCount, TotalTokens


class Cache(Struct, gc=False, forbid_unknown_fields=True):
    read: TokenCount | None = 0
    write: TokenCount | None = 0


class Tokens(Struct, gc=False, forbid_unknown_fields=True):
    total: TotalTokens | None = None
    input: TokenCount | None = 0
    # It is stored less the reasoning, of which a host may report more than there was output.
    output: Needed[Annotated[int, Meta(ge=-MAX_TOKENS, le=MAX_TOKENS)] | None] = 0
    reasoning: TokenCount | None = 0
    cache: Needed[Cache] = field(default_factory=Cache)

    @property
    def prompt_tokens(self) -> int:
        return (self.input or 0) + (self.cache.read or 0) + (self.cache.write or 0)

    @property
    def is_billed(self) -> bool:
        """An unfinished step has zeros. A null is a count that is not known."""
        return self.input is None or self.prompt_tokens > 0


class Times(Struct, gc=False, frozen=True):
    created: float | None = None  # before the request
    completed: float | None = None  # after its tools have run
    end: float | None = None
    compacted: float | None = None  # when a tool's result was pruned
    pruned: float | None = None  # OpenCode 2's name for that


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
    directory: str | None = None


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
    is_of_version_2: bool = False
    compaction_status: str | None = None  # only there
    path: _Folders | str | None = None  # a session's is text
    location: _Folders | None = None  # of a session in an export of OpenCode 2

    @property
    def folder(self) -> str | None:
        own = self.path.cwd if isinstance(self.path, _Folders) else None
        return self.directory or own or (self.location or _Folders()).directory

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
