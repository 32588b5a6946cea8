"""The lines of a session, with the fields that OpenClaw adds to Pi's."""

from msgspec import Raw, Struct, field

from cachelens.core.records import Dollars, Harmless, Needed, TokenCount, TotalTokens


class Cost(Struct, gc=False):
    total: Dollars | None = None
    cache_write: Dollars | None = field(default=None, name="cacheWrite")


class Usage(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    input: TokenCount | None = 0
    output: TokenCount | None = 0
    cache_read: TokenCount | None = 0
    cache_write: TokenCount | None = 0
    reasoning: TokenCount | None = None
    long_write: TokenCount | None = field(default=None, name="cacheWrite1h")
    total_tokens: TotalTokens | None = None
    cost: Cost | None = None
    reasoning_tokens: TokenCount | None = None  # OpenClaw's name for `reasoning`
    context_usage: Harmless = None  # the size of the prompt again


class Tool(Struct, gc=False):
    name: str = ""


class OpenClawNotes(Struct, gc=False, rename="camel"):
    mirror_origin: str | None = None  # the program that ran the turn, if OpenClaw did not


class Message(Struct, gc=False, rename="camel"):
    role: Needed[str] = ""
    content: Raw = Raw()
    timestamp: Needed[float | str | None] = (
        None  # of an assistant message: when the request started
    )
    provider: str | None = None
    model: Needed[str | None] = None
    usage: Needed[Usage | None] = None
    response_id: Needed[str | None] = None
    thinking_level: str | None = None
    tool_name: str | None = None
    # A system message is a patch to the prompt.
    sections: dict[str, Raw] | None = None
    tools_added: list[Tool] | None = None
    tools_removed: list[Tool] | None = None
    api: str | None = None
    idempotency_key: str | None = None
    openclaw: OpenClawNotes | None = field(default=None, name="__openclaw")


class Entry(Struct, gc=False, rename="camel"):
    type: Needed[str] = ""
    id: str | None = None
    parent_id: str | None = ""  # absent in legacy files
    timestamp: Needed[str | None] = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    thinking_level: str | None = None
    message: Needed[Message | None] = None
    kind: str | None = None
    custom_type: str | None = None
    provider: str | None = None
    model: Needed[str | None] = None
    model_id: str | None = None
    usage: Needed[Usage | None] = None
