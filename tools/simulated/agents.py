"""Writes simulated calls as Gemini CLI, OpenCode, Cline, Roo Code and Copilot CLI log them."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from tools.simulated.clients import Record
from tools.simulated.provider import MONDAY, Usage, iso


def millis(at: float) -> int:
    return round((MONDAY + at) * 1000)


def write_document(path: Path, document: Any, indent: int | None = 2) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=indent, separators=(",", ": " if indent else ":")))
    return path


class GeminiChat:
    """`records` are its lines, and `document()` its older form."""

    def __init__(self, session: str = "gemini-1", at: float = 0, kind: str = "main") -> None:
        self.header = {"sessionId": session, "projectHash": "0f" * 32, "startTime": iso(at)}
        self.header["kind"] = kind
        self.records: list[Record] = [self.header]
        self.messages: list[Record] = []

    def add(self, kind: str, at: float, **fields: Any) -> Record:
        name = f"{self.header['sessionId']}-message-{len(self.records):06}"
        self.messages.append({"id": name, "timestamp": iso(at), "type": kind} | fields)
        self.records += [self.messages[-1], {"$set": {"lastUpdated": iso(at)}}]
        return self.messages[-1]

    def reply(self, usage: Usage, thoughts: int = 0) -> Record:
        tokens = {"input": usage.prompt, "output": usage.output - thoughts, "cached": usage.read}
        tokens |= {"thoughts": thoughts, "tool": 0, "total": usage.prompt + usage.output}
        fields = {"id": usage.id, "content": "Done.", "tokens": tokens, "model": usage.model}
        return self.add("gemini", usage.at + 2, **fields)

    def result(self, at: float, tool: str, output: str, **fields: Any) -> None:
        """The reply is logged again with it, and it once more as a user's message."""
        name = f"{tool}-{len(self.records)}"
        result = [{"functionResponse": {"id": name, "name": tool, "response": {"output": output}}}]
        call = {"id": name, "name": tool, "args": {}, "result": result, "timestamp": iso(at)}
        self.messages[-1] = self.messages[-1] | {"toolCalls": [call | fields]}
        self.records.append(self.messages[-1])
        self.add("user", at, content=result)

    def turns(self, *usages: Usage) -> "GeminiChat":
        for usage in usages:
            self.add("user", usage.at, content=[{"text": "Go on."}])
            self.reply(usage)
        return self

    def document(self) -> Record:
        return self.header | {"messages": self.messages}


class OpenCodeSession:
    """`export()` is what `opencode export` prints."""

    def __init__(self, name: str = "ses_1", at: float = 0, **info: Any) -> None:
        self.info = {"id": name, "projectID": "p1", "directory": "/srv/search", "version": "1.19.6"}
        self.info |= {"title": "Speed up the index", "time": {"created": millis(at)}} | info
        self.messages: list[Record] = []

    def add(self, role: str, at: float, parts: list[Record], **fields: Any) -> Record:
        session = self.info["id"]
        name = f"msg_{session[4:]}_{len(self.messages):06}"
        info = {"id": name, "sessionID": session, "role": role, "time": {"created": millis(at)}}
        ids = {"sessionID": session, "messageID": name}
        parts = [{"id": f"prt_{name[4:]}_{n}"} | ids | part for n, part in enumerate(parts)]
        self.messages.append({"info": info | fields, "parts": parts})
        return self.messages[-1]

    def reply(self, usage: Usage, *parts: Record, **fields: Any) -> Record:
        tokens = opencode_tokens(usage)
        info = {"mode": "build", "modelID": usage.model, "providerID": "anthropic", "cost": 0}
        info["time"] = {"created": millis(usage.at), "completed": millis(usage.at + 4)}
        steps = [{"type": "step-start"}, {"type": "text", "text": "Done."}, *parts]
        steps.append({"type": "step-finish", "tokens": tokens, "cost": 0})
        return self.add("assistant", usage.at, steps, **info | {"tokens": tokens} | fields)

    def turns(self, *usages: Usage, **fields: Any) -> "OpenCodeSession":
        for usage in usages:
            self.add("user", usage.at, [{"type": "text", "text": "Go on."}])
            self.reply(usage, **fields)
        return self

    def export(self) -> Record:
        return {"info": self.info, "messages": self.messages}

    def write_storage(self, folder: Path) -> None:
        name = self.info["id"]
        write_document(folder / "session" / "p1" / f"{name}.json", self.info)
        for message in self.messages:
            own = message["info"]["id"]
            write_document(folder / "message" / name / f"{own}.json", message["info"])
            for part in message["parts"]:
                write_document(folder / "part" / own / f"{part['id']}.json", part)


def opencode_tokens(usage: Usage) -> Record:
    tokens = {"total": usage.prompt + usage.output, "input": usage.input, "output": usage.output}
    return tokens | {"reasoning": 0, "cache": {"write": usage.write, "read": usage.read}}


def opencode_tool(name: str, output: str, **state: Any) -> Record:
    done = {"status": "completed", "input": {}, "output": output, "time": {}}
    return {"type": "tool", "tool": name, "state": done | state}


OPENCODE_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (
    id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, version TEXT, time_created INT
);
CREATE TABLE IF NOT EXISTS message (
    id TEXT PRIMARY KEY, session_id TEXT, time_created INT, time_updated INT, data TEXT
);
CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, data TEXT);
CREATE INDEX IF NOT EXISTS message_by_session ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS part_by_message ON part (message_id, id);
"""


def store_sessions(db: sqlite3.Connection, sessions: Iterable[OpenCodeSession]) -> None:
    def data(record: Record) -> str:
        ids = "id", "sessionID", "messageID"
        return json.dumps({k: v for k, v in record.items() if k not in ids}, separators=(",", ":"))

    db.executescript(OPENCODE_SCHEMA)
    for session in sessions:
        name, info = session.info["id"], session.info
        row = [*map(info.get, ("id", "parentID", "directory", "title", "version"))]
        db.execute(
            "REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?)", [*row, info["time"]["created"]]
        )
        for message in session.messages:
            own, times = message["info"]["id"], message["info"]["time"].values()
            row = [own, name, min(times), max(times), data(message["info"])]
            db.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)
            rows = [(part["id"], own, name, data(part)) for part in message["parts"]]
            db.executemany("REPLACE INTO part VALUES (?, ?, ?, ?)", rows)
    db.commit()


def write_opencode_database(path: Path, sessions: Iterable[OpenCodeSession]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        store_sessions(db, sessions)
    return path


def panel_entry(at: float, say: str, text: Any = "", **fields: Any) -> Record:
    """Of the `ui_messages.json` of Cline and Roo Code."""
    text = text if isinstance(text, str) else json.dumps(text, separators=(",", ":"))
    return {"ts": millis(at), "type": "say", "say": say, "text": text} | fields


def panel_counts(usage: Usage, tokens_in: int) -> Record:
    counts = {"tokensIn": tokens_in, "tokensOut": usage.output}
    return counts | {"cacheWrites": usage.write, "cacheReads": usage.read}


def cline_request(usage: Usage, provider: str = "anthropic", mode: str = "act") -> Record:
    text = {"request": "# Current Working Directory (/srv/mobile) Files"}
    info = {"providerId": provider, "modelId": usage.model, "mode": mode}
    text |= panel_counts(usage, usage.input)
    return panel_entry(usage.at, "api_req_started", text, modelInfo=info)


def roo_request(usage: Usage, **fields: Any) -> Record:
    text = {"apiProtocol": "anthropic"} | panel_counts(usage, usage.prompt) | fields
    return panel_entry(usage.at, "api_req_started", text)


def roo_history(usages: Iterable[Usage]) -> list[Record]:
    """Its `api_conversation_history.json`, which alone names the model."""
    details = "<environment_details>\n<slug>code</slug>\n<model>{}</model>\n</environment_details>"
    return [
        {"role": "user", "ts": millis(each.at + 0.1), "content": details.format(each.model)}
        for each in usages
    ]


def cline_session(name: str, usages: Iterable[Usage], agent: str = "lead") -> Record:
    messages = []
    for usage in usages:
        metrics = {"inputTokens": usage.prompt, "outputTokens": usage.output}
        metrics |= {"cacheReadTokens": usage.read, "cacheWriteTokens": usage.write}
        reply = {"id": usage.id, "role": "assistant", "content": [], "ts": millis(usage.at + 2)}
        messages += [
            {"role": "user", "content": [{"type": "text", "text": "Go on."}]},
            reply | {"modelInfo": {"id": usage.model, "provider": "anthropic"}, "metrics": metrics},
        ]
    header = {"version": 1, "updated_at": iso(0), "agent": agent, "sessionId": name}
    return header | {"messages": messages}


def copilot_event(at: float, kind: str, **data: Any) -> Record:
    return {"type": kind, "data": data, "id": f"{kind}-{at}", "timestamp": iso(at)}


def copilot_start(session: str, at: float, version: str = "1.0.80") -> Record:
    data = {"sessionId": session, "producer": "copilot-agent", "copilotVersion": version}
    return copilot_event(at, "session.start", **data, context={"cwd": "/srv/infra"})


def copilot_exit(at: float, usages: list[Usage]) -> Record:
    names = {"inputTokens": "prompt", "outputTokens": "output"}
    names |= {"cacheReadTokens": "read", "cacheWriteTokens": "write"}
    metrics = {}
    for model in dict.fromkeys(each.model for each in usages):
        own = [each for each in usages if each.model == model]
        sums = {name: sum(getattr(each, count) for each in own) for name, count in names.items()}
        metrics[model] = {"requests": {"count": len(own), "cost": 1}, "usage": sums}
    return copilot_event(at, "session.shutdown", modelMetrics=metrics)
