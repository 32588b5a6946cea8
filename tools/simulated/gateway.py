"""Writes simulated calls in the forms that a LiteLLM gateway logs."""

import csv
import io
import json
from typing import Any

from tools.simulated.clients import Record
from tools.simulated.provider import MONDAY, Usage, iso

REDACTED = [{"role": "user", "content": "redacted-by-litellm"}]


def conversation(system: str, texts: list[str], has_breakpoints: bool = True) -> list[Record]:
    """`texts` alternate between the user and the assistant."""
    roles = ["system", *["user", "assistant"] * len(texts)]
    messages: list[Record] = [
        {"role": role, "content": text} for role, text in zip(roles, [system, *texts], strict=False)
    ]
    for message in (messages[0], messages[-1]) if has_breakpoints else ():
        block = {"type": "text", "text": message["content"], "cache_control": {"type": "ephemeral"}}
        message["content"] = [block]
    return messages


def usage_object(usage: Usage) -> Record:
    long = usage.write if usage.ttl == 3600 else 0
    tiers = {"ephemeral_5m_input_tokens": usage.write - long, "ephemeral_1h_input_tokens": long}
    return {
        "prompt_tokens": usage.prompt,
        "completion_tokens": usage.output,
        "prompt_tokens_details": {
            "cached_tokens": usage.read,
            "cache_creation_token_details": tiers,
        },
        "cache_read_input_tokens": usage.read,
        "cache_creation_input_tokens": usage.write,
    }


def payload(
    usage: Usage,
    session: str | None = None,
    messages: list[Record] = REDACTED,
    parameters: Record | None = None,
    team: str | None = None,
    **fields: Any,
) -> Record:
    return {
        "id": usage.id,
        "trace_id": session or f"trace-{usage.id}",
        "call_type": "acompletion",
        "status": "success",
        "cache_hit": None,
        "startTime": MONDAY + usage.at,
        "completionStartTime": MONDAY + usage.at + 1,
        "model": usage.model,
        "model_id": "deployment-a",
        "custom_llm_provider": "anthropic" if usage.model.startswith("claude") else "openai",
        "prompt_tokens": usage.prompt,
        "completion_tokens": usage.output,
        "response_cost": None,
        "metadata": {
            "usage_object": usage_object(usage),
            "user_api_key_team_alias": team,
            "user_api_key_alias": team and f"{team}-prod",
        },
        "messages": messages,
        "model_parameters": parameters or {},
    } | fields


def spend_row(logged: Record, with_request: bool = True) -> Record:
    request = {"messages": logged["messages"], **logged["model_parameters"]}
    same = ("call_type", "status", "model", "model_id", "custom_llm_provider", "metadata")
    return {
        "request_id": logged["id"],
        "spend": logged["response_cost"] or 0,
        "prompt_tokens": logged["prompt_tokens"],
        "completion_tokens": logged["completion_tokens"],
        "startTime": iso(logged["startTime"] - MONDAY).removesuffix("Z"),
        "completionStartTime": iso(logged["completionStartTime"] - MONDAY).removesuffix("Z"),
        "cache_hit": str(logged["cache_hit"]),
        "session_id": logged["trace_id"],
        "proxy_server_request": request if with_request else {},
    } | {name: logged[name] for name in same}


def spend_csv(rows: list[Record], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            json.dumps(cell) if isinstance(cell, dict) else cell for cell in row.values()
        )
    return text.getvalue().removesuffix("\n")


def span_attributes(logged: Record) -> Record:
    """Version 2."""
    usage = logged["metadata"]["usage_object"]
    write_usd = (logged.get("cost_breakdown") or {}).get("cache_creation_cost")
    return ({"litellm.cost.cache_creation": write_usd} if write_usd else {}) | {
        "gen_ai.response.id": logged["id"],
        "gen_ai.provider.name": logged["custom_llm_provider"],
        "gen_ai.conversation.id": logged["trace_id"],
        "gen_ai.request.model": "alias",
        "gen_ai.input.messages": json.dumps(logged["messages"]),
        "gen_ai.usage.input_tokens": logged["prompt_tokens"],
        "gen_ai.usage.output_tokens": logged["completion_tokens"],
        "gen_ai.usage.cache_read.input_tokens": usage["cache_read_input_tokens"],
        "gen_ai.usage.cache_creation.input_tokens": usage["cache_creation_input_tokens"],
        "litellm.team.alias": logged["metadata"]["user_api_key_team_alias"] or "",
        "litellm.call_type": logged["call_type"],
        "litellm.provider.model": logged["model"],
        "litellm.cost.total": logged["response_cost"] or 0.0,
    }


def otlp_batch(payloads: list[Record]) -> Record:
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    spans = [
        {
            "name": "chat alias",
            "spanId": logged["id"],
            "startTimeUnixNano": str(round(logged["startTime"] * 1e3) * 10**6),
            "endTimeUnixNano": str(round(logged["completionStartTime"] * 1e3) * 10**6),
            "attributes": [
                {"key": key, "value": {kinds[type(v)]: str(v) if isinstance(v, int) else v}}
                for key, v in span_attributes(logged).items()
            ],
        }
        for logged in payloads
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
