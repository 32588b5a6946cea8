"""A response of Bedrock's Converse API, and the counts of its invocation log.

Token semantics (botocore 1.45): input excludes cache reads and writes, and a zero is left out.
"""

from typing import Any

from msgspec import Raw, Struct, field

from cachelens.core.records import Call, Harmless, Needed, TokenCount, TotalTokens
from cachelens.core.timestamps import http_date_seconds
from cachelens.formats.wire.anthropic import set_long_write
from cachelens.formats.wire.openai import charged_tier
from cachelens.formats.wire.openai_usage import largest_count
from cachelens.formats.wire.totals import adding_up
from cachelens.inputs.lenient import decoder


class _Write(Struct, gc=False, rename="camel"):
    ttl: str | None = None
    input_tokens: TokenCount = 0


class Usage(Struct, gc=False, rename="camel", forbid_unknown_fields=True):
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    total_tokens: TotalTokens | None = None
    cache_read_input_tokens: TokenCount | None = None
    cache_write_input_tokens: TokenCount | None = None
    cache_details: Needed[list[_Write] | None] = None
    # The names of the invocation log, some of which Amazon's own models use too.
    input_token_count: TokenCount | None = None
    output_token_count: TokenCount | None = None
    cache_read_input_token_count: TokenCount | None = None
    cache_write_input_token_count: TokenCount | None = None
    server_tool_usage: Harmless = None
    input_body_json: Raw = Raw()
    output_body_json: Raw = Raw()
    input_content_type: Harmless = None
    output_content_type: Harmless = None


class Response(Struct, gc=False, rename="camel"):
    usage: Needed[Usage]
    service_tier: Any = None
    of_boto: Any = field(default=None, name="ResponseMetadata")
    of_javascript: Any = field(default=None, name="$metadata")


decode_usage = decoder(Usage, strict=False)


def bill_response(call: Call, response: Response) -> None:
    bill(call, response.usage)
    match response.service_tier:
        case {"type": str(tier)}:
            call.service_tier = charged_tier(tier)
    match response.of_boto or response.of_javascript:
        case {"RequestId": str(request_id)} | {"requestId": str(request_id)}:
            call.request_id = request_id
    match response.of_boto:
        case {"HTTPHeaders": {"date": str(date)}}:
            call.started_at = http_date_seconds(date)


def bill(call: Call, usage: Usage) -> None:
    """Counts that the usage lacks stay as the call has them."""
    call.provider = "bedrock"
    uncached = largest_count(usage.input_tokens, usage.input_token_count)
    output = largest_count(usage.output_tokens, usage.output_token_count)
    read = usage.cache_read_input_tokens or usage.cache_read_input_token_count
    written = usage.cache_write_input_tokens or usage.cache_write_input_token_count
    call.cache_read_tokens = read or call.cache_read_tokens or 0
    call.cache_write_tokens = written or call.cache_write_tokens or 0
    cached = (read or 0) + (written or 0)
    rest = max(0, (usage.total_tokens or 0) - cached)
    uncached, output = adding_up(rest, uncached, output, of_prompt=[cached])
    if uncached is not None or not call.input_tokens:
        call.set_input(uncached)
    call.output_tokens = call.output_tokens if output is None else output
    if written and usage.cache_details:
        long_tokens = sum(each.input_tokens for each in usage.cache_details if each.ttl == "1h")
        set_long_write(call, long_tokens)
