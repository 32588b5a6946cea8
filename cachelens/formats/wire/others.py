"""The replies of other APIs, such as Cohere's, by the extractors of genai-prices."""

from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_TOKENS, Call
from cachelens.formats.wire import openai_usage
from cachelens.formats.wire.responses import Response


def response_from(url: str, body: Any) -> Response | None:
    """`body` is decoded JSON. Importing the package is slow, so try the known shapes first."""
    from genai_prices.data_snapshot import get_snapshot

    with suppress(LookupError):
        provider = get_snapshot().find_provider(None, None, url)
        for extractor in provider.extractors or ():
            with suppress(ValueError, TypeError):
                model, usage = extractor.extract(body)
                if usage.input_tokens:
                    biller = partial(_bill, provider.id, model, body.get("id"), usage)
                    return Response(msgspec.json.encode(body), biller)
    return None


def _bill(
    provider: str, model: str | None, request_id: Any, usage: Any, call: Call, _: bytes
) -> list[Call]:
    counts = usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    if not all(0 <= (each or 0) <= MAX_TOKENS for each in (*counts, usage.output_tokens)):
        raise BadRecord(f"a count is negative, or above {MAX_TOKENS:,}")
    call.provider, call.model, call.output_tokens = provider, model, usage.output_tokens
    call.request_id = request_id if isinstance(request_id, str) else None
    openai_usage.set_prompt(
        call, usage.input_tokens, usage.cache_read_tokens or None, usage.cache_write_tokens or None
    )
    return []
