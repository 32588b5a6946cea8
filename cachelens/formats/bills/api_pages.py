"""Pages of the providers' admin APIs: one, several in a row, or an array of them."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.timestamps import epoch_seconds
from cachelens.core.tomlfile import plain_validation_error
from cachelens.formats.bills.items import (
    DAY_SECONDS,
    MAX_BILLED_TOKENS,
    Bill,
    Item,
    Origin,
    Usage,
    charge_name,
    check_currency,
    openai_item,
)
from cachelens.inputs.json_scan import TOO_DEEP
from cachelens.inputs.streams import RefusedFile

Count = Annotated[int, Meta(ge=0, le=MAX_BILLED_TOKENS)]
Money = Annotated[float, Meta(ge=-1e12, le=1e12)]
_NEXT_VALUE = re.compile(r"[^\s,]")


class Amount(Struct):
    value: Money
    currency: str | None = None


class Result(Struct):
    amount: Amount | Money | None = None  # OpenAI's is in dollars; Anthropic's, in cents
    currency: str | None = None
    line_item: str | None = None
    cost_type: str | None = None
    model: str | None = None
    uncached_input_tokens: Count | None = None
    cache_read_input_tokens: Count = 0
    cache_creation: dict[str, Count] = field(default_factory=dict)
    output_tokens: Count = 0
    server_tool_use: dict[str, Count] = field(default_factory=dict)
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None
    context_window: str | None = None


def read_pages(text: str, name: str, bill: Bill) -> bool:
    """False if the text holds no bucket."""
    buckets = [bucket for value in _values(text) for bucket in _buckets(value, bill)]
    for number, bucket in enumerate(buckets, 1):
        place = f"{name}, bucket {number}"
        start = _seconds(bucket.get("starting_at", bucket.get("start_time")))
        if start is None:
            bill.rejections.append((place, "no start time"))
            continue
        end = _seconds(bucket.get("ending_at", bucket.get("end_time"))) or start + DAY_SECONDS
        splits = [_split(each) if isinstance(each, dict) else {} for each in bucket["results"]]
        columns = tuple(sorted({name for each in splits for name in each}))
        bill.covered.add((start, end))
        for result, split in zip(bucket["results"], splits, strict=True):
            origin = Origin(place, columns, repr(sorted(split.items())))
            try:
                _add(msgspec.convert(result, Result, strict=False), start, end, bill, origin)
            except (BadRecord, msgspec.ValidationError) as error:
                bill.rejections.append((place, plain_validation_error(error)))
    return bool(buckets)


def _split(result: dict[str, Any]) -> dict[str, str]:
    return {
        k: v for k, v in result.items() if isinstance(v, str) and k not in ("amount", "quantity")
    }


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while start := _NEXT_VALUE.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise RefusedFile(f"damaged JSON at line {error.lineno}") from None
        except (RecursionError, ValueError):
            raise RefusedFile(TOO_DEEP) from None
        yield from value if isinstance(value, list) else [value]


def _buckets(value: Any, bill: Bill) -> list[dict[str, Any]]:
    found = [value]
    if isinstance(value, dict) and isinstance(value.get("data"), list):
        found = value["data"]
        bill.earlier_pages += bool(value.get("has_more"))
        bill.last_pages += not value.get("has_more")
    return [each for each in found if isinstance(each, dict) and type(each.get("results")) is list]


def _seconds(moment: Any) -> float | None:
    return epoch_seconds(moment) if isinstance(moment, str | int | float) else None


def _add(result: Result, start: float, end: float, bill: Bill, origin: Origin) -> None:
    if isinstance(result.amount, Amount):
        check_currency(result.amount.currency)
        bill.add(
            "OpenAI cost", openai_item(start, end, result.line_item, result.amount.value), origin
        )
    elif result.amount is not None:
        check_currency(result.currency)
        item = Item(start, end, result.model, result.amount / 100)
        item.charge = charge_name(result.cost_type)
        bill.add("Anthropic cost", item, origin)
    elif result.uncached_input_tokens is not None:
        usage = Usage(
            result.uncached_input_tokens,
            result.cache_read_input_tokens,
            result.cache_creation.get("ephemeral_5m_input_tokens", 0),
            result.cache_creation.get("ephemeral_1h_input_tokens", 0),
            result.output_tokens,
            result.server_tool_use.get("web_search_requests", 0),
            result.service_tier,
            result.speed,
            result.inference_geo,
            result.context_window,
        )
        bill.add("Anthropic usage", Item(start, end, result.model, usage=usage), origin)
    else:
        raise BadRecord("no `amount`; from OpenAI, export costs rather than usage")
