"""Writes simulated calls as the coding agents report them through OpenTelemetry."""

from collections.abc import Iterable
from typing import Any

from tools.simulated.clients import Record
from tools.simulated.provider import MONDAY, Usage, iso

CALL_SECONDS = 2
_TYPES = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}


def attributes(values: Record) -> list[Record]:
    """A collector writes whole numbers as text."""
    return [
        {"key": key, "value": {_TYPES[type(value)]: str(value) if type(value) is int else value}}
        for key, value in values.items()
        if value is not None
    ]


def nanoseconds(at: float) -> str:
    return f"{round((MONDAY + at) * 1000)}000000"


class Reporter:
    """One session of one agent. Each method adds a log record, which `batch` sends."""

    service = scope = session_key = ""

    def __init__(self, session: str, person: str | None = "dev-1", **resource: Any) -> None:
        self.session, self.records = session, list[Record]()
        given = {"enduser.id": person, "service.name": self.service}
        self.resource = {"attributes": attributes(given | resource)}
        self.on_every_event = attributes({self.session_key: session})

    def event(self, name: str, at: float, **values: Any) -> Record:
        own = attributes({"event.name": name, "event.timestamp": iso(at)} | values)
        self.records.append(
            {"observedTimeUnixNano": nanoseconds(at), "attributes": self.on_every_event + own}
        )
        return self.records[-1]

    def batch(self, records: Iterable[Record] | None = None) -> Record:
        logs = {"scope": {"name": self.scope}, "logRecords": list(records or self.records)}
        return {"resourceLogs": [{"resource": self.resource, "scopeLogs": [logs]}]}

    def one_by_one(self) -> list[Record]:
        return [self.batch([each]) for each in self.records]

    def spans(self, name: str, at: float, **values: Any) -> Record:
        span = {"name": name, "attributes": attributes({self.session_key: self.session} | values)}
        span |= {"startTimeUnixNano": nanoseconds(at), "endTimeUnixNano": nanoseconds(at + 2)}
        spans = {"scope": {"name": self.scope}, "spans": [span]}
        return {"resourceSpans": [{"resource": self.resource, "scopeSpans": [spans]}]}

    def metrics(self, metrics: list[Record]) -> Record:
        scope = {"scope": {"name": self.scope}, "metrics": metrics}
        return {"resourceMetrics": [{"resource": self.resource, "scopeMetrics": [scope]}]}


def point(since: float, until: float, **values: Any) -> Record:
    times = {"startTimeUnixNano": nanoseconds(since), "timeUnixNano": nanoseconds(until)}
    return times | {"attributes": attributes(values)}


class ClaudeCode(Reporter):
    service, scope, session_key = "claude-code", "com.anthropic.claude_code.events", "session.id"

    def event(self, name: str, at: float, **values: Any) -> Record:
        record = super().event(name, at, **{"event.sequence": len(self.records)} | values)
        record["body"] = {"stringValue": f"claude_code.{name}"}
        return record

    def prompt(self, at: float, text: str = "<REDACTED>") -> None:
        self.event("user_prompt", at, prompt_length="6", prompt=text)

    def result(self, at: float, tool: str, size: int, **values: Any) -> None:
        self.event("tool_result", at, tool_name=tool, tool_result_size_bytes=str(size), **values)

    def call(self, usage: Usage, **values: Any) -> None:
        long = usage.write if usage.ttl == 3600 else 0
        own = {"cache_creation_1h_tokens": long, "query_source": "repl_main_thread"}
        self.event("api_request", usage.at + CALL_SECONDS, **_request(usage) | own | values)

    def turns(self, *usages: Usage) -> "ClaudeCode":
        for usage in usages:
            self.prompt(usage.at)
            self.call(usage)
        return self

    def span(self, usage: Usage, **values: Any) -> Record:
        own = {"gen_ai.response.id": usage.id, "gen_ai.operation.name": "chat"}
        own |= {"query_source_safe": "repl_main_thread", "gen_ai.usage.input_tokens": usage.prompt}
        return self.spans("claude_code.llm_request", usage.at, **_request(usage) | own | values)

    def sums(self, usages: list[Usage], since: float, until: float, **values: Any) -> Record:
        own = {"session.id": self.session, "model": usages[0].model} | values
        kinds = {
            "input": "input",
            "cacheRead": "read",
            "cacheCreation": "write",
            "output": "output",
        }
        points = [
            point(since, until, type=kind, **own)
            | {"asDouble": sum(getattr(each, name) for each in usages)}
            for kind, name in kinds.items()
        ]
        total = {"aggregationTemporality": 1, "dataPoints": points}
        return self.metrics([{"name": "claude_code.token.usage", "sum": total}])


def _request(usage: Usage) -> Record:
    return {
        "model": usage.model,
        "request_id": request_id(usage),
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cache_read_tokens": usage.read,
        "cache_creation_tokens": usage.write,
        "duration_ms": CALL_SECONDS * 1000,
    }


def request_id(usage: Usage) -> str:
    return f"req_{usage.id:_>20}"


class Codex(Reporter):
    service, scope, session_key = "codex_cli_rs", "codex_otel.log_only", "conversation.id"

    def prompt(self, at: float, text: str = "[REDACTED]") -> None:
        self.event("codex.user_prompt", at, prompt_length="6", prompt=text)

    def result(self, at: float, output: str) -> None:
        self.event("codex.tool_result", at, tool_name="exec_command", output=output)

    def call(self, usage: Usage, seconds: float = CALL_SECONDS) -> None:
        own, at = {"event.kind": "response.completed", "model": usage.model}, usage.at + seconds
        self.event("codex.sse_event", at, **own)
        self.event(
            "codex.sse_event",
            at,
            input_token_count=str(usage.prompt),
            output_token_count=str(usage.output),
            cached_token_count=usage.read,
            cache_write_token_count=usage.write,
            tool_token_count=str(usage.prompt + usage.output),
            **own,
        )

    def turns(self, *usages: Usage) -> "Codex":
        for usage in usages:
            self.prompt(usage.at)
            self.call(usage)
        return self

    def sums(self, usage: Usage) -> Record:
        """They name no conversation."""
        amounts = {"input": usage.prompt, "cached_input": usage.read, "output": usage.output}
        amounts["total"] = usage.prompt + usage.output
        points = [
            point(usage.at, usage.at + 60, token_type=kind, model=usage.model) | {"sum": amount}
            for kind, amount in amounts.items()
        ]
        histogram = {"aggregationTemporality": 1, "dataPoints": points}
        return self.metrics([{"name": "codex.turn.token_usage", "histogram": histogram}])


class GeminiCli(Reporter):
    service, scope, session_key = "gemini-cli", "gemini-cli", "session.id"

    def call(self, usage: Usage, role: str = "main", thoughts: int = 0, **values: Any) -> None:
        counts = {
            "input_token_count": usage.prompt,
            "output_token_count": usage.output - thoughts,
            "cached_content_token_count": usage.read,
            "thoughts_token_count": thoughts,
            "total_token_count": usage.prompt + usage.output,
        }
        own = {"model": usage.model, "role": role, "duration_ms": CALL_SECONDS * 1000}
        own["prompt_id"] = f"{self.session}########1"
        at = usage.at + CALL_SECONDS
        self.event("gemini_cli.api_response", at, **counts | own | values)
        restated = {"gen_ai.usage.input_tokens": usage.prompt}
        self.event("gen_ai.client.inference.operation.details", at, **restated)

    def sums(self, usages: list[Usage], until: float) -> Record:
        """Each export holds all calls so far."""
        own = {"session.id": self.session, "model": usages[0].model}
        points = [
            point(usages[0].at, until, type=kind, **own)
            | {"asInt": str(sum(getattr(each, name) for each in usages))}
            for kind, name in {"input": "prompt", "cache": "read", "output": "output"}.items()
        ]
        total = {"aggregationTemporality": 2, "dataPoints": points}
        return self.metrics([{"name": "gemini_cli.token.usage", "sum": total}])

    def outfile(self) -> list[Record]:
        """The objects of JavaScript's SDK, which the client prints with indents."""

        def pairs(listed: list[Record]) -> list[list[Any]]:
            return [[each["key"], *each["value"].values()] for each in listed]

        resource = {"_rawAttributes": pairs(self.resource["attributes"])}
        shared = {"resource": resource, "instrumentationScope": {"name": self.scope}}
        return [shared | {"attributes": dict(pairs(e["attributes"]))} for e in self.records]
