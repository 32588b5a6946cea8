"""Rows of LiteLLM's table LiteLLM_SpendLogs: as CSV, as JSON, and in the pages of its API."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from math import isfinite

import msgspec
from msgspec import Raw, Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_DOLLARS, MAX_TOKENS, Cost, Needed, TokenCount, dollars
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format
from cachelens.formats.litellm.charges import response_of, set_charges
from cachelens.formats.litellm.plain_spend import plain_rows
from cachelens.formats.litellm.usage import (
    Metadata,
    gateway_call,
    set_caller,
    set_cost,
    set_deployment,
)
from cachelens.formats.sightings import Sighted, SightingReader, Unbilled, sighted
from cachelens.formats.wire.openai_usage import Usage
from cachelens.formats.wire.requests import Request
from cachelens.formats.wire.requests.bodies import decode_body
from cachelens.inputs.cells import Row, amount_cell, count_cell, text_cell, time_cell
from cachelens.inputs.json_scan import Fields, is_object, top_level_fields
from cachelens.inputs.lenient import decoder
from cachelens.inputs.postgres_url import MAX_VERSION, VERSION_COLUMN

_LEAST_BYTES_PER_TOKEN = 3


class SpendRow(Struct, gc=False):
    request_id: Needed[str | None] = None
    session_id: str | None = None
    status: Needed[str | None] = None
    cache_hit: Needed[str | bool | None] = None
    model: Needed[str | None] = None
    model_id: str | None = None
    model_group: str | None = None
    custom_llm_provider: str | None = None
    api_key: str | None = None
    team_id: str | None = None
    user: str | None = None
    call_type: str | None = None
    api_base: str | None = None
    started_at: Needed[str | float | None] = field(default=None, name="startTime")
    answered_at: str | float | None = field(default=None, name="completionStartTime")
    spend: Cost = None
    prompt_tokens: TokenCount | None = None
    completion_tokens: TokenCount | None = None
    # Some exports hold these as JSON inside a string.
    metadata: Needed[Metadata | str | None] = None
    request_tags: list[str] | str | None = None
    proxy_server_request: Raw = Raw()
    response: Raw = Raw()
    response_cost: Raw = Raw()  # only a payload has it

    def request(self) -> Request | None:
        if len(self.proxy_server_request) <= len('"null"'):
            return None
        try:
            logged = self.proxy_server_request
            text = logged if is_object(logged) else _decode_text(logged)
            request = Request("spend-row", decode_body(text))
        except msgspec.DecodeError:
            return None  # a spreadsheet cuts long cells; the usage is still good
        # `spend_logs_prompt_storage: latest_turn` keeps only the model and the last message. A
        # request may truly be no more, but then its text accounts for its tokens.
        is_short = len(text) < _LEAST_BYTES_PER_TOKEN * (self.prompt_tokens or 0)
        is_cut = is_short and top_level_fields(text).keys() <= {"model", "messages", "input"}
        return None if is_cut and len(request.message_list()) < 2 else request


_decode = decoder(SpendRow, strict=False)
_decode_metadata: Callable[[str], Metadata | None] = decoder(Metadata | None, strict=False)
_decode_tags = msgspec.json.Decoder(list[str] | None).decode
_decode_text = msgspec.json.Decoder(str).decode
_TEXT_COLUMNS = SpendRow.__struct_fields__[:13]


def _spend_row(record: bytes | Row) -> SpendRow:
    if not isinstance(record, dict):
        return _decode(record)
    row = SpendRow(*[text_cell(record, name) for name in _TEXT_COLUMNS])  # type: ignore[arg-type]
    row.started_at = text_cell(record, "starttime") or text_cell(record, "start_time")
    row.answered_at = text_cell(record, "completionstarttime") or text_cell(
        record, "completion_start_time"
    )
    row.spend = spend = _spend(record)
    if not 0 <= (spend or 0) <= MAX_DOLLARS:
        raise BadRecord(f"`spend` is {spend}; expected the dollars of one call")
    row.prompt_tokens = count_cell(record, "prompt_tokens", MAX_TOKENS)
    row.completion_tokens = count_cell(record, "completion_tokens", MAX_TOKENS)
    row.metadata = text_cell(record, "metadata")
    row.request_tags = text_cell(record, "request_tags")
    row.proxy_server_request = Raw(record.get("proxy_server_request", "").encode())
    row.response = Raw(record.get("response", "").encode())
    return row


def _spend(record: Row) -> float | None:
    try:
        spend = float(record["spend"])
    except ValueError:
        return amount_cell(record, "spend", "," if "," in record["spend"] else None)
    return spend if isfinite(spend) else None


class SpendRows(Format):
    reader_class = SightingReader
    has_requests_with_ids = True

    def claims(self, fields: Fields) -> bool:
        return "request_id" in fields and "spend" in fields and "startTime" in fields

    def claims_columns(self, names: Collection[str]) -> bool:
        return all(name in names for name in ("request_id", "spend", "prompt_tokens"))

    def decode(self, record: bytes | Row) -> Sighted | Unbilled | None:
        row = _spend_row(record)
        if len(row.response_cost) and not row.request_id:
            return None
        if row.started_at is None and not (row.request_id and row.model):
            if row.prompt_tokens:
                raise BadRecord("has no start time and no id or model, like a row of totals")
            return None
        cost_usd = dollars(row.spend)
        # Failed rows have prompt tokens, and answers from LiteLLM's own cache repeat a call's.
        is_failure = (row.status or "").lower() == "failure" and not cost_usd
        is_replay = str(row.cache_hit).lower() in ("true", "t", "1")
        if is_failure or is_replay or "_cache_hit" in (row.request_id or ""):
            return Unbilled()
        metadata = _metadata(row)
        usage = metadata.usage_object or metadata.additional_usage_values
        started_at = _seconds("startTime", row.started_at)
        call = gateway_call(
            row.request_id,
            started_at,
            row.prompt_tokens,
            row.completion_tokens,
            usage or Usage(),
            row.model,
            row.custom_llm_provider,
        )
        with suppress(BadRecord):
            call.answered_at = _seconds("completionStartTime", row.answered_at)
        call.session_id = row.session_id or None
        set_deployment(call, row.model_id, row.model_group, row.api_base)
        set_cost(call, cost_usd, metadata)
        if isinstance(record, dict):
            call.record_digest = count_cell(record, VERSION_COLUMN, MAX_VERSION)
        response = response_of(row.response)
        set_charges(call, row.call_type, metadata.cost_breakdown, response, row.api_base)
        set_caller(call, metadata, _tags(row.request_tags))
        event = sighted(call, row.request())
        if metadata.litellm_gateway_injected_cache:  # the markers were added after this copy
            call.caching = True
            for found in call.fingerprints or ():
                found.breakpoints = found.system_end = None
        return event

    def plain_rows(self, names: Sequence[str]) -> str:
        return plain_rows(names, [*_TEXT_COLUMNS, "request_tags"])

    def requests(self, record: bytes | Row) -> list[Request]:
        row = _spend_row(record)
        request = row.request()
        return [request._replace(project=_metadata(row).project)] if request else []


def _seconds(name: str, moment: str | float | None) -> float | None:
    return epoch_seconds(moment) or time_cell({name: str(moment or "")}, name)


def _metadata(row: SpendRow) -> Metadata:
    try:
        metadata = _decode_metadata(row.metadata) if isinstance(row.metadata, str) else row.metadata
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        raise BadRecord("`metadata`, which holds the cache counts, is not whole JSON") from None
    metadata = metadata or Metadata()
    metadata.user_api_key_hash = metadata.user_api_key_hash or row.api_key
    metadata.user_api_key_team_id = metadata.user_api_key_team_id or row.team_id
    metadata.user_api_key_user_id = metadata.user_api_key_user_id or row.user
    return metadata


def _tags(tags: list[str] | str | None) -> list[str] | None:
    if not isinstance(tags, str):
        return tags
    try:
        return _decode_tags(tags)
    except msgspec.DecodeError:
        return [tags]
