"""LiteLLM's table of spend rows, with the columns and indexes that matter here."""

import json
from collections.abc import Iterable
from typing import Any

from tools.simulated.clients import Record

TABLE = '"LiteLLM_SpendLogs"'
CREATE_TABLE = f"""
CREATE TABLE {TABLE} (
    request_id text PRIMARY KEY, call_type text, api_key text DEFAULT '',
    spend double precision DEFAULT 0, prompt_tokens integer, completion_tokens integer,
    "startTime" timestamp(3) NOT NULL, "completionStartTime" timestamp(3),
    model text, model_id text, model_group text DEFAULT '',
    custom_llm_provider text, api_base text DEFAULT '',
    "user" text DEFAULT '', metadata jsonb DEFAULT '{{}}', cache_hit text,
    request_tags jsonb DEFAULT '[]', team_id text, messages jsonb DEFAULT '{{}}',
    response jsonb DEFAULT '{{}}', session_id text, status text,
    proxy_server_request jsonb DEFAULT '{{}}'
);
CREATE INDEX ON {TABLE} ("startTime");
CREATE INDEX ON {TABLE} ("startTime", request_id)
"""


def insert_rows(connection: Any, rows: Iterable[Record]) -> None:
    """The rows are those of `gateway.spend_row`."""
    for row in rows:
        names, marks = ", ".join(f'"{name}"' for name in row), ", ".join(["%s"] * len(row))
        cells = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in row.values()]
        connection.execute(f"INSERT INTO {TABLE} ({names}) VALUES ({marks})", cells)
