"""Turns the data of genai-prices into the lines of `price_list.py`."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from genai_prices import types
from genai_prices.data_snapshot import DataSnapshot

from cachelens.core.names import parse_model
from cachelens.pricing.price_list import LAYOUT, Clause, Condition, Model, Provider
from cachelens.pricing.rates import MAX_RATE, Rates

Row = tuple[str, Provider | Model]  # with what its line begins with
_CREDIT = "github.com/pydantic/genai-prices, MIT licence"


def rows_of(snapshot: DataSnapshot, day: date) -> Iterator[Row]:
    """Raises ValueError for what cannot be a price."""
    for each in snapshot.providers:
        matches = _clause(each.provider_match), _clause(each.model_match)
        yield "", Provider(each.id, *matches, each.fallback_model_providers or [])
    for provider in snapshot.providers:
        for model in provider.models:
            # Claude's models are looked up by their one name.
            name = parse_model(model.id).canonical if provider.id == "anthropic" else model.id
            names = _clause(model.match)
            own_names = None if names == {"equals": name.lower()} else names
            yield provider.id, Model(name, _prices(model), own_names, _ratios(model, day) or None)


def table_text(rows: Iterable[Row], day: date, source: str) -> str:
    header = {"layout": LAYOUT, "date": day.isoformat(), "source": source, "credit": _CREDIT}
    lines = (header, *([start, *_trimmed(row)] for start, row in rows))
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def _trimmed(row: Provider | Model | Rates) -> list[Any]:
    """Without the defaults at its end."""
    values, defaults = list(row), row._field_defaults
    while defaults.get(row._fields[len(values) - 1], ...) == values[-1]:
        values.pop()
    return values


def _clause(match: Any) -> Clause | None:
    if match is None:
        return None
    kind = dataclasses.fields(match)[0].name
    value = getattr(match, kind)
    if isinstance(value, list):
        return {kind.rstrip("_"): [_clause(each) for each in value]}
    return {kind: re.compile(value).pattern if kind == "regex" else value.lower()}


def _prices(model: types.ModelInfo) -> list[tuple[Condition, list[list[Any]]]]:
    if not isinstance(model.prices, list):
        return [(None, _tiers(model.prices))]
    listed = [(_condition(each.constraint), _tiers(each.prices)) for each in model.prices]
    return listed or [(None, [])]


def _condition(constraint: Any) -> Condition:
    if isinstance(constraint, types.TimeOfDateConstraint):
        return [_in_utc(constraint.start_time), _in_utc(constraint.end_time)]
    return constraint.start_date.isoformat() if constraint else None


def _in_utc(clock: time) -> str:
    moment = datetime.combine(date(2000, 1, 1), clock, clock.tzinfo or UTC)
    return moment.astimezone(UTC).time().isoformat()


def _tiers(prices: types.ModelPrice) -> list[list[Any]]:
    if prices.input_mtok is None:
        return []
    starts = {
        tier.start
        for price in (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok)
        for tier in getattr(price, "tiers", ())
    }
    return [_trimmed(_rates(prices, start)) for start in (-1, *sorted(starts))]


def _rates(prices: types.ModelPrice, start: int) -> Rates:
    base = _at(prices.input_mtok, start, 0)
    return Rates(
        input=base,
        cache_read=_at(prices.cache_read_mtok, start, base),
        cache_write=_at(prices.cache_write_mtok, start, base),
        long_write=_at(prices.cache_write_1h_mtok, start, 0),  # 0 leaves it to our cache rules
        output=_at(prices.output_mtok, start, 0),
        web_search=_at(prices.web_searches_kcount, start, 0),
        above_tokens=start,
        audio_input=_at(prices.input_audio_mtok, start, 0) or None,
        audio_read=_at(prices.cache_audio_read_mtok, start, 0) or None,
        audio_output=_at(prices.output_audio_mtok, start, 0) or None,
        image_output=_at(prices.output_image_mtok, start, 0) or None,
    )


def _ratios(model: types.ModelInfo, day: date) -> dict[str, float]:
    """Those of the list's own day. For earlier ones genai-prices silently gives standard rates."""
    when, ratios = datetime.combine(day, time(12), UTC), {}
    standard = _at(model.get_prices(when).input_mtok, -1, 0)
    for variant in model.price_variants or ():
        special = _at(model.get_prices(when, variant.when).input_mtok, -1, 0)
        name = variant.when.get("service_tier") or variant.when.get("speed")
        if name and len(variant.when) == 1 and special > standard > 0:
            ratios[name] = special / standard
    return ratios


def _at(price: Any, start: int, default: float) -> float:
    if price is None:
        return default
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
    rate = float(reached[-1] if reached else getattr(price, "base", price))
    if not 0 <= rate <= MAX_RATE:
        raise ValueError(f"it has a rate of {rate:g} dollars")
    return int(rate) if rate.is_integer() else rate
