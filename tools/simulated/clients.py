"""Writes simulated calls as the coding agents log them."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tools.simulated.provider import MONDAY, Usage, iso

Record = dict[str, Any]


def gzipped(data: bytes) -> bytes:
    """Gives the same bytes on every Python, where `gzip` has changed its header and its level."""
    return zlib.compress(data, level=9, wbits=31)


def write_log(path: Path, records: Iterable[Record | str]) -> Path:
    lines = (r if isinstance(r, str) else json.dumps(r, separators=(",", ":")) for r in records)
    data = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzipped(data) if path.suffix == ".gz" else data)
    return path


def anthropic_usage(usage: Usage) -> Record:
    long = usage.write if usage.ttl == 3600 else 0
    return {
        "input_tokens": usage.input,
        "cache_read_input_tokens": usage.read,
        "cache_creation_input_tokens": usage.write,
        "output_tokens": usage.output,
        "cache_creation": {
            "ephemeral_5m_input_tokens": usage.write - long,
            "ephemeral_1h_input_tokens": long,
        },
    }


class Transcript:
    """A Claude Code transcript. Set `parent` to continue from an earlier line."""

    def __init__(self, session: str = "session-1", project: str = "shop", **common: Any) -> None:
        self.records: list[Record] = []
        self.parent: str | None = None
        self.common = {
            "sessionId": session,
            "cwd": f"/srv/{project}",
            "version": "2.1.300",
        } | common

    def line(self, kind: str, at: float, **fields: Any) -> Record:
        uuid = f"{self.common['sessionId']}{self.common.get('agentId', '')}-{len(self.records)}"
        record = {"parentUuid": self.parent, "type": kind, "uuid": uuid, "timestamp": iso(at)}
        self.records.append(record | self.common | fields)
        self.parent = uuid
        return self.records[-1]

    def prompt(self, at: float, text: str = "Go on.", **fields: Any) -> Record:
        return self.line("user", at, message={"role": "user", "content": text}, **fields)

    def result(self, at: float, of: Usage, content: Any = "ok") -> Record:
        block = {"type": "tool_result", "tool_use_id": f"tool_{of.id}", "content": content}
        return self.line("user", at, message={"role": "user", "content": [block]})

    def reply(self, usage: Usage, tool: str | None = None, **fields: Any) -> Record:
        block = {"type": "text", "text": "Done."}
        if tool:
            block = {"type": "tool_use", "id": f"tool_{usage.id}", "name": tool, "input": {}}
        message = {"id": usage.id, "model": usage.model, "role": "assistant", "content": [block]}
        message["usage"] = anthropic_usage(usage)
        fields = {"requestId": f"req_{usage.id}"} | fields
        return self.line("assistant", usage.at + 2, message=message, **fields)

    def turns(self, *usages: Usage, **fields: Any) -> "Transcript":
        for usage in usages:
            self.prompt(usage.at)
            self.reply(usage, **fields)
        return self


def headless_run(session: str, usages: list[Usage], unlogged: Iterable[Usage] = ()) -> list[Record]:
    """`stream-json`. Its result also holds the `unlogged` calls."""
    events: list[Record] = [{"type": "system", "subtype": "init", "cwd": "/srv/app"}]
    for usage in usages:
        message = {"id": usage.id, "model": usage.model, "role": "assistant", "content": []}
        message["usage"] = anthropic_usage(usage) | {"output_tokens": 7}
        events += [
            {"type": "user", "timestamp": iso(usage.at), "message": {"content": "Go on."}},
            {"type": "assistant", "message": message},
        ]
    names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for usage in (*usages, *unlogged):
        counts = usage.input, usage.read, usage.write, usage.output
        totals[usage.model].update(dict(zip(names, counts, strict=True)))
    events.append({"type": "result", "modelUsage": totals})
    return [
        event | {"session_id": session, "uuid": f"{usages[0].id}-{number}"}
        for number, event in enumerate(events)
    ]


class PiSession:
    def __init__(self, session: str = "pi-1", at: float = 0, **header: Any) -> None:
        self.parent: str | None = None
        self.records: list[Record] = [
            {
                "type": "session",
                "version": 3,
                "id": session,
                "timestamp": iso(at),
                "cwd": "/srv/docs",
            }
            | header
        ]

    def entry(self, kind: str, at: float, /, **fields: Any) -> Record:
        entry_id = f"{len(self.records):08x}"
        record = {"type": kind, "id": entry_id, "parentId": self.parent, "timestamp": iso(at)}
        self.records.append(record | fields)
        self.parent = entry_id
        return self.records[-1]

    def turns(self, *usages: Usage, provider: str = "anthropic") -> "PiSession":
        for usage in usages:
            self.entry("message", usage.at, message={"role": "user", "content": "Go on."})
            message = {
                "role": "assistant",
                "content": [{"type": "text", "text": "Done."}],
                "provider": provider,
                "model": usage.model,
                "usage": pi_usage(usage),
                "timestamp": round((MONDAY + usage.at) * 1000),
                "responseId": usage.id,
            }
            self.entry("message", usage.at + 2, message=message)
        return self


def pi_usage(usage: Usage) -> Record:
    return {
        "input": usage.input,
        "output": usage.output,
        "cacheRead": usage.read,
        "cacheWrite": usage.write,
        "cacheWrite1h": usage.write if usage.ttl == 3600 else 0,
    }


def codex_rollout(session: str, usages: list[Usage], **meta: Any) -> list[Record]:
    def record(at: float, kind: str, **payload: Any) -> Record:
        return {"timestamp": iso(at), "type": kind, "payload": payload}

    start = usages[0].at
    records = [record(start, "session_meta", id=session, cwd="/srv/billing", **meta)]
    total = dict.fromkeys(("input_tokens", "cached_input_tokens", "output_tokens"), 0)
    for usage in usages:
        last = dict(zip(total, (usage.prompt, usage.read, usage.output), strict=True))
        total = {name: total[name] + last[name] for name in total}
        info = {"total_token_usage": total, "last_token_usage": last}
        text = [{"type": "input_text", "text": "Go on."}]
        records += [
            record(usage.at, "turn_context", model=usage.model),
            record(usage.at, "response_item", type="message", role="user", content=text),
            record(usage.at + 2, "response_item", type="message", role="assistant", content=[]),
            record(usage.at + 2, "event_msg", type="token_count", info=info),
        ]
    return records


def orchestrator_lines(
    usage: Usage, turns: int, stream: str = "stream", cache: str = "on", is_dated: bool = True
) -> list[str]:
    def prefix(at: float) -> str:
        stamp = iso(at).replace("T", " ").replace(".", ",").removesuffix("Z")
        return f"{stamp} INFO voice [{stream}]" if is_dated else f"[{stream}]"

    history = max(0, round(usage.prompt * 1.04) - 206)
    return [
        f"{prefix(usage.at)} context: turns={turns} sys_tok~82 hist_tok~{history} user_tok~124 "
        f"cache={cache}",
        f"{prefix(usage.at + 1)} usage: model={usage.model} input={usage.input} "
        f"cache_write={usage.write} cache_read={usage.read} total_input={usage.prompt} "
        f"output={usage.output}",
    ]
