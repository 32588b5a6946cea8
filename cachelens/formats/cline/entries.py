"""The entries of a task's `ui_messages.json`."""

import re

from msgspec import Struct

from cachelens.core.records import Dollars, Needed

REQUEST, OLD_END = "api_req_started", "api_req_finished"
REMOVED = ("deleted_api_reqs", "api_req_deleted")  # by the restore of a checkpoint
SUMS = (*REMOVED, "subagent_usage")
_MODEL_TAG = re.compile(r"<model>([^<\s]{1,200})</model>")


class Counted(Struct, gc=False, rename="camel"):
    """The JSON in an entry's text."""

    tokens_in: Needed[int] = 0
    tokens_out: Needed[int | None] = 0
    cache_reads: Needed[int | None] = None
    cache_writes: Needed[int | None] = None
    cost: Dollars | None = None
    request: str | None = None  # what the call added to the history
    api_protocol: str | None = None

    @property
    def cached_tokens(self) -> int:
        return (self.cache_reads or 0) + (self.cache_writes or 0)


class ModelInfo(Struct, gc=False, rename="camel"):
    model_id: Needed[str | None] = None
    provider_id: str | None = None
    mode: str | None = None


class _Condensed(Struct, gc=False):
    cost: Dollars | None = None


class Entry(Struct, gc=False, rename="camel"):
    ts: Needed[float] = 0  # of a request: before it was sent
    say: Needed[str | None] = None
    ask: str | None = None
    text: Needed[str | None] = None
    model_info: Needed[ModelInfo | None] = None
    conversation_history_index: int | None = None
    conversation_history_deleted_range: list[int] | None = None
    context_condense: _Condensed | None = None


class Event(Struct, gc=False):
    """An entry without its text."""

    entry: Entry
    chars: int
    counted: Counted | None = None
    tool: str | None = None
    model: str | None = None
    folder: str | None = None
    line: int = 0


def model_in(text: str) -> str | None:
    """A tool's result may quote such a tag, but the client's own comes last."""
    tag = _MODEL_TAG.match(text, max(0, text.rfind("<model>")))
    return tag and tag[1]


def charged_by_cline(provider: str | None, cost_usd: float | None) -> float | None:
    """Through Cline's own gateway the cost is that of the reply. Elsewhere it is an estimate."""
    return cost_usd or None if provider == "cline" else None
