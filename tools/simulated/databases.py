"""Writes simulated calls as OpenCode 2, Copilot CLI and OpenClaw keep them in their databases."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from cachelens.inputs.streams import zstd
from tools.simulated.agents import millis, opencode_tokens
from tools.simulated.clients import Record
from tools.simulated.provider import Usage, iso

_OPENCODE_2 = """
CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, directory, title, version, time_created);
CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_updated, data);
"""
_COPILOT = """
CREATE TABLE sessions (id, cwd, summary);
CREATE TABLE assistant_usage_events (
    id INTEGER PRIMARY KEY, session_id, agent_id, initiator, model, input_tokens, output_tokens,
    cache_read_tokens, cache_write_tokens, duration_ms, created_at
);
"""
_OPENCLAW = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS transcript_events (
    session_id, seq, event_json, created_at, event_zstd, PRIMARY KEY (session_id, seq)
);
CREATE TABLE IF NOT EXISTS session_transcript_archives (session_id, archive_blob);
CREATE TABLE IF NOT EXISTS session_transcript_cold_archives (
    session_id, archive_blob, archive_name, archive_bytes
);
"""


def opencode_2_reply(usage: Usage, kind: str = "assistant", **fields: Any) -> Record:
    tokens = {name: count for name, count in opencode_tokens(usage).items() if name != "total"}
    return {
        "id": f"msg_{usage.id}",
        "type": kind,
        "time": {"created": millis(usage.at)},
        "model": {"id": usage.model, "providerID": "anthropic"},
        "tokens": tokens,
    } | fields


def opencode_2_export(name: str, messages: list[Record], at: float = 0, **info: Any) -> Record:
    own = {"id": name, "time": {"created": millis(at)}, "location": {"directory": "/srv/search"}}
    return {"info": own | info, "messages": messages}


def write_opencode_2_database(path: Path, exports: Iterable[Record]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_OPENCODE_2)
        for export in exports:
            info = export["info"]
            row = info["id"], info.get("parentID"), "/srv/search", info["time"]["created"]
            db.execute("INSERT INTO session_v2 VALUES (?, ?, ?, 'Index', '2.2.5', ?)", row)
            for number, message in enumerate(export["messages"]):
                data = {name: each for name, each in message.items() if name not in ("id", "type")}
                row = message["id"], info["id"], message["type"], number, json.dumps(data)
                db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, 1, ?)", row)
    return path


def write_copilot_store(path: Path, calls: Iterable[tuple[str, str | None, str, Usage]]) -> Path:
    """Each call comes after its session, its subagent and who began it. It takes one second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_COPILOT)
        for *owner, usage in calls:
            counts = usage.model, usage.prompt, usage.output, usage.read, usage.write
            db.execute(
                "INSERT INTO assistant_usage_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 1000, ?)",
                [*owner, *counts, iso(usage.at + 1)],
            )
        db.execute(
            "INSERT INTO sessions SELECT DISTINCT session_id, '/srv/infra', '' "
            "FROM assistant_usage_events"
        )
    return path


def write_openclaw_database(path: Path, sessions: Iterable[list[Record]]) -> Path:
    """Each session is Pi's lines. Replies are compressed, as long lines are in OpenClaw."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_OPENCLAW)
        for records in sessions:
            for number, record in enumerate(records):
                text = json.dumps(record, separators=(",", ":"))
                packed = zstd.compress(text.encode()) if '"usage"' in text else None
                row = records[0]["id"], number, None if packed else text, millis(number), packed
                db.execute("REPLACE INTO transcript_events VALUES (?, ?, ?, ?, ?)", row)
    return path
