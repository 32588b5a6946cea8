"""Writes simulated calls as they are recorded around a provider's SDK."""

import json
from email.utils import formatdate
from typing import Any

import yaml

from tools.simulated.clients import Record, gzipped
from tools.simulated.provider import MONDAY, Usage, iso

MARK = {"cache_control": {"type": "ephemeral"}}
MESSAGES_URL = "https://api.anthropic.com/v1/messages"
KEY = "sk-ant-made-up-key"


def request(system: str, *texts: str, marks: str = "system last", **fields: Any) -> Record:
    """To Anthropic. `texts` alternate between the user and the assistant."""

    def blocks(text: str, is_marked: bool) -> list[Record]:
        return [{"type": "text", "text": text} | (MARK if is_marked else {})]

    messages = [
        {
            "role": ("user", "assistant")[n % 2],
            "content": blocks(text, "last" in marks and n == len(texts) - 1),
        }
        for n, text in enumerate(texts)
    ]
    system_blocks = blocks(system, "system" in marks)
    return {"model": "claude-sonnet-4-6", "system": system_blocks, "messages": messages} | fields


def message(usage: Usage, **fields: Any) -> Record:
    long = usage.write if usage.ttl == 3600 else 0
    return {
        "id": usage.id,
        "type": "message",
        "role": "assistant",
        "model": usage.model,
        "content": [{"type": "text", "text": "Done."}],
        "stop_reason": "end_turn",
        "usage": {
            "input_tokens": usage.input,
            "cache_creation_input_tokens": usage.write,
            "cache_read_input_tokens": usage.read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": usage.write - long,
                "ephemeral_1h_input_tokens": long,
            },
            "output_tokens": usage.output,
        },
    } | fields


def message_events(usage: Usage) -> list[Record]:
    start = message(usage, content=[], stop_reason=None)
    start["usage"]["output_tokens"] = 1
    return [
        {"type": "message_start", "message": start},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Done."}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, "output_tokens": usage.output},
        },
        {"type": "message_stop"},
    ]


def server_sent(events: list[Record]) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def completion(usage: Usage) -> Record:
    return {
        "id": usage.id,
        "object": "chat.completion",
        "model": usage.model,
        "choices": [{"message": {"role": "assistant", "content": "Done."}}],
        "usage": {
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.read},
        },
    }


def line(usage: Usage, sent: Record) -> Record:
    """Of an application's own log."""
    reply = message(usage) if "claude" in usage.model else completion(usage)
    return {"ts": iso(usage.at), "request": sent, "response": reply}


def har_entry(
    at: float, sent: Record, text: str, url: str = MESSAGES_URL, **content: Any
) -> Record:
    return {
        "startedDateTime": iso(at),
        "time": 3000,
        "request": {
            "method": "POST",
            "url": url,
            "headers": [{"name": "X-Api-Key", "value": KEY}],
            "postData": {"mimeType": "application/json", "text": json.dumps(sent)},
        },
        "response": {"status": 200, "headers": [], "content": {"text": text, **content}},
        "timings": {"wait": 1000, "receive": 2000},
    }


def har(entries: list[Record], indent: int | None = 1) -> str:
    log = {"version": "1.2", "creator": {"name": "simulated"}, "entries": entries}
    return json.dumps({"log": log}, indent=indent)


def interaction(at: float, sent: Record, body: str | bytes, encoding: str = "gzip") -> Record:
    headers = {"Date": [formatdate(MONDAY + at, usegmt=True)], "Content-Encoding": [encoding]}
    return {
        "request": {
            "body": json.dumps(sent),
            "headers": {"x-api-key": [KEY]},
            "method": "POST",
            "uri": MESSAGES_URL,
        },
        "response": {"body": {"string": body}, "headers": headers, "status": {"code": 200}},
    }


def cassette(calls: list[tuple[Usage, Record]]) -> str:
    packed = (gzipped(json.dumps(message(usage)).encode()) for usage, _ in calls)
    listed = [
        interaction(usage.at, sent, body) for (usage, sent), body in zip(calls, packed, strict=True)
    ]
    return yaml.safe_dump({"interactions": listed, "version": 1})


def span(
    span_id: str, at: float, attributes: Record, parent: str | None = None, name: str = "chat"
) -> Record:
    kinds = {str: "stringValue", int: "intValue"}
    return {
        "name": name,
        "spanId": span_id,
        "parentSpanId": parent,
        "startTimeUnixNano": str(round((MONDAY + at) * 1e3) * 10**6),
        "endTimeUnixNano": str(round((MONDAY + at + 1) * 1e3) * 10**6),
        "attributes": [
            {"key": key, "value": {kinds[type(value)]: str(value)}}
            for key, value in attributes.items()
            if value is not None
        ],
    }


def genai(usage: Usage) -> Record:
    """A call's attributes, by the GenAI conventions."""
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.response.model": usage.model,
        "gen_ai.response.id": usage.id,
        "gen_ai.usage.input_tokens": usage.prompt,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.read,
        "gen_ai.usage.cache_write.input_tokens": usage.write,
    }


def agent_span(span_id: str, calls: list[Usage]) -> Record:
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.request.model": calls[0].model,
        "gen_ai.usage.input_tokens": sum(each.prompt for each in calls),
        "gen_ai.usage.output_tokens": sum(each.output for each in calls),
    }
    return span(span_id, calls[0].at, attributes, name="invoke_agent")


def otlp_batch(spans: list[Record], scope: str = "simulated") -> Record:
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]}


def jaeger_trace(spans: list[Record]) -> Record:
    """From the spans of an OTLP batch."""

    def converted(own: Record) -> Record:
        parents = [{"refType": "CHILD_OF", "spanID": own["parentSpanId"]}]
        tags = ((each["key"], *each["value"].values()) for each in own["attributes"])
        return {
            "spanID": own["spanId"],
            "operationName": own["name"],
            "references": parents if own["parentSpanId"] else [],
            "startTime": int(own["startTimeUnixNano"]) // 1000,
            "duration": 10**6,
            "tags": [{"key": key, "value": value} for key, value in tags],
            "processID": "p1",
        }

    processes = {"p1": {"serviceName": "helpdesk"}}
    return {"traceID": "t1", "spans": [*map(converted, spans)], "processes": processes}
