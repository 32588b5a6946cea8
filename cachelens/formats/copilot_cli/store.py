"""Copilot CLI's `session-store.db`, which has a row for each call.

Token semantics (1.0.102): input includes cache reads and writes, and output reasoning.
"""

from collections import defaultdict

from msgspec import Struct

from cachelens.core.records import Call, Harmless, Needed, TokenCount, digest
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format, Reader
from cachelens.formats.copilot_cli.events import PROVIDER, SOURCE, public_model
from cachelens.formats.findings import SUMMARIZING
from cachelens.formats.projects import project_name
from cachelens.formats.threads import Thread
from cachelens.formats.wire import openai_usage
from cachelens.inputs.lenient import decoder
from cachelens.inputs.sqlite_layout import Tables

_MAX_DURATION_MS = 86_400_000
# Versions differ in their other columns.
_TABLES = Tables(
    columns={
        "assistant_usage_events": ("id", "session_id", "model", "input_tokens", "created_at"),
        "sessions": ("id", "cwd"),
    },
    sessions="""SELECT session_id || '', count(*), max(id)
        FROM assistant_usage_events WHERE session_id NOTNULL GROUP BY session_id""",
    records=(
        """SELECT events.*, cwd
        FROM assistant_usage_events AS events LEFT JOIN sessions ON sessions.id = session_id
        WHERE session_id = :session ORDER BY events.id""",
    ),
    telling_table="assistant_usage_events",
)


class Row(Struct, gc=False, forbid_unknown_fields=True):
    id: int | None = None
    session_id: str | None = None
    agent_id: str | None = None
    model: Needed[str | None] = None
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    cache_read_tokens: TokenCount | None = None
    cache_write_tokens: TokenCount | None = None
    reasoning_tokens: TokenCount | None = None
    duration_ms: float | None = None
    initiator: str | None = None
    reasoning_effort: str | None = None
    created_at: Needed[str | None] = None  # when the reply ended
    cwd: str | None = None
    turn_index: Harmless = None
    # Copilot's own units, which are no dollars.
    total_nano_aiu: Harmless = None
    request_multiplier: Harmless = None
    content_filter_triggered: Harmless = None


class RowReader(Reader):
    def __init__(self, checkpoint: bytes | None = None) -> None:
        super().__init__()
        self._threads: dict[str, Thread] = defaultdict(Thread)

    def add(self, row: Row, line: int, /) -> None:
        if not (row.input_tokens or row.output_tokens):
            self.unbilled += 1
            return
        ended_at, duration_ms = epoch_seconds(row.created_at), row.duration_ms or 0
        duration_seconds = duration_ms / 1000 if 0 < duration_ms < _MAX_DURATION_MS else 0
        call = Call(
            key=digest(SOURCE, row.session_id, row.id, row.created_at),
            line=line,
            source=SOURCE,
            vantage="client",
            kind="call",
            session_id=row.session_id,
            agent_id=row.agent_id,
            thread=f"{row.session_id}/{row.agent_id}" if row.agent_id else row.session_id,
            started_at=ended_at and ended_at - duration_seconds,
            answered_at=ended_at,
            model=public_model(row.model),
            provider=PROVIDER,
            input_tokens=0,
            output_tokens=row.output_tokens,
            thinking_tokens=row.reasoning_tokens or None,
            settings={"effort": row.reasoning_effort[:80]} if row.reasoning_effort else None,
            project=project_name(row.cwd),
        )
        openai_usage.set_prompt(
            call, row.input_tokens, row.cache_read_tokens, row.cache_write_tokens
        )
        thread = self._threads[call.thread or ""]
        if row.initiator == "compaction":
            thread.compact(call)
            call.findings = [SUMMARIZING]
        else:
            thread.extend(call)
            call.starts_turn = row.initiator == "user" if row.initiator else None
        self.calls.append(call)


_decode = decoder(Row, strict=False)


class CopilotStore(Format):
    reader_class = RowReader
    can_resume = False
    tables = (_TABLES,)

    def decode(self, record: bytes) -> Row:
        return _decode(record)
